"""Small runs, written straight to disk."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from gymnasium import spaces

from playmimic.core.game import Step
from playmimic.core.spaces import channels_of
from playmimic.core.spec import Spec
from playmimic.recordings.run import MATCHES_FOLDER, RunPlan
from playmimic.recordings.schema import Ending, Header
from playmimic.recordings.writer import MatchWriter

STEPS = 100


@dataclass(frozen=True)
class Lap:
    """A match of driving round a ring with the throttle down."""

    steps: int = STEPS
    blocked_at: int | None = None
    stray_at: int | None = None  # from where it cuts through the middle for a while
    score: float = 1
    events: tuple[str, ...] = ()
    ending: Ending = "finished"
    by_rules: bool = False
    won: bool | None = None
    cause: str | None = None
    has_positions: bool = True
    max_steps: int | None = STEPS
    header: dict[str, object] = field(default_factory=dict)

    def step(self, t: int, seed: int) -> Step:
        angle = min(t, self.steps if self.blocked_at is None else self.blocked_at) / 8
        radius = 10 + np.sin(seed) / 2
        if self.stray_at and self.stray_at <= t < self.stray_at + 20:
            radius = 2
        is_last = t == self.steps
        return Step(
            {"observation": np.zeros(1, np.float32)},
            reward=self.score if is_last else 0,
            position=(radius * np.cos(angle), radius * np.sin(angle))
            if self.has_positions
            else None,
            events=self.events if is_last else (),
            won=self.won if is_last else None,
            terminated=is_last and self.by_rules,
            truncated=is_last and not self.by_rules,
        )


def write_laps(folder: Path, laps: Sequence[Lap]) -> None:
    box = spaces.Box(-1, 1, (1,))
    for seed, lap in enumerate(laps):
        spec = Spec(
            observation=channels_of(box, "observation"),
            action=channels_of(box, "action"),
            rate=5,
            max_steps=lap.max_steps,
        )
        header = Header(spec=spec, batch="test", index=seed, seed=seed)
        writer = MatchWriter(folder, header.model_copy(update=lap.header))
        for t in range(lap.steps):
            writer.on_step(lap.step(t, seed))
            writer.on_action({"action": np.ones(1, np.float32)})
        if lap.steps:
            writer.on_step(lap.step(lap.steps, seed))
        writer.finish(lap.ending, lap.cause, lap.cause and f"Traceback\n{lap.cause}")


def make_run(
    folder: Path, tested: Sequence[Lap], reference: Sequence[Lap] = (), **plan: object
) -> Path:
    run = folder / "run"
    run.mkdir()
    write_laps(run / MATCHES_FOLDER, tested)
    write_laps(folder / "demos", reference)
    usual = RunPlan(
        batch="test",
        game="ring",
        player="driver.bot",
        seed=0,
        matches=len(tested),
        reference=folder / "demos" if reference else None,
    )
    usual.model_copy(update=plan).save(run)
    return run
