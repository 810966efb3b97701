"""Sending batches of rollouts to the workers, and taking in what they bring back."""

import math
import random
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple
from weakref import WeakSet

from playmimic.core.errors import InputError, WontStartError
from playmimic.core.heartbeat import Phase
from playmimic.core.spec import Spec
from playmimic.explore.archive import Archive
from playmimic.explore.batch import Batch, BatchResult, Rollout, SetupFault, Start
from playmimic.explore.coverage import Coverage
from playmimic.explore.cursor import PLACE, SPENT, STEP, Setup
from playmimic.explore.hazards import Hazards
from playmimic.explore.moves import SOURCES, Bandit
from playmimic.explore.people import RecordedInput
from playmimic.explore.routes import Actions, Hold, Node, Route, RouteTree, Row
from playmimic.explore.suspects import Suspects, suspect_of
from playmimic.runner.executor import Executor
from playmimic.runner.worker import WorkerLostError

FIRST_LOOK = 600
"""The steps after which a search that has found little may be made a determined one."""
_MIN_BATCH, _MAX_BATCH, _BATCH_SECONDS = 300, 8000, 2.0
_STEPS_OF_A_ROLLOUT, _ENTRIES_TO_A_STEP = 40, 4
_LONG_HOLD_SECONDS, _MAX_LONG_HOLDS = 40, 20
_STEPS_OF_A_SWEEP = 600  # of a whole keyboard, with a click on everything
_MIN_TO_PRUNE = 20_000  # segments
_AUDITED = 0.04  # of the steps
_MIN_PATIENCE, _TIMES_THE_SLOWEST = 0.5, 20
_DETERMINED_STEPS, _DETERMINED_SECONDS = (2500, 20_000), 10


class Limit(NamedTuple):
    steps: float  # of the whole exploration
    deadline: float = math.inf


class SetupError(Exception):
    """A replay from the reset did not come to where the search had been."""

    def __init__(self, fault: SetupFault) -> None:
        self.fault = fault


