"""Keeping a game to its rate."""


class Pace:
    """A beat for each step. A beat that passes with no step is a dropped step."""

    def __init__(self, rate: float) -> None:
        self.seconds = 1 / rate
        self.due = 0.0
        self.dropped = 0

    def start(self, now: float) -> None:
        """At the beginning, and after a pause."""
        self.due = now + self.seconds

    def step(self, now: float) -> None:
        # Lost beats are not made up, since a burst of steps would be played blind.
        missed = max(0, int((now - self.due) / self.seconds))
        self.dropped += missed
        self.due += (missed + 1) * self.seconds
