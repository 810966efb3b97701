"""One level's map in the page: its layers, and the way that each match took through it."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import ndimage

from playmimic.compare.likeness import CELLS_IN_BANDWIDTH
from playmimic.core.arrays import Floats
from playmimic.core.cache import evenly_spaced
from playmimic.core.limits import LimitError
from playmimic.core.picture_files import open_picture
from playmimic.core.spec import Point
from playmimic.core.words import count, milliseconds
from playmimic.findings.analysis import Analysis
from playmimic.findings.trajectory import Trajectory, placed, visiting
from playmimic.recordings.run import level_file
from playmimic.report import maps
from playmimic.report.coverage import coverage_layers
from playmimic.report.events import LOST, Occurrence, occurrences
from playmimic.report.maps import DIFFERENCE, FINENESS, Layer, Maps, Projection
from playmimic.runner.monitors.cost import Costs

_MAX_PATHS, _POINTS_OF_A_PATH = 300, 1200
_MAX_EVENTS, _MAX_COSTED = 24, 40
_PERCENTILES = {"median": 0.5, "95th percentile": 0.95}
_MIN_COST_RANGE = 4  # Where all steps cost much the same, noise must not fill the scale.


class LevelMap(Projection):
    def __init__(
        self,
        analysis: Analysis,
        whole: Maps,
        number: int,
        events: Mapping[str | None, Sequence[Occurrence]],
    ) -> None:
        super().__init__(whole.grid)
        self.number, self.name = number, maps.drawn_levels(analysis.matches)[number]
        self._analysis, self._maps, self._events = analysis, whole, events
        self._grid = replace(whole.grid, layers=1)
        self._visitors = placed(visiting(self.name, analysis.context.now))

    def holds(self, level: str | None) -> bool:
        return self.name in (None, level)

    @cached_property
    def picture(self) -> str | None:
        """Decoded and encoded anew, so that only a picture gets into the page."""
        run, now, earlier = self._analysis.run, self._analysis.context.now, self._analysis.earlier
        files = [level_file(run, self.name)]
        files += [level_file(run, None)] * (self.name == now[0].level_at(0))
        files += [level_file(earlier.folder, self.name)] if earlier and not self._visitors else []
        for file in files:
            with suppress(OSError, LimitError):
                return maps.as_address(open_picture(file, ("PNG",)).quantize())
        return None

    @property
    def bounds(self) -> tuple[float, float, float, float] | None:
        """Left, top, width and height."""
        if (corners := self._analysis.matches.tested.bounds) is None:
            return None
        (left, bottom), (right, top) = self.points(corners).round(1).tolist()
        return left, top, right - left, bottom - top

    @property
    def panels(self) -> dict[str, str]:
        """The recordings' time and the player's, each as a picture of its own."""
        sides = [cells for cells in self._time_spent()[:2] if cells is not None]
        return dict(zip(("reference", "tested"), maps.heat_pictures(sides), strict=True))

    @cached_property
    def layers(self) -> list[Layer]:
        first = self._of_time()
        if exploration := self._analysis.exploration:
            first = coverage_layers(self._analysis, exploration, self.name, self)
        return [*first, *self._of_events(), *self._of_cost()]

    @cached_property
    def routes(self) -> dict[int, dict[str, Any]]:
        """By the match's row. Of very many, those that did not finish come first."""
        side, visitors = self._analysis.matches.tested, set(self._visitors)
        rows = [row for row, match in enumerate(side.trajectories) if match in visitors]
        rows.sort(key=lambda row: side.results[row].ending == "finished")
        routes = {row: self._route(side.trajectories[row]) for row in rows[:_MAX_PATHS]}
        return {row: route for row, route in routes.items() if route}

    def _time_spent(self) -> list[Floats | None]:
        """As shares of each side's time in this level."""
        grid, tested, reference, earlier = self._maps
        sides = reference, tested, earlier
        layers = (grid.layer(one.cells, self.number) if one else None for one in sides)
        return [None if cells is None else cells / (cells.sum() or 1) for cells in layers]

    def _of_time(self) -> Iterator[Layer]:
        context, (recorded, tested, earlier) = self._analysis.context, self._time_spent()
        assert tested is not None
        sides = {context.reference: recorded, context.player: tested, "earlier build": earlier}
        there = {name: cells for name, cells in sides.items() if cells is not None}
        for name, picture in zip(
            there, maps.heat_pictures([*there.values()], is_layer=True), strict=True
        ):
            yield Layer(name.capitalize(), picture, "from seldom to often")
        colours = DIFFERENCE[0], "#0000", DIFFERENCE[1]
        if recorded is not None:
            meaning = f"from more of the {context.reference} to more of the {context.player}"
            yield Layer("Difference", maps.difference_picture(tested, recorded), meaning, colours)
        if earlier is not None:
            meaning = "from less than before to more"
            yield Layer("Change", maps.difference_picture(tested, earlier), meaning, colours)

    def _of_events(self) -> Iterator[Layer]:
        here = {
            name: places
            for name, found in self._events.items()
            if (places := [one.place for one in found if one.place and self.holds(one.level)])
        }
        for name in sorted(here, key=lambda name: name is not LOST)[:_MAX_EVENTS]:
            (picture,) = maps.heat_pictures([self._heat_of(here[name])], is_layer=True)
            title, noun = ("Lost", "lost match") if name is LOST else (f'"{name}"', "time")
            yield Layer(title, picture, f"from seldom to often; {count(len(here[name]), noun)}")

    def _heat_of(self, places: Sequence[Point]) -> Floats:
        counts = np.bincount(self._grid.cells_of(np.array(places)), minlength=self._grid.size + 1)
        # Sharper than a map of time, since an event is at a point.
        cells = counts[:-1].reshape(self._grid.shape).astype(float)
        return np.asarray(ndimage.gaussian_filter(cells, CELLS_IN_BANDWIDTH / 3))

    def _of_cost(self) -> Iterator[Layer]:
        grid, parts = self._grid, [np.empty((0, 2))]
        for match in evenly_spaced(self._visitors, _MAX_COSTED):
            costs = Costs.read(match.signals()).of_each_step[: len(match.path)]
            steps = np.flatnonzero(match.is_in(self.name, len(costs)) & ~np.isnan(costs))
            parts.append(np.column_stack([grid.cells_of(match.path[steps]), costs[steps]]))
        table = np.vstack(parts)
        cells, costs = table[table[:, 0] < grid.size].T
        if not len(costs):
            return
        # In squares as wide as the kernel, so that each holds enough steps for a percentile.
        x, y = np.array(np.divmod(cells.astype(int), grid.shape[1])) // CELLS_IN_BANDWIDTH
        order = np.lexsort((costs, y, x))
        squares, starts, sizes = np.unique(
            np.column_stack([x, y])[order], axis=0, return_index=True, return_counts=True
        )
        figures = [
            costs[order][starts + (share * (sizes - 1)).astype(int)]
            for share in _PERCENTILES.values()
        ]
        low = figures[0].min()
        high = max(figures[-1].max(), _MIN_COST_RANGE * low)
        for name, figure in zip(_PERCENTILES, figures, strict=True):
            shares = np.zeros(-(-np.array(grid.shape) // CELLS_IN_BANDWIDTH))
            shares[*squares.T] = 0.2 + 0.8 * np.log(figure / low) / np.log(high / low)
            whole = np.kron(shares, np.ones((CELLS_IN_BANDWIDTH,) * 2))[
                : grid.shape[0], : grid.shape[1]
            ]
            meaning = f"from {milliseconds(low)} to {milliseconds(high)}, on a logarithmic scale"
            yield Layer(f"Step cost, {name}", maps.ramp_picture(whole, is_layer=True), meaning)

    def _route(self, match: Trajectory) -> dict[str, Any] | None:
        """For the page's script: from the first step in this level to the last."""
        is_here = match.is_in(self.name, len(match.path))
        if not len(steps := np.flatnonzero(is_here)):
            return None
        first, last = steps[[0, -1]].tolist()
        # While it is in another level, the player waits where it left this one.
        path = match.path[
            np.maximum.accumulate(is_here * np.arange(len(is_here)))[first : last + 1]
        ]
        every = (last - first) // _POINTS_OF_A_PATH + 1
        rows = np.minimum(np.arange(0, last - first + every, every), last - first)
        points = np.rint(self.points(path[rows]) * FINENESS).astype("<i2")
        teleports = maps.teleports_in(path, self._analysis.context.scale)
        return {
            "first": first,
            "last": last,
            "every": every,  # steps from one point to the next
            "points": base64.b64encode(points.tobytes()).decode(),
            "teleports": np.unique(-(-teleports // every)).tolist(),
        }


def level_maps(analysis: Analysis, whole: Maps) -> list[LevelMap]:
    events = occurrences(analysis.context.now)
    numbers = range(len(maps.drawn_levels(analysis.matches)))
    return [LevelMap(analysis, whole, number, events) for number in numbers]
