"""Inside a worker: search one level, and let planners try it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from playmimic.agents.bots.moves.bot import MovePolicy
from playmimic.agents.bots.moves.manifest import MoveManifest
from playmimic.core.arrays import Floats, Ints
from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat, Phase
from playmimic.levels.inputs import Persona
from playmimic.levels.search.best_first import Outcome, solve
from playmimic.levels.search.identity import Identity, backward_moves, identities
from playmimic.levels.search.measures import Difficulty, Solution, WrongMove
from playmimic.levels.search.planner import attempt, instinct_of
from playmimic.levels.search.simulator import Crash, Method, Simulator
from playmimic.runner.rollouts import PlayLevel, Rollouts

_DEALS = 4  # that are searched, where the seed matters
_CHANCE_WALKS, _CHANCE_STEPS = 6, 40
_JUDGES, _PATIENCE_OF_JUDGES = range(64), 4000  # the planners whose dead ends are counted
_SUSPECTED_MOVES, _MIN_SHARE, _SHARE_OF_STEPS = 3, 0.05, 0.04
_PROBES = 8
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


@dataclass(frozen=True)
class _Deal:
    """A level with one seed, searched."""

    simulator: Simulator
    identities: tuple[Identity, Identity]
    outcome: Outcome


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
        has_chance = simulator.has_chance(_CHANCE_WALKS, _CHANCE_STEPS)
        simulator.ignored = backward_moves(simulator)
        simulators = [
            replace(simulator, seed=seed) for seed in self.seeds[: _DEALS if has_chance else 1]
        ]
        deals = []
        for each in simulators:
            if each.replay(()):
                known = identities(each)
                deals.append(_Deal(each, known, solve(each, known, self.steps // len(simulators))))
        crash = next(((each.seed, each.crash) for each in simulators if each.crash), None)
        if not deals:
            return Analysis(crash=crash)

        shown = next((deal for deal in deals if deal.outcome.solution is not None), deals[0])
        measured = {id(deal): self._measure(deal) for deal in deals}
        moves, takers = shown.outcome.solution, measured[id(shown)][1]
        analysis = Analysis(
            Difficulty.mean([difficulty for difficulty, _ in measured.values()]),
            None if moves is None else Solution(seed=shown.simulator.seed, moves=moves),
            is_unwinnable=shown.outcome.is_exhaustive and not has_chance,
            tells_wins=not any(each.has_silent_ending for each in simulators),
            states=len(shown.outcome.graph),
            # With chance, what follows a move is luck as much as a mistake.
            wrong_move=self._wrong_move(shown, takers)
            if self.explains and not has_chance
            else None,
            crash=crash,
        )
        for name, persona in self.personas.items():
            if persona.player is None:
                analysis.plays[name] = self._planned(persona, deals)
            elif persona.patience and not has_chance and (plays := self._mixed(persona, shown)):
                analysis.plays[name] = plays
        heartbeat.beat(Phase.SETTING_UP)
        return analysis

    def _measure(self, deal: _Deal) -> tuple[Difficulty, Floats]:
        """With the share of planners whose first mistake each move is."""
        deal.simulator.heartbeat.beat(Phase.SETTING_UP)
        graph, bots = deal.outcome.graph, [each.bot for each in self.personas.values()]
        if deal.outcome.solution is None:
            return Difficulty.of(deal.outcome, ()), np.zeros((0, 0))
        instincts = [instinct_of(MovePolicy(bot), graph) for bot in bots if bot]
        instincts = instincts or [instinct_of(None, graph)]
        plans = [
            (own, attempt(graph, own, _JUDGES, _PATIENCE_OF_JUDGES, varies=False))
            for own in instincts
        ]
        takers = np.mean([tried.takers for _, tried in plans], axis=0) / len(_JUDGES)
        return Difficulty.of(deal.outcome, plans), takers

    def _wrong_move(self, deal: _Deal, takers: Floats) -> WrongMove | None:
        """The search may just not have gone on after a move, so each gets one of its own."""
        graph, seed = deal.outcome.graph, deal.simulator.seed
        steps = min(round(_SHARE_OF_STEPS * self.steps), deal.outcome.effort * 2 + 1000)
        for edge in np.argsort(-takers, axis=None, kind="stable")[:_SUSPECTED_MOVES]:
            state, move = divmod(int(edge), takers.shape[1])
            if takers[state, move] < _MIN_SHARE:
                break
            way = graph.way_to(state)[1]
            if not (after := deal.simulator.replay((*way, move))) or after.won:
                continue
            rest = (
                None
                if after.is_last
                else solve(deal.simulator, deal.identities, steps, (*way, move))
            )
            if rest is None or rest.solution is None:
                position = graph.positions[state]
                return WrongMove(
                    seed=seed,
                    after=way,
                    position=tuple(position) if np.isfinite(position).all() else None,
                    move=move,
                    better=graph.is_progress[state].argmax(),
                    share=takers[state, move],
                    is_proved=rest is None or rest.is_exhaustive,
                )
        return None

    def _planned(self, persona: Persona, deals: list[_Deal]) -> Rollouts:
        plays = Rollouts(self.seeds)
        plays.won[:], plays.steps[:], plays.planned[:] = False, persona.patience, True
        for first, deal in enumerate(deals):
            if deal.outcome.solution is not None:
                deal.simulator.heartbeat.beat(Phase.SETTING_UP)
                graph, rows = deal.outcome.graph, slice(first, None, len(deals))
                tried = attempt(
                    graph,
                    instinct_of(_policy(persona.bot), graph),
                    self.seeds[rows],
                    persona.patience,
                )
                plays.won[rows], plays.steps[rows] = tried.won & ~tried.died, tried.steps
                plays.scores[rows] = tried.scores
        return plays

    def _mixed(self, persona: Persona, deal: _Deal) -> Rollouts | None:
        """A bot plays by instinct, and plans where that gets it stuck. None if it never does."""
        game, heartbeat = deal.simulator.game, deal.simulator.heartbeat
        task = probe(
            persona, self.level, self.seeds, self.method.limit, len(deal.outcome.solution or ())
        )
        plays = task(game, heartbeat)
        if not plays.timed_out.any():
            return None
        planned = self._planned(persona, [deal])
        if plays.timed_out.mean() >= 0.5:
            planned.feature_sums, planned.sampled_steps = plays.feature_sums, plays.sampled_steps
            return planned
        plays = replace(task, seeds=self.seeds)(game, heartbeat)
        rows: Ints = np.flatnonzero(plays.timed_out)
        for column in ("won", "steps", "scores", "ends", "planned"):
            getattr(plays, column)[rows] = getattr(planned, column)[rows]
        return plays


def probe(persona: Persona, level: str, seeds: range, limit: int, needed: int = 0) -> PlayLevel:
    """A few plays by a bot's instinct. One that times out is stuck."""
    assert persona.player and persona.bot
    longest = max(_TIMES_AS_LONG * needed, persona.bot.plans_after or _STUCK_AFTER)
    return PlayLevel(persona.player, level, seeds[:_PROBES], min(longest, limit))


def _policy(bot: MoveManifest | None) -> MovePolicy | None:
    return MovePolicy(bot) if bot else None
