"""What a bot that weighs moves likes, and how good it was found to be, in a designer's words."""

import math
from collections.abc import Iterator

import numpy as np

from playmimic.agents.bots.manifest import MIN_JUDGED
from playmimic.agents.bots.moves.manifest import ChoiceModel, MoveManifest, Skill
from playmimic.agents.bots.summary import describe_origin, unread_text
from playmimic.core.words import count, duration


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
    """Features in the order of their effect on its moves, which a weight alone does not tell."""
    effects = np.abs(style.weights) * (bot.feature_stats.spreads if bot.feature_stats else 1)
    for column in np.argsort(-effects, kind="stable")[:limit]:
        weight, effect = style.weights[column], effects[column]
        if effect >= 0.15:
            how = "strongly " if effect >= 1 else "slightly " if effect < 0.4 else ""
            yield f"{how}{'likes' if weight > 0 else 'avoids'} {bot.names[column]} ({weight:+.3g})"
    if style.hidden:
        yield "also weighs features in combination, which this list leaves out"
    slip = style.slip_at(bot.temperature)
    yield f"slips once in {round(1 / slip):,} moves" if slip > 1e-3 else "hardly ever slips"
    if not math.isclose(bot.temperature, 1):
        yield f"plays at a temperature of {bot.temperature:.2g}, where 1 is as it learned"
