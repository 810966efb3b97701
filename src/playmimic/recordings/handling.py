"""How well the window and the devices served a person."""

from collections.abc import Iterable
from typing import Self

from pydantic import Field

from playmimic.core.stored import Stored
from playmimic.core.words import count


class Handling(Stored):
    """In one match."""

    dropped_steps: int  # beats of the game's rate that passed with no step
    dead_zone: float
    drift: dict[str, float] = Field(default_factory=dict)  # where sticks rested, if not at 0


class Service(Stored):
    """Over several matches."""

    steps: int
    dropped_steps: int
    matches_with_drops: int
    drift: list[str]  # a sentence for each stick, about the match in which it did the most harm

    @classmethod
    def of(cls, matches: Iterable[tuple[int, Handling | None]]) -> Self | None:
        """From each match's number of steps and its handling."""
        known = [(steps, handling) for steps, handling in matches if handling]
        if not known:
            return None
        drifts = [(axis, rest, h.dead_zone) for _, h in known for axis, rest in h.drift.items()]
        worst = {drift[0]: drift for drift in sorted(drifts, key=lambda d: abs(d[1]) - d[2])}
        return cls(
            steps=sum(steps for steps, _ in known),
            dropped_steps=sum(handling.dropped_steps for _, handling in known),
            matches_with_drops=sum(handling.dropped_steps > 0 for _, handling in known),
            drift=[drift_in_words(*worst[axis]) for axis in sorted(worst)],
        )

    def lines(self) -> list[str]:
        dropped = "none"
        if self.dropped_steps:
            share = self.dropped_steps / (self.steps + self.dropped_steps)
            where = count(self.matches_with_drops, "match")
            dropped = f"{self.dropped_steps:,} ({share:.1%} of the time), in {where}"
        return [f"Dropped steps: {dropped}", *self.drift]


def late_in_words(matches: Iterable[tuple[int, int | None]]) -> str | None:
    """From each match's steps and late steps. Nothing for a game that waits."""
    timed = [(steps, late) for steps, late in matches if late is not None and steps]
    if not timed:
        return None
    steps, late = map(sum, zip(*timed, strict=True))
    advice = " Lower the rate or --workers." if late > 0.05 * steps else ""
    return f"Late steps: {late:,} of {steps:,} ({late / steps:.1%}).{advice}"


def drift_in_words(axis: str, rest: float, dead_zone: float) -> str:
    start = f"The gamepad drifts: {axis} rests at {rest:g}"
    if abs(rest) <= dead_zone:
        return f"{start}, which the dead zone of {dead_zone:g} takes out."
    return f"{start}, past the dead zone of {dead_zone:g}. Raise dead_zone with --bindings."
