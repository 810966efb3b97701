"""Making a `choice` bot as good as its players, by playing the matches that they played.

What a model cannot explain of a person's moves it takes for noise. In a game that punishes every
random move, the bot that draws from that model is then much worse than the person.
"""

import math
import time
from collections.abc import Sequence

import numpy as np

from playmimic.agents.bots.moves.manifest import MoveManifest, Skill, SkillMeasure
from playmimic.agents.players import UnsavedBot
from playmimic.core.arrays import Floats
from playmimic.core.progress import progress, remark
from playmimic.recordings.match import Match
from playmimic.runner.executor import Pool
from playmimic.runner.play_results import Plays
from playmimic.runner.plays import PlayLevel
from playmimic.runner.worker import WorkerLostError
from playmimic.training.moves.temperature import clearly_differ, temperature_for

_COLDEST, _WARMEST = 0.1, 3.0
_HALVINGS = 5
_ROUNDS = _HALVINGS + 2  # with one as it learned, and one at the temperature that was found
_PLAYS = 240
_LONGEST = 5  # times the longest recording; a bot that lasts longer is surely better


def match_skill(
    pool: Pool, bot: MoveManifest, matches: Sequence[Match], deadline: float, *, is_free: bool
) -> MoveManifest:
    """The temperature changes only if it `is_free`, and the bot is clearly better or worse."""
    matches = [match for match in matches if len(match)]
    measure, theirs = _results_of(matches)
    trials = _Trials(pool, bot, matches, measure, deadline)
    temperature = bot.temperature
    with progress("Playing, to match the players' skill") as advance:
        if trials.play(temperature) and is_free:
            while len(trials.results) < _ROUNDS:
                advance(len(trials.results) / _ROUNDS)
                other = _next_temperature(trials.results, theirs, measure)
                if other is None or not trials.play(other):
                    break
            if len(trials.results) > 1:
                temperature = trials.best_for(theirs.mean())
    for trouble in trials.troubles.values():
        remark(trouble)
    if (ours := trials.results.get(temperature)) is None:
        remark("No match was played out, so the bot's skill was not compared with its players'.")
        return bot
    skill = Skill(
        measure=measure,
        matches=len(ours),
        of_bot=ours.mean(),
        of_players=theirs.mean(),
        differs=clearly_differ(ours, theirs),
    )
    quality = bot.quality.model_copy(update={"skill": skill})
    return bot.model_copy(update={"temperature": temperature, "quality": quality})


def _results_of(matches: Sequence[Match]) -> tuple[SkillMeasure, Floats]:
    scores = np.array([np.nansum(match.read_track().rewards) for match in matches])
    wins = np.array([bool(match.outcome.won) for match in matches], float)
    if scores.any():
        return "score", scores
    return ("wins", wins) if wins.any() else ("moves", np.array([*map(len, matches)], float))


def _next_temperature(
    results: dict[float, Floats], theirs: Floats, measure: SkillMeasure
) -> float | None:
    """By halving the range, and at the end by reading all the tries together."""
    (first, at_first), *later = results.items()
    if not later and not clearly_differ(at_first, theirs):
        return None
    if not later and measure == "moves":
        return math.sqrt(_COLDEST * first)  # This shows whether skill lengthens a match.
    rises = _rises(results, measure)
    if len(later) == _HALVINGS:
        found = temperature_for(theirs.mean(), results, rises=rises)
        return None if any(math.isclose(found, tried) for tried in results) else found
    too_cold = [tried for tried, ours in results.items() if (ours.mean() < theirs.mean()) == rises]
    high = min(results.keys() - too_cold, default=_WARMEST)
    return math.sqrt(high * max((each for each in too_cold if each < high), default=_COLDEST))


def _rises(results: dict[float, Floats], measure: SkillMeasure) -> bool:
    """With the temperature. A careless player wins less, but may take more moves or fewer."""
    return measure == "moves" and bool(results[max(results)].mean() > results[min(results)].mean())


class _Trials:
    def __init__(
        self,
        pool: Pool,
        bot: MoveManifest,
        matches: Sequence[Match],
        measure: SkillMeasure,
        deadline: float,
    ) -> None:
        self._pool, self._bot, self._measure, self._deadline = pool, bot, measure, deadline
        self._matches = [matches[at] for at in np.random.default_rng(0).permutation(len(matches))]
        self.results: dict[float, Floats] = {}  # by temperature, in the order of trying
        self.troubles: dict[str, str] = {}

    def play(self, temperature: float) -> bool:
        """Whether any match was played out."""
        now = time.monotonic()
        until = now + (self._deadline - now) / (_ROUNDS - len(self.results))
        tasks = self._tasks(temperature)
        # A match that has begun is played out, or the long ones would be missing from the mean.
        begun = (task for task in tasks if task is tasks[0] or time.monotonic() < until)
        results = []
        for _, answer in self._pool.ask_each(begun, self._deadline):
            if isinstance(answer, WorkerLostError):
                self._leave_out("lost", f"The game {answer.how} while the bot played it.")
            elif answer.crashes:
                self._leave_out("crash", f"The game crashed: {min(answer.crashes.values())}")
            else:
                results.append(self._result(answer))
        if results:
            self.results[temperature] = np.array(results)
        return bool(results)

    def best_for(self, wanted: float) -> float:
        found = temperature_for(wanted, self.results, rises=_rises(self.results, self._measure))
        return min(self.results, key=lambda tried: abs(math.log(tried / found)))

    def _leave_out(self, kind: str, why: str) -> None:
        self.troubles.setdefault(kind, f"{why.rstrip('.')}. Such matches were left out.")

    def _result(self, play: Plays) -> float:
        each = {"score": play.scores, "wins": play.wins, "moves": play.steps}
        return float(each[self._measure][0])

    def _tasks(self, temperature: float) -> list[PlayLevel]:
        """The recordings' own levels and seeds first, then their levels with new seeds."""
        matches = self._matches
        player = UnsavedBot(self._bot.model_copy(update={"temperature": temperature}))
        longest, tasks = max(map(len, matches)), []
        # An imported table does not say that its matches were cut, but their lengths show it.
        at_longest = sum(len(match) == longest for match in matches)
        has_limit = at_longest > 1 + len(matches) / 10 or any(
            match.outcome.out_of_time for match in matches
        )
        for number in range(math.ceil(_PLAYS / len(matches)) * len(matches)):
            match = matches[number % len(matches)]
            own_seed = match.seed if number < len(matches) else None
            seed = 10**6 + number if own_seed is None else own_seed
            limit = longest if has_limit else _LONGEST * longest
            if match.outcome.ending != "finished":
                limit = len(match)  # The bot is stopped where its player was.
            tasks.append(PlayLevel(player, match.header.level, range(seed, seed + 1), limit))
        return tasks
