"""What an exploration covered: in figures, in words, on the map and as a curve."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from playmimic.core.cache import evenly_spaced
from playmimic.core.words import count, duration, printable, quoted
from playmimic.explore.exploration import Exploration
from playmimic.explore.situations import Grid
from playmimic.explore.trail import Spot
from playmimic.findings.analysis import Analysis
from playmimic.findings.trajectory import Trajectory, placed
from playmimic.report.maps import Layer, Projection, as_address
from playmimic.report.model import Coverage
from playmimic.report.tickets import where_in

_BOTH, _OURS, _THEIRS, _GAINED, _SAME = "#3d9bff", "#ff8a3d", "#ff4d6d", "#4cd787", "#8891a8"
_OPACITY = "a8"
_LEVELLED_OFF = 0.02  # of the situations
_MAX_EVENTS = 12
_WAYS_BACK = {
    "own": "by the game's own saved states",
    "copy": "by copies of the game",
    "replay": "by replays from the start",
    "none": "only roughly, since the game does not repeat",
}
_QUESTIONS = {
    "win": "whether the game can still be won; progress stopped",
    "escape": "whether there is a way out of the region",
    "enter": "whether there is still a way into the area",
    "respond": "whether the game had locked up",
}


class _Ground(NamedTuple):
    both: set[Spot]
    only_explored: set[Spot]
    only_recorded: set[Spot]

    @classmethod
    def of(cls, exploration: Exploration, recorded: Sequence[Trajectory]) -> "_Ground":
        """Each side is taken to have covered the spots next to its own too."""
        ours = {spot[:3] for spot in exploration.ground}
        theirs = {*_spots_of(recorded, exploration.grid)} if exploration.grid else set()
        if not any(level for level, _, _ in theirs):  # They were recorded without levels.
            levels = {level for level, _, _ in ours}
            theirs = {(level, x, y) for _, x, y in theirs for level in levels}
        return cls(ours & _around(theirs), ours - _around(theirs), theirs - _around(ours))


def _spots_of(matches: Sequence[Trajectory], grid: Grid) -> Iterator[Spot]:
    for match in evenly_spaced(placed(matches)):
        for step, place in enumerate(match.path.tolist()):
            x, y = grid.spot_of(place)
            yield match.level_at(step), x, y


def _around(spots: Iterable[Spot]) -> set[Spot]:
    moves = [*product((-1, 0, 1), repeat=2)]
    return {(level, x + dx, y + dy) for level, x, y in spots for dx, dy in moves}


def coverage_of(analysis: Analysis, exploration: Exploration) -> Coverage:
    recorded, earlier = placed(analysis.context.recorded), analysis.earlier_exploration
    ground = _Ground.of(exploration, recorded) if exploration.ground and recorded else None
    change = exploration.ground_since(earlier) if exploration.ground and earlier else None
    results = analysis.matches.tested.results
    events = {*map(printable, exploration.events)}.union(*(result.events for result in results))
    return Coverage(
        places=len(exploration.situations),
        events=sorted(events),
        won=exploration.won or any(result.won for result in results),
        steps=exploration.steps,
        seconds=exploration.seconds,
        has_run_out=exploration.has_run_out,
        share_found_lately=exploration.share_found_lately,
        way_back=exploration.way_back,
        told_apart_by=exploration.grid.basis if exploration.grid else None,
        seeds=len(exploration.seeds),
        found_by=exploration.found_by,
        share_in_game=exploration.share_in_game,
        curve=[*exploration.curve],
        spots=len(exploration.ground) or None,
        spots_only_explored=len(ground.only_explored) if ground else None,
        spots_only_recorded=len(ground.only_recorded) if ground else None,
        spots_gained=len(change.gained) if change else None,
        spots_lost=len(change.lost) if change else None,
    )


def on_coverage(coverage: Coverage, reference: str) -> Iterator[str]:
    reached, steps = count(coverage.places, "situation"), count(coverage.steps, "step")
    won = ", and won" * coverage.won
    yield f"The explorer reached {reached} in {steps} and {duration(coverage.seconds)}{won}."
    if (spots := coverage.spots) and coverage.spots_only_explored is not None:
        share = coverage.spots_only_explored / spots
        yield f"The {reference} never went to {share:.0%} of that ground."
    changes = coverage.spots_gained or 0, coverage.spots_lost or 0
    gained, lost = (change / ((spots or 1) + changes[1]) for change in changes)
    if max(gained, lost) >= 0.01:
        yield f"Since the earlier build, {gained:.0%} of the ground was gained and {lost:.0%} lost."
    yield on_searching_longer(coverage)


def on_searching_longer(coverage: Coverage) -> str:
    if (lately := coverage.share_found_lately) > _LEVELLED_OFF:
        return f"The last quarter of its time found {lately:.0%} of its situations: search longer."
    if coverage.has_run_out:
        return "It ran out of new situations, so a longer search would add little."
    return "Its budget ran out, though it had found little new of late."


def facts_of(coverage: Coverage) -> dict[str, str]:
    more = ", and more" * (len(coverage.events) > _MAX_EVENTS)
    basis = {"position": "level, position and events", "numbers": "the observation's numbers"}
    return {
        "Events met": quoted(coverage.events[:_MAX_EVENTS]) + more,
        "Seeds": f"{coverage.seeds:,}",
        "Situations told apart by": basis.get(coverage.told_apart_by or "", "the picture"),
        "Went back": _WAYS_BACK[coverage.way_back],
    }


def doubts(exploration: Exploration) -> Iterator[str]:
    """The searches that ran out of time, and so blame nobody."""
    unsettled = [probe for probe in exploration.probes if probe.result == "unsettled"]
    for goal, question in _QUESTIONS.items():
        if alike := [probe for probe in unsettled if probe.goal == goal]:
            where = where_in(alike[0].level, alike[0].position) or "somewhere"
            seed = f", with the seed {alike[0].route.seed}" * (goal == "win")
            more = f", and in {count(len(alike) - 1, 'more case')}" * (len(alike) > 1)
            yield (
                f"The search ran out of time before it could tell {question} {where}{seed}{more}. "
                "Nobody is blamed for that. Search longer."
            )


def coverage_layers(
    analysis: Analysis, exploration: Exploration, level: str | None, projection: Projection
) -> Iterator[Layer]:
    if not (grid := exploration.grid):
        return

    def layer(name: str, parts: dict[str, tuple[str, set[Spot]]]) -> Layer:
        picture = Image.new("RGBA", (projection.width, max(round(projection.height), 1)))
        draw, half = ImageDraw.Draw(picture), np.array(grid.cell[:2]) * (0.25, -0.25)
        for colour, spots in parts.values():
            here = np.reshape([spot[1:] for spot in spots if level in (None, spot[0])], (-1, 2))
            corners = (projection.points(grid.centres_of(here) + way) for way in (-half, half))
            for box in np.rint(np.hstack([*corners])).tolist():
                draw.rectangle(box, fill=colour + _OPACITY)
        key = {meaning: colour for meaning, (colour, _) in parts.items()}
        return Layer(name, as_address(picture), "", key=key)

    ours, context = {spot[:3] for spot in exploration.ground}, analysis.context
    parts = {"reached by the explorer": (_OURS, ours)}
    if recorded := placed(context.recorded):
        ground = _Ground.of(exploration, recorded)
        parts = {
            f"covered by the {context.reference}": (_BOTH, ground.both),
            "only by the explorer": (_OURS, ground.only_explored),
            f"only by the {context.reference}": (_THEIRS, ground.only_recorded),
        }
    yield layer("Coverage", parts)
    if earlier := analysis.earlier_exploration:
        gained, lost = exploration.ground_since(earlier)
        parts = {"as before": (_SAME, ours), "gained": (_GAINED, gained), "lost": (_THEIRS, lost)}
        yield layer("Since the earlier build", parts)


def curve_points(coverage: Coverage) -> str:
    """For a polyline in a box of 100 by 100."""
    points = np.array([(0, 0), *((point.seconds, point.situations) for point in coverage.curve)])
    scaled = 100 * points / np.maximum(points.max(axis=0), 1e-9)
    return " ".join(f"{x:.2f},{100 - y:.2f}" for x, y in scaled)
