"""Inside a worker: search one level, and let planners try it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from playmimic.agents.bots.moves.bot import MovePolicy
from playmimic.core.arrays import Floats
from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat, Phase
from playmimic.levels.inputs import Persona
from playmimic.levels.search.identity import Identity, backward_moves, identities
from playmimic.levels.search.measures import Difficulty, Solution, WrongMove
from playmimic.levels.search.planner import Planners, attempt, instinct_of
from playmimic.levels.search.simulator import Crash, Method, Simulator
from playmimic.levels.search.solve import Outcome, solve
from playmimic.runner.rollouts import PlayLevel, Rollouts

_DEALS = 8  # that are searched, where the seed matters
_JUDGES = Planners(range(64), patience=4000, spread=0)  # whose dead ends are counted
_SUSPECTED_MOVES, _MIN_SHARE, _STEPS_AFTER_A_MOVE = 3, 0.1, 4000
_PROBES, _LONG_PROBES, _NEARLY_ALWAYS = 8, 4, 0.9
_TIMES_AS_LONG, _STUCK_AFTER = 3, 100  # as the solution; and moves, where a bot does not say


@dataclass(frozen=True)
class Analysis:
    difficulty: Difficulty | None = None
    solution: Solution | None = None
    is_unwinnable: bool = False
    tells_wins: bool = False  # No match ended without saying whether it was won.
    states: int = 0
    wrong_move: WrongMove | None = None
    crash: tuple[int, Crash] | None = None  # with its seed
    plays: dict[str, Rollouts] = field(default_factory=dict)  # of the personas that planned


@dataclass(frozen=True, eq=False)
class _Deal:
    """A level with one seed, searched."""

    simulator: Simulator
    identities: tuple[Identity, Identity]
    outcome: Outcome

    @classmethod
    def of(cls, simulator: Simulator, steps: int) -> Self:
        known = identities(simulator)
        return cls(simulator, known, solve(simulator, known, steps))


@dataclass(frozen=True)
class AnalyseLevel:
    level: str
    personas: Mapping[str, Persona]
    seeds: range
    method: Method
    steps: int  # of the search
    explains: bool = True  # whether to look for the wrong move

    def __call__(self, game: Game, heartbeat: Heartbeat) -> Analysis:
        simulator = Simulator(game, heartbeat, self.level, self.seeds[0], self.method)
        simulator.ignored, has_chance = backward_moves(simulator), simulator.has_chance()
        seeds = self.seeds[: _DEALS if has_chance else 1]
        simulators = [replace(simulator, seed=seed) for seed in seeds]
        deals = [_Deal.of(each, self.steps // len(seeds)) for each in simulators if each.replay(())]
        crash = next(((each.seed, each.crash) for each in simulators if each.crash), None)
        if not deals:
            return Analysis(crash=crash)

        shown = next((deal for deal in deals if deal.outcome.solution is not None), deals[0])
        moves, measured = shown.outcome.solution, {deal: self._measure(deal) for deal in deals}
        has_chance = has_chance or (moves is not None and simulator.has_chance(moves))
        # With chance, what follows a move is luck as much as a mistake.
        explains = self.explains and not has_chance
        analysis = Analysis(
            Difficulty.mean([difficulty for difficulty, _ in measured.values()]),
            None if moves is None else Solution(seed=shown.simulator.seed, moves=moves),
            is_unwinnable=shown.outcome.is_exhaustive and not has_chance,
            tells_wins=not any(each.has_silent_ending for each in simulators),
            states=len(shown.outcome.graph),
            wrong_move=_wrong_move(shown, measured[shown][1]) if explains else None,
            crash=crash,
        )
        for name, persona in self.personas.items():
            if persona.player is None:
                analysis.plays[name] = plays = self._planned(persona, deals)
                plays.samples = len(deals) if has_chance else plays.samples
            elif persona.patience and not has_chance and (mixed := self._mixed(persona, shown)):
                analysis.plays[name] = mixed
        heartbeat.beat(Phase.SETTING_UP)
        return analysis

    def _measure(self, deal: _Deal) -> tuple[Difficulty, Floats]:
        """With the share of planners whose first mistake each move is."""
        deal.simulator.heartbeat.beat(Phase.SETTING_UP)
        outcome, graph = deal.outcome, deal.outcome.graph
        if outcome.solution is None:
            return Difficulty.of_unsolved(outcome), np.zeros((0, 0))
        # Bots' instincts stray in levels unlike their recordings, so their dead ends predict less.
        instinct = instinct_of(None, graph)
        plain = tried = attempt(graph, instinct, _JUDGES)
        if bots := [persona.bot for persona in self.personas.values() if persona.bot]:
            instinct = np.mean([instinct_of(MovePolicy(bot), graph) for bot in bots], axis=0)
            tried = attempt(graph, instinct, _JUDGES)
        return Difficulty.of(outcome, instinct, plain), tried.takers / len(_JUDGES.seeds)

    def _planned(self, persona: Persona, deals: list[_Deal]) -> Rollouts:
        plays = Rollouts(self.seeds)
        plays.won[:], plays.steps[:], plays.planned[:] = False, persona.patience, True
        policy = MovePolicy(persona.bot) if persona.bot else None
        for first, deal in enumerate(deals):
            if deal.outcome.solution is not None:
                deal.simulator.heartbeat.beat(Phase.SETTING_UP)
                graph, rows = deal.outcome.graph, slice(first, None, len(deals))
                planners = Planners(self.seeds[rows], persona.patience, limit=deal.simulator.limit)
                tried = attempt(graph, instinct_of(policy, graph), planners)
                plays.won[rows], plays.steps[rows], plays.scores[rows] = tried[:3]
        return plays

    def _mixed(self, persona: Persona, deal: _Deal) -> Rollouts | None:
        """A bot plays by instinct, and plans where that gets it stuck. None if that is no help."""
        game, heartbeat = deal.simulator.game, deal.simulator.heartbeat
        needed = len(deal.outcome.solution or ())
        task = probe(persona, self.level, self.seeds, self.method.limit, needed)
        plays = task(game, heartbeat)
        if not plays.timed_out.any():
            return None
        planned = self._planned(persona, [deal])
        # It may only be slow, or know a way that the search never met.
        unhurried = replace(task, seeds=self.seeds[:_LONG_PROBES], max_steps=self.method.limit)
        rate = planned.wins.mean()
        if rate < _NEARLY_ALWAYS and unhurried(game, heartbeat).wins.mean() > rate:
            return None
        if plays.timed_out.mean() >= 0.5:
            planned.feature_sums, planned.sampled_steps = plays.feature_sums, plays.sampled_steps
            return planned
        plays = replace(task, seeds=self.seeds)(game, heartbeat)
        for column in ("won", "steps", "scores", "ends", "planned"):
            getattr(plays, column)[plays.timed_out] = getattr(planned, column)[plays.timed_out]
        return plays


def _wrong_move(deal: _Deal, takers: Floats) -> WrongMove | None:
    """The search may just not have gone on after a move, so each gets one of its own."""
    simulator, graph = deal.simulator, deal.outcome.graph
    for edge in np.argsort(-takers, axis=None, kind="stable")[:_SUSPECTED_MOVES]:
        state, move = divmod(int(edge), takers.shape[1])
        if takers[state, move] < _MIN_SHARE:
            break
        way, position = graph.way_to(state)[1], graph.positions[state]
        if not (after := simulator.replay((*way, move))) or after.won:
            continue
        is_proved = after.is_last
        if not after.is_last:
            rest = solve(simulator, deal.identities, _STEPS_AFTER_A_MOVE, (*way, move))
            if rest.solution is not None:
                continue
            is_proved = rest.is_exhaustive
        return WrongMove(
            seed=simulator.seed,
            after=way,
            position=tuple(position) if np.isfinite(position).all() else None,
            move=move,
            better=graph.is_progress[state].argmax(),
            share=takers[state, move],
            is_proved=is_proved,
        )
    return None


def probe(persona: Persona, level: str, seeds: range, limit: int, needed: int = 0) -> PlayLevel:
    """A few plays by a bot's instinct. One that times out is stuck."""
    assert persona.player and persona.bot
    longest = max(_TIMES_AS_LONG * needed, persona.bot.plans_after or _STUCK_AFTER)
    return PlayLevel(persona.player, level, seeds[:_PROBES], min(longest, limit))
