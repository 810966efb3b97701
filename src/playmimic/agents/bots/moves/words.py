"""What such a bot likes, and how good it was found to be, in a designer's words."""

import math
from collections.abc import Iterator

from playmimic.agents.bots.manifest import FEWEST_JUDGED
from playmimic.agents.bots.moves.manifest import MoveManifest, Skill, Taste, Values
from playmimic.agents.bots.summary import describe_origin, unread_text
from playmimic.core.words import count, duration

_STRENGTHS = (1.0, "strongly "), (0.4, ""), (0.15, "slightly ")


def describe_move_bot(manifest: MoveManifest) -> str:
    origin = describe_origin(manifest.method, manifest.trained_on)
    return f"{origin}\n\n{describe_learning(manifest)}"


def describe_learning(manifest: MoveManifest) -> str:
    data, quality = manifest.trained_on, manifest.quality
    parts = [
        f"The bot learned from {count(data.matches, 'match')} ({count(data.steps, 'move')}) in "
        f"{duration(quality.seconds)}."
    ]
    parts += unread_text(data.unread)
    if manifest.values:
        parts.append("\n".join(_values(manifest.values, manifest.names)))
    for number, taste in enumerate(manifest.tastes, start=1):
        title = f"Style {number}, in {taste.share:.0%} of matches" if taste.share < 1 else "It"
        parts.append("\n  ".join([f"{title}:", *likings(taste, manifest)]))
    if quality.accuracy is not None and quality.moves >= FEWEST_JUDGED:
        where = "that it never saw" if manifest.tastes else "that it learned from"
        parts.append(
            f"In play {where}, it foresaw {quality.accuracy:.0%} of {quality.moves:,} moves. "
            f"Any legal move would get {quality.by_chance:.0%}, and repeating the last one "
            f"{quality.by_repeating:.0%}."
        )
    if quality.skill:
        parts.append(in_play(quality.skill))
    if manifest.values:
        parts.append("q-mimic learns what is rewarded, whoever played. For a style, use choice.")
    elif not quality.skill:
        parts.append("To make sure that it is as good as its players, train with --game.")
    return "\n\n".join(parts)


def in_play(skill: Skill) -> str:
    what = {"score": "scored {:.4g}", "wins": "won {:.0%}", "moves": "lasted {:.4g} moves"}
    ours, theirs = map(what[skill.measure].format, (skill.of_bot, skill.of_players))
    verdict = (
        "That is a clear gap: do not take its results for theirs."
        if skill.differs
        else "Luck could explain the gap."
    )
    return f"Over {count(skill.matches, 'match')} it {ours}, and its players {theirs}. {verdict}"


def likings(taste: Taste, manifest: MoveManifest, most: int = 12) -> Iterator[str]:
    """Ordered by how much each sways its moves, which a weight alone does not tell."""
    spreads = manifest.familiar.spreads if manifest.familiar else [1.0] * len(taste.weights)
    sways = {
        name: weight * spread
        for name, weight, spread in zip(manifest.names, taste.weights, spreads, strict=True)
    }
    weights = dict(zip(manifest.names, taste.weights, strict=True))
    for name in sorted(sways, key=lambda name: -abs(sways[name]))[:most]:
        for least, how in _STRENGTHS:
            if abs(sways[name]) >= least:
                verb = "likes" if sways[name] > 0 else "avoids"
                yield f"{how}{verb} {name} ({weights[name]:+.3g})"
                break
    if taste.hunches:
        yield "also weighs features in combination, which this list leaves out"
    slip = taste.slip_at(manifest.temperature)
    yield f"slips once in {round(1 / slip):,} moves" if slip > 1e-3 else "hardly ever slips"
    if not math.isclose(manifest.temperature, 1):
        yield f"plays at a temperature of {manifest.temperature:.2g}, where 1 is as it learned"


def _values(values: Values, names: list[str]) -> Iterator[str]:
    yield f"What it expects from a move, with each feature divided by {values.scale:.3g}:"
    for name, weight in zip(["bias", *names], [values.bias, *values.weights], strict=True):
        yield f"  {weight:+10.4g}  {name}"
