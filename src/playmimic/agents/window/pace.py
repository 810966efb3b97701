"""Keeping a game to its rate."""

_MOST_TO_MAKE_UP = 0.05  # seconds. A longer burst of steps would be played blind.


class StepClock:
    """A beat for each step. A beat that never gets its step is a dropped step."""

    def __init__(self, rate: float) -> None:
        self.seconds = 1 / rate
        self.due = 0.0
        self.dropped = 0

    def start(self, now: float) -> None:
        """At the beginning, and after a pause."""
        self.due = now + self.seconds

    def step(self, now: float) -> None:
        late = now - self.due
        missed = int(late / self.seconds) if late > _MOST_TO_MAKE_UP else 0
        self.dropped += missed
        self.due += (missed + 1) * self.seconds
