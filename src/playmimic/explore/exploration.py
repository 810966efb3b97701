"""What an exploration leaves beside its matches, for its report and for the searches after it."""

import math
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, ValidationError

from playmimic.core.arrays import Floats
from playmimic.core.errors import InputError
from playmimic.core.files import write_text
from playmimic.core.spec import Point
from playmimic.core.stored import Stored
from playmimic.explore.routes import Node, Route, Row, Segment
from playmimic.explore.screens import Suspect
from playmimic.explore.situations import Grid
from playmimic.explore.states import WayBack
from playmimic.explore.trail import Spot
from playmimic.recordings.run import EXPLORATION_FILE

WELL_VISITED = 5  # rollouts
_FEW_STEPS, _FEW_SITUATIONS = 4000, 0.02


class Situation(NamedTuple):
    level: str | None
    position: tuple[float, ...] | None
    events: tuple[str, ...]
    node: Node
    visits: int  # rollouts that came by


class Ground(NamedTuple):
    """A spot of a level's map."""

    level: str | None
    x: int
    y: int
    visits: int


class GroundChange(NamedTuple):
    gained: set[Spot]
    lost: set[Spot]


class CurvePoint(NamedTuple):
    seconds: float
    steps: int
    situations: int


class Probe(Stored):
    """A search of its own, for a way out of a region or into an area, a win, or any response."""

    goal: Literal["escape", "win", "enter", "respond"]
    result: Literal["found", "ran out", "unsettled"]  # ran out: of new situations
    route: Route  # to where it matters
    steps: int = 0
    situations: int = 0
    level: str | None = None
    position: Point | None = None
    outline: tuple[Point, ...] = ()
    share: float = 0  # that the region is of its level, or the area of the earlier ground
    wanted: str | None = None  # the level to get to, in place of a win
    witnesses: int = 0  # recordings that went there, or that won
    was_replayed: bool = False  # The earlier run's routes still lead where they did.
    press: Row | None = None  # that by itself locks the game up
    is_from_the_start: bool = False  # It is locked up before any press.

    @property
    def is_explained(self) -> bool:
        """Of a lock-up, which may else be an ending."""
        return self.result == "ran out" and (self.is_from_the_start or self.press is not None)

    def holds(self, level: str | None, place: Point | None, reach: float) -> bool:
        """Whether that lies in the region that it tried to get out of."""
        is_near = (math.dist(place, point) <= reach for point in self.outline if place)
        return self.goal == "escape" and self.level == level and any(is_near)


class Recorded(NamedTuple):
    route: Route
    file: str


class Exploration(Stored):
    grid: Grid | None = None
    way_back: WayBack = "none"
    action_names: tuple[str, ...] = ()
    steps: int = 0
    seconds: float = 0
    share_in_game: float | None = None  # of the workers' time
    has_run_out: bool = False  # of new situations
    won: bool = False
    events: tuple[str, ...] = ()
    seeds: tuple[int, ...] = ()
    found_by: dict[str, int] = Field(default_factory=dict)  # situations, by the source of moves
    curve: tuple[CurvePoint, ...] = ()
    probes: tuple[Probe, ...] = ()
    suspects: tuple[Suspect, ...] = ()
    played: tuple[str, ...] = ()  # the files of the matches that were part of the search
    recorded: tuple[Recorded, ...] = ()  # those that were played after it
    situations: tuple[Situation, ...] = ()
    ground: tuple[Ground, ...] = ()
    tree: dict[int, Segment] = Field(default_factory=dict)

    @classmethod
    def read(cls, run: Path) -> Self:
        path = run / EXPLORATION_FILE
        try:
            return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()
        except ValidationError as error:
            raise InputError(f"{path} is damaged. Explore again with --overwrite.") from error

    def save(self, run: Path) -> None:
        write_text(run / EXPLORATION_FILE, self.model_dump_json())

    @property
    def share_found_lately(self) -> float:
        """Of the situations, in the last quarter of the time."""
        then = (point.situations for point in self.curve if point.seconds <= 0.75 * self.seconds)
        return 1 - max(then, default=0) / max(len(self.situations), 1)

    @property
    def has_levelled_off(self) -> bool:
        return self.steps >= _FEW_STEPS and self.share_found_lately <= _FEW_SITUATIONS

    def points_in(self, level: str | None) -> Floats:
        """The middle of each spot of that level that was reached."""
        spots = [spot[1:3] for spot in self.ground if level in (None, spot.level)]
        return self.grid.centres_of(np.reshape(spots, (-1, 2))) if self.grid else np.empty((0, 2))

    def ground_since(self, earlier: "Exploration") -> GroundChange:
        """Only spots that one of the runs came by often, so that luck shows little."""
        if not (self.grid and earlier.grid and self.grid.cell == earlier.grid.cell):
            return GroundChange(set(), set())
        now, before = ({spot[:3] for spot in side.ground} for side in (self, earlier))
        busy, was_busy = (
            {spot[:3] for spot in side.ground if spot.visits >= WELL_VISITED}
            for side in (self, earlier)
        )
        return GroundChange(gained=busy - before, lost=was_busy - now)

    def file_of(self, route: Route) -> str | None:
        return next((one.file for one in self.recorded if one.route == route), None)
