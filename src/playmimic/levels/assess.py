"""From the plays of a level, and its search, to its rating."""

from collections.abc import Mapping, Sequence
from functools import partial

from playmimic.core.errors import InputError
from playmimic.core.privacy import scrub
from playmimic.core.progress import remark
from playmimic.core.words import count
from playmimic.levels.inputs import Persona
from playmimic.levels.player_results import PlayerResult
from playmimic.levels.rating import RatedLevel, rate_level
from playmimic.levels.search.analysis import Analysis
from playmimic.levels.search.simulator import Method, Subgoal, has_moves, survey_levels
from playmimic.levels.search.subgoal import find_subgoal
from playmimic.runner.executor import Executor
from playmimic.runner.rollouts import Rollouts


def prepare_search(
    executor: Executor,
    personas: Mapping[str, Persona],
    levels: Sequence[str],
    *,
    steps: int,
    seed: int,
    limit: int,
) -> Method | None:
    """None where the levels will not be searched, which is an error if nobody else can play."""
    spec = executor.spec()
    method, obstacle = None, "--search-steps is 0"
    if steps and not has_moves(spec):
        obstacle = 'the game needs one Discrete action, and metadata["turn_based"]'
    elif steps and not (method := survey_levels(executor, levels, seed, limit)):
        obstacle = "the same seed and moves do not give the same match"
        remark(f"The levels are not searched, since {obstacle}.")
    if not method and any(persona.player is None for persona in personas.values()):
        raise InputError(
            f"Say who plays: --bot BOT, or --player NAME. No planner can, since {obstacle}."
        )
    if not method:
        return None
    ((_, subgoal),) = executor.ask_each([partial(find_subgoal, levels, seed, method)])
    return method._replace(subgoal=subgoal if isinstance(subgoal, Subgoal) else None)


def note_results(levels: Sequence[RatedLevel], real: Mapping[str, PlayerResult]) -> None:
    """A real player's win outweighs a search that found none."""
    for level in levels:
        level.real_win_rate = real[level.name].win_rate if level.name in real else None
        if level.real_win_rate and level.is_unwinnable:
            remark(
                f"The search finds no way to win {level.name}, which players did. Has it changed?"
            )
            level.winnable, level.is_unwinnable = False, False
        elif level.real_win_rate and level.winnable is None:
            level.winnable = True


def assess(
    name: str,
    personas: Mapping[str, Persona],
    plays: Mapping[str, Rollouts],
    analysis: Analysis,
    *,
    has_wins: bool = True,
    stopped_at: int | None = None,
) -> RatedLevel:
    bots = {who: persona.bot for who, persona in personas.items()}
    level = rate_level(name, {who: plays[who] for who in personas}, bots, has_wins, stopped_at)
    level.difficulty, level.states = analysis.difficulty, analysis.states
    level.solution, level.wrong_move = analysis.solution, analysis.wrong_move
    if analysis.solution:
        level.winnable = True
    elif analysis.is_unwinnable and has_wins and not level.winnable:
        level.winnable, level.is_unwinnable = False, True
    if level.planned == level.plays and not analysis.solution:
        # No planner has played, so this is no measurement.
        for stats in level, *level.personas:
            stats.score = stats.score_interval = stats.steps = stats.steps_interval = None
            if has_wins:
                stats.win_rate_interval = 0, 0 if level.is_unwinnable else 1
    if analysis.crash and not level.problem:
        seed, (moves, cause) = analysis.crash
        after = f"{count(len(moves), 'move')} ({' '.join(map(str, moves))})"
        level.problem = scrub(
            f"The game crashed in the search, with seed {seed}, after {after}: {cause}"
        )
    return level
