"""How two specs differ, in words."""

import math
from collections.abc import Collection

from playmimic.core.spec import Channels, Spec
from playmimic.core.words import quoted


def channel_difference(
    ours: Channels, theirs: Channels, *, noun: str, we: str, they: str
) -> str | None:
    """The first channel that only one side has, or has in another form. Order does not matter."""
    our_forms = {channel.name: channel.form for channel in ours}
    their_forms = {channel.name: channel.form for channel in theirs}
    for name, form in our_forms.items():
        if name not in their_forms:
            return (
                f'{we} has the {noun} "{name}", which {they} lacks (it has {quoted(their_forms)})'
            )
        if form != their_forms[name]:
            return f'the {noun} "{name}" is {form} in {we}, but {their_forms[name]} in {they}'
    for name in their_forms:
        if name not in our_forms:
            return f'{they} has the {noun} "{name}", which {we} lacks'
    return None


def spec_difference(
    ours: Spec, theirs: Spec, *, we: str, they: str, ignoring: Collection[str] = ()
) -> str | None:
    """Why what was learned under one spec would not hold under the other. No bot reads text."""
    our_channels, their_channels = (
        tuple(channel for channel in spec.observation if channel.name not in ignoring)
        for spec in (ours.without_text(), theirs.without_text())
    )
    difference = channel_difference(
        our_channels, their_channels, noun="channel", we=we, they=they
    ) or channel_difference(ours.action, theirs.action, noun="control", we=we, they=they)
    if difference or ours.turn_based or theirs.turn_based or not (ours.rate and theirs.rate):
        return difference
    # A rate worked out from a clock is never quite the nominal one.
    if math.isclose(ours.rate, theirs.rate, rel_tol=0.05):
        return None
    return f"{we} runs at {ours.rate:.3g} steps a second, but {they} at {theirs.rate:.3g}"


def mismatch_advice(learned: Spec, game: Spec, ignoring: Collection[str]) -> str:
    """What to do about recordings, or a bot, that do not fit a game."""
    if any(control.columns and control.kind == "box" for control in learned.action):
        return "Import the table again with this game as --game, and train on that"
    had, has = (
        {c.name for c in spec.without_text().observation} - set(ignoring)
        for spec in (learned, game)
    )
    advice = "Record this game and train again"
    if had & has and had - has:
        return f"{advice}, or train with --without {min(had - has)}"
    if had < has:
        return f"{advice}, or playtest a bot with --ignore {min(has - had)}"
    return advice
