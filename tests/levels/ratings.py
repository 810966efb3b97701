"""A small rating's page, made without a game."""

from playmimic.core.spec import Spec
from playmimic.levels.page import render_rating
from playmimic.levels.rating import Rating, rate_level
from playmimic.runner.play_results import Plays, Showing

PLAYS, PERSONAS = 100, ("the-careful-newcomer", "expert")


def write_rating_page(out, losses, text="@..E"):
    """`losses` gives each level's share of plays that are lost, all at one place."""
    levels = []
    for name, share in losses.items():
        plays = Plays.unplayed(range(PLAYS))
        for play in range(PLAYS):
            plays.note(play, -1234.5 * play, 100 * play, play >= share * PLAYS, (4, 6))
        by_persona = dict.fromkeys(PERSONAS, plays)
        levels.append(rate_level(name, by_persona, dict.fromkeys(PERSONAS), has_wins=True))
    rating = Rating(
        game="ice", options={}, personas=list(PERSONAS), matches=PLAYS, seed=0, levels=levels
    )
    spec = Spec(observation=(), action=(), bounds=((0, 0), (10, 10)))
    showing = Showing(path=[(step, 6) for step in range(5)], notes=[text] * 5)
    showings, texts = dict.fromkeys(losses, showing), dict.fromkeys(losses, text)
    out.mkdir()
    page = out / "report.html"
    page.write_text(render_rating(rating, spec, showings, texts, None, out), "utf-8")
    return page