class Explorer:
    """What all searches in one game share."""

    def __init__(
        self, executor: Executor, spec: Spec, setup: Setup, people: RecordedInput, seed: int
    ) -> None:
        self.executor, self.spec, self.setup, self.people = executor, spec, setup, people
        self.dice, self.rest = random.Random(seed), Actions(spec).rest
        self.tree, self.coverage, self.suspects = RouteTree(), Coverage(), Suspects()
        self.hazards = Hazards(Actions(spec).axes)
        has = {"people": people, "bot": setup.bot, "clicked": Actions(spec).controls.pointer}
        self.bandit = Bandit([source for source in SOURCES if has.get(source, True)])
        self.after_batch: Callable[[], None] = lambda: None
        self.steps = 0
        self.seconds = self.seconds_in_game = 0.0  # of the workers
        self.has_hung = False  # Then a far shorter silence is taken for the same.
        self._reserved = self._own_steps = self._audited = 0
        self._slowest, self._size_to_prune = 0.0, _MIN_TO_PRUNE
        self._archives: WeakSet[Archive] = WeakSet()

    @property
    def patience(self) -> float:
        return max(_MIN_PATIENCE, _TIMES_THE_SLOWEST * self._slowest) if self.has_hung else math.inf

    @property
    def determined_effort(self) -> int:
        """The fewest steps after which a search may say that there is no way."""
        fewest, most = _DETERMINED_STEPS
        affordable = _DETERMINED_SECONDS * self._own_steps / (self.seconds or math.inf)
        return most if affordable >= most else max(fewest, most // 4 * int(4 * affordable / most))

    def is_within(self, limit: Limit) -> bool:
        return self.steps < limit.steps and time.monotonic() < limit.deadline

    def share_of(self, limit: Limit, share: float) -> Limit:
        """Of what is left."""
        now = time.monotonic()
        steps = self.steps + share * (limit.steps - self.steps)
        return Limit(steps, now + share * (limit.deadline - now))

    def on_top(self, efforts: float, seconds: float) -> Limit:
        """For confirming, which the exploration's own limit does not bound."""
        return Limit(self.steps + efforts * self.determined_effort, time.monotonic() + seconds)

    def long_holds(self, node: Node, also: Iterable[Row] = ()) -> list[Start]:
        """Some ways open only now and then, or for one who keeps on pushing."""
        rows = dict.fromkeys([*also, self.rest, *Actions(self.spec).single_controls()])
        steps = round(_LONG_HOLD_SECONDS * self.spec.nominal_rate)
        return [Start(node, holds=(Hold(row, steps),)) for row in [*rows][:_MAX_LONG_HOLDS]]

    def refine(self) -> None:
        """The situations of the coarser grid are no longer counted."""
        self.setup = replace(self.setup, grid=self.setup.grid.refined())
        self.coverage.finds = {}

    def start_of(self, route: Route) -> Start:
        return Start(self.tree.add(route._replace(holds=())), holds=route.holds)

    def retrace(
        self, archive: Archive, starts: Iterable[Start], limit: Limit, *, is_persons: bool = False
    ) -> None:
        """Play known routes, and put what they pass into the archive."""
        waiting = deque(starts)

        def batches() -> Iterator[Batch]:
            while waiting and (room := self._room(limit)):
                some, own = [], 0
                while waiting and own < _MAX_BATCH / 4:
                    some.append(waiting.popleft())
                    own += 1 + sum(hold.steps for hold in some[-1].holds)
                most = own + sum(start.node.step for start in some)
                yield self._batch(archive, some, min(room, most))

        while waiting and self.is_within(limit):
            for batch, begun in self._run(archive, batches(), is_persons=is_persons):
                waiting.extendleft(reversed(batch.starts[max(begun, 1) :]))

    def search(self, archive: Archive, limit: Limit, until: Callable[[], bool]) -> bool:
        """Whether `until` came true within the limit."""

        def batches() -> Iterator[Batch]:
            while (room := self._room(limit)) and not until():
                self._prune()
                # Small at first, so that little is spent on what is already settled.
                steps = min(max(archive.effort // 8, _MIN_BATCH), _MAX_BATCH)
                # Choosing and sending take time for each entry.
                steps = max(steps, len(archive.entries) // _ENTRIES_TO_A_STEP)
                starts = self._choose(archive, steps // _STEPS_OF_A_ROLLOUT + 1)
                if self.setup.way_back == "replay" and starts[0].node.step >= room:
                    return
                way_back = starts[0].node.step
                fewest = way_back + max(way_back, round(2 * self.setup.worthwhile_steps(way_back)))
                fewest += _STEPS_OF_A_SWEEP * (self.setup.grid.basis == "picture")
                batch = self._batch(archive, starts, min(max(steps, fewest), room), is_search=True)
                yield replace(batch, seconds_left=limit.deadline - time.monotonic())

        while archive.entries and self.is_within(limit) and not until():
            spent = self.steps
            if not [*self._run(archive, batches())] and self.steps == spent:
                break  # What is left does not pay for going back.
        return until()

    def _room(self, limit: Limit) -> int:
        room = min(limit.steps - self.steps - self._reserved, 1 << 40)
        return max(math.ceil(room), 0) if self.is_within(limit) else 0

    def _prune(self) -> None:
        """The routes that quicker ones have replaced."""
        if len(self.tree) > self._size_to_prune:
            nodes = [entry.node for each in self._archives for entry in each.entries.values()]
            self.tree = self.tree.part([*nodes, *(n for _, n in self.coverage.finds.values())])
            self._size_to_prune = max(2 * len(self.tree), _MIN_TO_PRUNE)

    def _choose(self, archive: Archive, number: int) -> list[Start]:
        shares, starts = self.bandit.shares, []
        sources = self.dice.choices([*shares], [*shares.values()], k=number)
        entries = archive.choose(number, self.dice, self.hazards, self.setup)
        for entry, source in zip(entries, sources, strict=True):
            holds: tuple[Hold, ...] = ()
            if source == "people":
                holds = self.people.stretch_near(entry.find.position, self.dice)
            starts.append(Start(entry.node, entry.find.key, source, holds))
        return starts

    def _batch(
        self, archive: Archive, starts: Sequence[Start], steps: int, *, is_search: bool = False
    ) -> Batch:
        self._reserved += steps
        owed = int(_AUDITED * self._own_steps) - self._audited
        return Batch(
            self.setup,
            self.tree.part(start.node for start in starts),
            starts,
            archive.known.copy(),
            steps,
            seed=self.dice.getrandbits(48),
            seconds=_BATCH_SECONDS if is_search else math.inf,
            patience=self.patience,
            shares=self.bandit.shares if is_search else {},
            hazards=self.hazards.for_a_worker(),
            shortest=self.suspects.shortest,
            audit_steps=max(min(2 * owed, steps // 2), 0) * is_search,
        )

    def _run(
        self, archive: Archive, batches: Iterator[Batch], *, is_persons: bool = False
    ) -> Iterator[tuple[Batch, int]]:
        """Yields each batch whose worker was lost, with the number of starts that it had begun."""
        faults: list[SetupFault] = []
        wanted = takewhile(lambda _: not faults, batches)
        for batch, answer in self.executor.ask_each(wanted):
            self._reserved -= batch.steps
            self.tree.update(batch.tree)  # It may have been pruned meanwhile.
            is_lost = isinstance(answer, WorkerLostError)
            result = BatchResult([], spent=max(answer.marks[SPENT], 1)) if is_lost else answer
            rollouts = _finished_before(answer) if is_lost else result.rollouts
            for rollout in rollouts:
                self.add(archive, rollout, is_persons=is_persons)
            self._count(result)
            if is_lost:
                self._note_loss(batch, answer)
                yield batch, len(rollouts) + 1
            faults.extend(filter(None, [result.fault_in_setup]))
            self.after_batch()
        if faults:
            raise SetupError(faults[0])

    def add(self, archive: Archive, rollout: Rollout, *, is_persons: bool = False) -> None:
        self.tree.update(rollout.branch)
        self._archives.add(archive)
        new = archive.add(rollout, is_persons=is_persons)
        self.coverage.add(rollout)
        if rollout.start.source:
            self.bandit.note(rollout.start.source, new)
        for suspect in rollout.suspects:
            self.suspects.add(suspect)
        if rollout.fatal:
            self.hazards.note(*rollout.fatal, ())

    def _count(self, result: BatchResult) -> None:
        self.steps += result.spent
        self._audited += result.audited
        self._own_steps += result.spent * bool(result.seconds)
        self.seconds += result.seconds
        self.seconds_in_game += result.seconds_in_game
        self._slowest = max(self._slowest, result.slowest_step)

    def _note_loss(self, batch: Batch, lost: WorkerLostError) -> None:
        if lost.phase is Phase.PLAYER:
            raise InputError(f"A rule {lost.how}.")
        starts = [at for at, record in enumerate(lost.records) if isinstance(record, Node)]
        if lost.phase is not Phase.GAME or not starts:
            raise WontStartError(f"The game {lost.how}, outside a step.\n{lost.log}".strip())
        node, changes = lost.records[starts[-1]], lost.records[starts[-1] + 1 :]
        route = self.tree.route_to(node)
        if changes:
            ends = [*(step for step, _ in changes[1:]), lost.marks[STEP]]
            held = (Hold(row, end - step) for (step, row), end in zip(changes, ends, strict=True))
            route = route.then(*held)
            pressed = (one[1] for one in lost.records[:-1] if type(one) is tuple)
            self.hazards.note(lost.marks[PLACE], changes[-1][1], [*pressed])
        else:  # On the way back, or in the reset.
            route = route.cut(0, lost.marks[STEP])
            self.hazards.places[lost.marks[PLACE]] += 1
        is_sure = lost.status is not None or math.isinf(batch.patience)
        self.suspects.add(suspect_of(lost, route, is_sure=is_sure))
        self.has_hung |= lost.status is None


def _finished_before(lost: WorkerLostError) -> list[Rollout]:
    return [record for record in lost.records if isinstance(record, Rollout)]
