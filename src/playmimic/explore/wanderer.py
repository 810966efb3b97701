"""For a game that does not repeat: a player that seeks what is new, and what its match found."""

import random
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from playmimic.agents.players import PlayerFactory
from playmimic.core.game import HEIGHT, LEVEL, Act, Game, Player, Step, read_step
from playmimic.core.logs import errors_in
from playmimic.core.spec import Spec
from playmimic.explore.batch import Ending, Rollout, Start
from playmimic.explore.moves import Moves, Source
from playmimic.explore.routes import Actions, Hold, Route, RouteTree, Row
from playmimic.explore.situations import Grid, Tracker, picture_channel
from playmimic.explore.trail import Known, Trail
from playmimic.recordings.match import Match
from playmimic.runner.match import player_for
from playmimic.runner.monitors.log import LOG
from playmimic.runner.monitors.rules import BROKEN, MET

_SECONDS_OF_A_SOURCE, _SECONDS_TO_GET_BORED = 3, 0.4


@dataclass(frozen=True)
class Wanderer:
    """Follows a route toward a rare situation. From there it keeps to what leads to new spots."""

    grid: Grid
    route: Route
    shares: Mapping[Source, float]
    stretches: tuple[tuple[Hold, ...], ...] = ()  # of recorded input
    visits: tuple[tuple[int, int], ...] = ()  # of earlier matches, by place
    bot: PlayerFactory | None = None
    weights: tuple[float, ...] = ()  # of the buttons
    seed: int = 0  # of its own dice, since many matches may share the game's

    def __hash__(self) -> int:
        return self.seed

    def __call__(self, game: Game) -> Player:
        bot = self.bot and player_for(self.bot, game)
        return lambda seed: _WanderingAct(self, game, bot(self.seed) if bot else None)


class _WanderingAct:
    def __init__(self, plan: Wanderer, game: Game, bot: Act | None) -> None:
        self._plan, self._spec, self._bot = plan, (spec := game.spec), bot
        self._dice, self._actions = random.Random(plan.seed), Actions(spec)
        targets = game.capabilities.click_targets
        self._moves = Moves(spec, self._actions, self._dice, plan.weights, targets)
        self._tracker = Tracker(plan.grid, spec)
        self._visits, self._place, self._stale = dict(plan.visits), 0, 0
        self._seen: tuple[Any, dict[str, Any]] = None, {}
        self._rows = self._wander()

    def __call__(self, observation: Any, info: dict[str, Any]) -> Any:
        self._seen = observation, info
        step = read_step(self._spec, (observation, 0, False, False, info))
        self._tracker.update(step)
        self._stale += 1
        if (place := self._tracker.place) != self._place:
            visits = self._visits.get(place, 0)
            self._stale *= visits > self._visits.get(self._place, 0)
            self._visits[place], self._place = visits + 1, place
        row, actions = next(self._rows), self._actions
        is_masked = actions.controls.is_masked
        return actions.action(actions.legal(row, observation, self._dice) if is_masked else row)

    def _wander(self) -> Iterator[Row]:
        yield from self._plan.route.rows
        plan, rate, row = self._plan, self._spec.nominal_rate, None
        while True:
            (source,) = self._dice.choices([*plan.shares], [*plan.shares.values()])
            holds: Iterator[Hold] = self._moves.of(source, row)
            if source == "people":
                holds = iter(self._dice.choice(plan.stretches))
            elif source == "bot" and (bot := self._bot):
                holds = self._moves.of_bot(lambda: bot(*self._seen))
            steps = 0
            for row, length in holds:
                self._stale, is_random = 0, source not in ("people", "bot", "clicked")
                for _ in range(length * (3 if is_random and length > 1 else 1)):
                    yield row
                    steps += 1
                    # A hold lasts while it leads to places that are rarer, and else is cut short.
                    if is_random and self._stale > _SECONDS_TO_GET_BORED * rate:
                        break
                if steps >= _SECONDS_OF_A_SOURCE * rate:
                    break


def steps_of(match: Match, *, with_pictures: bool) -> Iterator[Step]:
    """As the game gave them, but for `info`."""
    track, signals = match.read_track(), match.read_signals()
    levels, heights = signals.texts(LEVEL), signals.numbers(HEIGHT)
    channel = picture_channel(match.spec) if with_pictures else None
    rows = range(len(track.rewards))
    frames = match.read_frames(channel.name, rows) if channel else iter(())
    events: dict[int, tuple[str, ...]] = {}
    for row, name in track.events:
        events[row] = (*events.get(row, ()), name)
    for row in rows:
        values = {name: table[row] for name, table in track.observations.items()}
        if channel and (frame := next(frames, None)) is not None:
            values[channel.name] = frame
        elif channel:
            return
        is_placed = track.positions is not None and np.isfinite(track.positions[row]).all()
        x, y = track.positions[row].tolist() if track.positions is not None else (0, 0)
        own = {LEVEL: levels.get(row), HEIGHT: heights.get(row)}
        yield Step(
            values,
            float(track.rewards[row]),
            (x, y) if is_placed else None,
            events.get(row, ()),
            signals={name: value for name, value in own.items() if value is not None},
        )


def rollout_of(match: Match, spec: Spec, grid: Grid, known: Known) -> Rollout:
    """A recorded match, as an archive takes it."""
    route, tree = Route.of(match, spec), RouteTree()
    tracker, trail = Tracker(grid, spec), Trail()
    for number, step in enumerate(steps_of(match, with_pictures=grid.basis == "picture")):
        trail.events.update(step.events)
        if tracker.update(step):
            trail.note(tracker, number, known, may_go_on=number < len(match) or not number)
    root = tree.add(route._replace(holds=()))
    ending: Ending | None = "won" if match.outcome.won else None
    end = tree.add(route, root)
    return Rollout(Start(root), route.seed, len(match), trail, end.segment, tree, ending, [])


def signs_in(match: Match) -> set[str]:
    """What a detector may want a match for, even if it went nowhere new."""
    signals, outcome = match.read_signals(), match.outcome
    errors = (error.message or "" for error in errors_in(signals.texts(LOG).items()))
    rules = (names for signal in (BROKEN, MET) for _, names in signals.spans(signal))
    told = [f"{outcome.ending} {outcome.won} {outcome.cause}", *errors, *rules]
    return {re.sub(r"\d+", "#", each) for each in told}
