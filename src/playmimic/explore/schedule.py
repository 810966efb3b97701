"""How an exploration of a game that repeats spends its steps."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count

import numpy as np
from scipy.spatial import KDTree

from playmimic.compare.paths import known_rows
from playmimic.core.arrays import Floats
from playmimic.core.cache import evenly_spaced
from playmimic.core.spec import Spec
from playmimic.explore.archive import Archive
from playmimic.explore.batch import Start
from playmimic.explore.exploration import Exploration, Probe
from playmimic.explore.explorer import Explorer, Limit
from playmimic.explore.lock_ups import probe_lock_up
from playmimic.explore.lost_ground import probe_lost_ground
from playmimic.explore.routes import Node, Route, RouteTree, Segment
from playmimic.explore.screens import LOCK_UP, WIN
from playmimic.explore.traps import probe_traps, retry_trap
from playmimic.explore.wins import goals_of, required_events, search_for_win
from playmimic.recordings.match import Match

_MAX_RECORDINGS, _MAX_LOCK_UPS = 40, 6
_REPLAYED = 0.7  # of an earlier run's situations, for its routes to count as still leading there
_FIRST_RETRACED, _STILL_LEADING = 40, 0.1  # routes, and the share of what they then have found
_IDLE_SEEDS, _LITTLE = 3, 0.01  # in a row, that add at most this share of the situations


@dataclass(frozen=True)
class Precedent:
    """What was played before, with this game's controls."""

    spec: Spec
    recordings: Sequence[Match] = ()
    earlier_matches: Sequence[Match] = ()
    earlier: Exploration | None = None
    faults: Sequence[Match] = ()  # those of the earlier matches that showed its findings

    @cached_property
    def some_recordings(self) -> list[Match]:
        return evenly_spaced(self.recordings, _MAX_RECORDINGS)

    @cached_property
    def paths(self) -> list[Floats]:
        paths = (match.read_coordinates() for match in self.some_recordings)
        return [path for path in paths if path is not None]


