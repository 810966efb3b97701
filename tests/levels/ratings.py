"""A small rating's page, made without a game."""

import numpy as np

from playmimic.core.spec import Spec
from playmimic.levels.preview import Clip, Preview
from playmimic.levels.rating import Rating, rate_level
from playmimic.levels.report import write_rating
from playmimic.runner.rollouts import Rollouts

PLAYS, PERSONAS = 100, ("the-careful-newcomer", "expert")


def write_rating_page(out, losses, text="@..E"):
    """`losses` gives each level's share of plays that are lost, all at one place."""
    levels = []
    for name, share in losses.items():
        plays = Rollouts(range(PLAYS))
        plays.scores[:], plays.steps[:] = -1234.5 * np.arange(PLAYS), 100 * np.arange(PLAYS)
        plays.won[:], plays.ends[:] = np.arange(PLAYS) >= share * PLAYS, (4, 6)
        levels.append(rate_level(name, dict.fromkeys(PERSONAS, plays), {}))
    rating = Rating(
        game="ice", options={}, personas=list(PERSONAS), matches=PLAYS, seed=0, levels=levels
    )
    spec = Spec(observation=(), action=(), bounds=((0, 0), (10, 10)))
    preview = Preview(text, loss=Clip(path=[(step, 6) for step in range(5)], captions=[text] * 5))
    out.mkdir()
    write_rating(out, rating, spec, dict.fromkeys(losses, preview), None)
    return out / "report.html"
