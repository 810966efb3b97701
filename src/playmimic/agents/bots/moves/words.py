"""What a bot that weighs moves likes, and how good it was found to be, in a designer's words."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from playmimic.agents.bots.manifest import MIN_JUDGED
from playmimic.agents.bots.moves.manifest import ChoiceModel, MoveManifest, Skill
from playmimic.agents.bots.summary import describe_origin, unread_text
from playmimic.core.words import count, duration

_MIN_EFFECT = 0.15


def describe_move_bot(bot: MoveManifest) -> str:
    return f"{describe_origin(bot.method, bot.trained_on)}\n\n{describe_learning(bot)}"


def describe_learning(bot: MoveManifest) -> str:
    data, quality = bot.trained_on, bot.quality
    amount = f"{count(data.matches, 'match')} ({count(data.steps, 'move')})"
    parts = [f"The bot learned from {amount} in {duration(quality.seconds)}."]
    parts += unread_text(data.unread)
    if q := bot.values:
        title = f"What it expects from a move, with each feature divided by {q.scale:.3g}:"
        rows = map("{:+10.4g}  {}".format, [q.bias, *q.weights], ["bias", *bot.names])
        parts.append("\n  ".join([title, *rows]))
    for number, style in enumerate(bot.styles, start=1):
        title = f"Style {number}, in {style.share:.0%} of matches:" if style.share < 1 else "It:"
        parts.append("\n  ".join([title, *describe_style(style, bot)]))
    if quality.accuracy is not None and quality.moves >= MIN_JUDGED:
        where = "that it never saw" if bot.styles else "that it learned from"
        parts.append(
            f"In play {where}, it predicted {quality.accuracy:.0%} of {quality.moves:,} moves. "
            f"Any legal move would get {quality.by_chance:.0%}, and repeating the last one "
            f"{quality.by_repeating:.0%}."
        )
    if bot.plans_after:
        parts.append(
            "Its players hardly ran out of steps, so in a rating it plans where it is stuck."
        )
    if quality.skill:
        parts.append(describe_skill(quality.skill))
    if bot.values:
        parts.append("q-mimic learns what is rewarded, whoever played. For a style, use choice.")
    elif not quality.skill:
        parts.append("To make sure that it is as good as its players, train with --game.")
    return "\n\n".join(parts)


def describe_skill(skill: Skill) -> str:
    what = {"score": "scored {:.4g}", "wins": "won {:.0%}", "moves": "lasted {:.4g} moves"}
    ours, theirs = map(what[skill.measure].format, (skill.of_bot, skill.of_players))
    means = f"Over {count(skill.matches, 'match')} it {ours}, and its players {theirs}."
    if skill.differs:
        return f"{means} That is a clear gap: do not take its results for theirs."
    return f"{means} Chance could explain the gap."


def describe_style(style: ChoiceModel, bot: MoveManifest, limit: int = 12) -> Iterator[str]:
    """Features in the order of their effect on its moves, which a weight alone does not tell.

    Nor does its sign tell what is liked: another feature may go with it, and weigh more.
    """
    effects = np.abs(style.weights) * (bot.feature_stats.spreads if bot.feature_stats else 1)
    phrases = (
        _phrase(style, at, bot.names[at])
        for at in np.argsort(-effects, kind="stable")
        if effects[at] >= _MIN_EFFECT or style.likings
    )
    yield from islice(filter(None, phrases), limit)
    if style.hidden:
        yield "also weighs features in combination, which this list leaves out"
    slip = style.slip_at(bot.temperature)
    yield f"slips once in {round(1 / slip):,} moves" if slip > 1e-3 else "hardly ever slips"
    if not math.isclose(bot.temperature, 1):
        yield f"plays at a temperature of {bot.temperature:.2g}, where 1 is as it learned"


def _phrase(style: ChoiceModel, column: int, name: str) -> str | None:
    if not style.likings:
        return f"gives {name} a weight of {style.weights[column]:+.3g}"
    if not (liking := style.likings[column]):
        return None
    lift = liking.share - liking.by_chance
    strength = lift / (1 - liking.by_chance) if lift > 0 else -lift / liking.by_chance
    if strength < _MIN_EFFECT:
        return None
    how = "strongly " if strength >= 0.7 else "slightly " if strength < 0.3 else ""
    shares = f"{liking.share:.0%} of its moves, and {liking.by_chance:.0%} by chance"
    return f"{how}{'likes' if lift > 0 else 'avoids'} {name} ({shares})"