class Schedule:
    """One archive over all seeds comes first. When that runs out, further seeds get their own."""

    def __init__(
        self, explorer: Explorer, precedent: Precedent, seed: int, resumed: Exploration
    ) -> None:
        self._explorer, self._precedent = explorer, precedent
        self._seed, self._resumed = seed, resumed
        older = [*precedent.some_recordings, *precedent.earlier_matches]
        self._goals = goals_of([(one, Route.of(one, precedent.spec, seed)) for one in older])
        self._main = Archive()
        self._was_replayed = False
        self.probes = [probe for probe in resumed.probes if probe.result != "unsettled"]
        self.has_run_out = False

    def run(self, first: Sequence[Route], limit: Limit, *, may_stop_early: bool) -> None:
        """`first` are the routes of the matches that have been played already."""
        explorer, earlier = self._explorer, self._precedent.earlier
        self._seed_the_archive(first, limit)
        if not any(goal.is_met(explorer, on_any_seed=True) for goal in self._goals):
            self._search_for_wins(limit)  # With no win left, nothing else matters as much.
        if earlier:
            self._retrace_earlier_run(earlier, explorer.share_of(limit, 0.5))
            self._retry_traps(earlier, explorer.share_of(limit, 0.3))
        self._search_for_wins(limit)
        searching = explorer.share_of(limit, 0.85)  # The rest is for what it then doubts.
        first_part = explorer.share_of(searching, 0.3)
        explorer.search(self._main, first_part, partial(self._has_run_out, self._main))
        self._probe_traps(self._main, 0.4, limit)
        if self._was_replayed:  # Else most of what is missing has only not been searched yet.
            self._probe_lost_ground(0.3, limit)
        self.has_run_out = self._search(self._main, searching, limit) or self._resumed.has_run_out
        while self.has_run_out and explorer.setup.grid.refinements:
            self._refine(searching)
            self.has_run_out = self._search(self._main, searching, limit)
        self._search_further_seeds(searching, limit, may_stop_early)
        self._probe_lost_ground(0.5, limit)
        self._probe_traps(self._main, 1, limit)
        explorer.search(self._main, limit, lambda: may_stop_early and self.has_run_out)

    def _seed_the_archive(self, first: Sequence[Route], limit: Limit) -> None:
        explorer, main, precedent = self._explorer, self._main, self._precedent
        roots = [Route(self._seed), *first]
        explorer.retrace(main, map(explorer.start_of, roots), explorer.share_of(limit, 0.3))
        explorer.coverage.carry_on(self._resumed)
        explorer.retrace(main, self._starts_along(self._resumed.tree), Limit(math.inf))
        routes = (Route.of(one, precedent.spec, self._seed) for one in precedent.some_recordings)
        starts = [*map(explorer.start_of, routes)]
        explorer.retrace(main, starts, explorer.share_of(limit, 0.25), is_persons=True)
        starts = [explorer.start_of(one.route) for one in self._goals if not one.is_met(explorer)]
        explorer.retrace(main, starts, explorer.share_of(limit, 0.25))

    def _retrace_earlier_run(self, earlier: Exploration, limit: Limit) -> None:
        explorer, main = self._explorer, self._main
        suspects = [one.route for one in earlier.suspects if not one.ends_the_worker]
        starts = [*self._starts_along(earlier.tree)]

        def found_again() -> int:
            found = {(entry.find.level, entry.find.position) for entry in main.entries.values()}
            return sum((one.level, one.position) in found for one in earlier.situations)

        explorer.retrace(main, starts[:_FIRST_RETRACED], limit)
        # Where they no longer lead to the same points, a search finds more.
        still_lead = found_again() >= _STILL_LEADING * len(main.situations)
        rest = starts[_FIRST_RETRACED:] * still_lead
        explorer.retrace(main, [*rest, *map(explorer.start_of, suspects)], limit)
        self._was_replayed = found_again() >= _REPLAYED * len(earlier.situations)

    def _refine(self, limit: Limit) -> None:
        explorer = self._explorer
        tree = explorer.tree.part(node for _, node in explorer.coverage.finds.values())
        explorer.refine()
        self._main = Archive()
        explorer.retrace(self._main, self._starts_along(tree), limit)

    def _starts_along(self, segments: Mapping[int, Segment]) -> Iterator[Start]:
        """Each segment after its parent, or whole routes where no state can be saved."""
        explorer, tree = self._explorer, RouteTree(segments)
        explorer.tree.update(tree)
        children: dict[int | None, list[int]] = {}
        for number, segment in tree.items():
            children.setdefault(segment.start.segment if segment.start else None, []).append(number)
        waiting = children.get(None, [])[::-1]
        while waiting:
            start, route = tree[number := waiting.pop()]
            waiting += children.get(number, ())
            if start and explorer.setup.way_back != "replay":
                yield Start(start, holds=route.holds)
            elif start and number not in children:
                yield explorer.start_of(tree.route_to(Node(number, start.step + route.steps)))

    def _search_for_wins(self, limit: Limit) -> None:
        """Where other seeds are still won, those that are not get only a share."""
        explorer, required = self._explorer, required_events([one.match for one in self._goals])
        earlier, share = self._precedent.earlier, explorer.share_of(limit, 0.4)
        optional = frozenset(earlier.events if earlier else ()).difference(required)
        tried = {probe.route.seed for probe in self.probes if probe.goal == "win"}
        for goal in (goal for goal in self._goals if goal.route.seed not in tried):
            is_alone = not goal.is_met(explorer, on_any_seed=True)
            if is_alone and any(probe.goal == "win" for probe in self.probes):
                return
            if goal.is_met(explorer) or not (is_alone or explorer.is_within(share)):
                continue
            own = explorer.share_of(limit, 0.9) if is_alone else share
            probe = search_for_win(explorer, goal, own, required, optional)
            self.probes += [probe] * (probe.result != "found")
            explorer.retrace(self._main, [explorer.start_of(probe.route)], limit)

    def _retry_traps(self, earlier: Exploration, limit: Limit) -> None:
        traps = (one for one in earlier.probes if (one.goal, one.result) == ("escape", "ran out"))
        side = self._explorer.setup.grid.side
        for old in earlier.probes:
            is_tried = any(one.route == old.route for one in self.probes)
            if (old.goal, old.result) == ("respond", "ran out") and not is_tried:
                probe = probe_lock_up(self._explorer, old.route, seeks_its_cause=False)
                self.probes.append(old.model_copy(update={"result": probe.result}))
        for trap in traps:
            if not any(probe.holds(trap.level, trap.position, side) for probe in self.probes):
                self.probes.append(retry_trap(self._explorer, trap, limit))

    def _search(self, archive: Archive, searching: Limit, limit: Limit) -> bool:
        """Until it runs out, with a look at its traps afterwards."""
        has_run_out = self._explorer.search(archive, searching, partial(self._has_run_out, archive))
        self._probe_traps(archive, 0.2, limit)
        return has_run_out

    def _has_run_out(self, archive: Archive) -> bool:
        return archive.has_run_out(self._explorer.determined_effort // 4)

    def _probe_traps(self, archive: Archive, share: float, limit: Limit) -> None:
        """What was left in doubt is looked at anew."""
        explorer = self._explorer
        self.probes = [p for p in self.probes if (p.goal, p.result) != ("escape", "unsettled")]
        traps = [probe for probe in self.probes if probe.result == "ran out"]
        self.probes += probe_traps(explorer, archive, explorer.share_of(limit, share), limit, traps)
        self._probe_lock_ups()

    def _probe_lock_ups(self) -> None:
        """Until one is explained. Each probe takes several matches' time."""
        for suspect in self._explorer.suspects.take(LOCK_UP):
            known = [probe for probe in self.probes if probe.goal == "respond"]
            if not any(one.is_explained for one in known) and len(known) < _MAX_LOCK_UPS:
                self.probes.append(probe_lock_up(self._explorer, suspect.route))

    def _probe_lost_ground(self, share: float, limit: Limit) -> None:
        is_barred = any((one.goal, one.result) == ("win", "ran out") for one in self.probes)
        if (earlier := self._precedent.earlier) and not is_barred:
            explorer, known = self._explorer, [p for p in self.probes if p.goal == "enter"]
            own = explorer.share_of(limit, share)
            lost = probe_lost_ground(explorer, earlier, known, own, was_replayed=self._was_replayed)
            self.probes = [
                *(probe for probe in self.probes if probe.goal != "enter"),
                *(self._with_witnesses(probe) for probe in lost),
            ]

    def _with_witnesses(self, probe: Probe) -> Probe:
        area, reach = KDTree(probe.outline), self._explorer.setup.grid.side / 4
        gaps = (area.query(known_rows(path[:, :2]))[0] for path in self._precedent.paths)
        witnesses = sum(bool(np.any(each < reach)) for each in gaps)
        return probe.model_copy(update={"witnesses": witnesses, "was_replayed": self._was_replayed})

    def _search_further_seeds(self, searching: Limit, limit: Limit, may_stop_early: bool) -> None:
        """In turn with the first archive, which is then told apart more finely."""
        explorer, main, idle = self._explorer, self._main, 0
        main.known.is_fine |= self.has_run_out
        for seed in count(self._seed + 1):
            spent, known = explorer.steps, len(explorer.coverage.finds)
            if not explorer.is_within(searching) or (may_stop_early and idle >= _IDLE_SEEDS):
                return
            wins = (one.route for one in explorer.suspects if one.kind == WIN)
            archive, route = Archive(), next(wins, Route(seed))._replace(seed=seed)
            explorer.retrace(archive, [explorer.start_of(route)], searching)
            self._search(archive, searching, limit)
            as_much = min(2 * explorer.steps - spent, searching.steps)
            explorer.search(main, searching._replace(steps=as_much), lambda: False)
            self._probe_traps(main, 0.1, limit)
            if explorer.steps == spent:
                return
            idle = (idle + 1) * (len(explorer.coverage.finds) <= (1 + _LITTLE) * known)
