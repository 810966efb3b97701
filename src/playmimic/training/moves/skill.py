"""Making a `choice` bot as good as its players, by tuning its temperature on their matches.

What a model cannot explain of a person's moves it takes for noise. In a game that punishes every
random move, the bot that samples from that model is then much worse than the person.
"""

import math
import time
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy.optimize import isotonic_regression

from playmimic.agents.bots.moves.manifest import MoveManifest, Skill, SkillMeasure
from playmimic.agents.players import UnsavedBot
from playmimic.compare.estimates import CONFIDENCE
from playmimic.core.arrays import Floats
from playmimic.core.progress import progress, remark
from playmimic.recordings.match import Match
from playmimic.runner.executor import Pool
from playmimic.runner.rollouts import PlayLevel
from playmimic.runner.worker import WorkerLostError

_COLDEST, _WARMEST = 0.1, 3.0
_ROUNDS = 7  # one as it learned, five bisections, and one at the temperature that was found
_PLAYS, _RESAMPLES = 240, 2000
_MAX_LENGTH = 5  # times the longest recording; a bot that lasts longer is surely better
_RESULTS = {"score": "scores", "wins": "wins", "moves": "steps"}  # each measure, in `Rollouts`


def match_skill(
    pool: Pool, bot: MoveManifest, matches: Sequence[Match], deadline: float, *, tune: bool
) -> MoveManifest:
    """The temperature changes only with `tune`, and if the bot is clearly better or worse."""
    matches = [match for match in matches if len(match)]
    measure, theirs = _recorded_results(matches)
    results: dict[float, Floats] = {}  # by temperature, in the order of trying
    problems: dict[type, str] = {}  # the first of each kind

    def play(temperature: float, until: float) -> Iterator[float]:
        tasks = _tasks(UnsavedBot(bot.model_copy(update={"temperature": temperature})), matches)
        # A match that has begun is played out, or the long ones would be missing from the mean.
        begun = (task for n, task in enumerate(tasks) if n == 0 or time.monotonic() < until)
        for _, answer in pool.ask_each(begun, deadline):
            if isinstance(answer, WorkerLostError):
                problems.setdefault(type(answer), f"{answer.how} while the bot played it")
            elif answer.crashes:
                problems.setdefault(type(answer), f"crashed: {min(answer.crashes.values())}")
            else:
                yield float(getattr(answer, _RESULTS[measure])[0])

    with progress("Playing, to match the players' skill") as advance:
        for done, tried in enumerate(_temperatures(bot.temperature, results, theirs, measure)):
            advance(done / _ROUNDS)
            now = time.monotonic()
            if played := list(play(tried, now + (deadline - now) / (_ROUNDS - done))):
                results[tried] = np.array(played)
            if not (played and tune):
                break
    for problem in problems.values():
        remark(f"The game {problem.rstrip('.')}. Such matches were left out.")
    if not results:
        remark("No match was played out, so the bot's skill was not compared with its players'.")
        return bot
    temperature = bot.temperature
    if len(results) > 1:
        found = temperature_for(theirs.mean(), results, rises=_rises(results, measure))
        temperature = min(results, key=lambda tried: abs(math.log(tried / found)))
    ours = results[temperature]
    skill = Skill(
        measure=measure,
        matches=len(ours),
        of_bot=ours.mean(),
        of_players=theirs.mean(),
        differs=means_differ(ours, theirs),
    )
    quality = bot.quality.model_copy(update={"skill": skill})
    return bot.model_copy(update={"temperature": temperature, "quality": quality})


def means_differ(ours: Floats, theirs: Floats) -> bool:
    """A bootstrap test. Only ours are resampled, since two or three recordings show no spread."""
    rng = np.random.default_rng(0)
    means = [rng.choice(ours, (_RESAMPLES, len(side))).mean(axis=1) for side in (theirs, ours)]
    low, high = np.quantile(means[0] - means[1], [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    # Plays that all ended alike leave room for one that does not: the rule of three.
    slack = 3 * np.ptp([*ours, *theirs]) / len(ours) if low == high else 0
    return not low - slack <= theirs.mean() - ours.mean() <= high + slack


def temperature_for(wanted: float, results: Mapping[float, Floats], *, rises: bool) -> float:
    """Read off a monotonic curve through the mean results at each temperature."""
    temperatures = sorted(results)
    means, plays = np.array([(results[t].mean(), len(results[t])) for t in temperatures]).T
    curve = isotonic_regression(means, weights=plays, increasing=rises).x
    if min(curve.min(), wanted) > 0:  # Where one slip ends a match, scores grow by factors.
        curve, wanted = np.log(curve), np.log(wanted)
    # A flat stretch of the curve stands at its middle.
    heights, stretch = np.unique(curve, return_inverse=True)
    middles = np.bincount(stretch, np.log(temperatures)) / np.bincount(stretch)
    return float(np.exp(np.interp(wanted, heights, middles)))


def _recorded_results(matches: Sequence[Match]) -> tuple[SkillMeasure, Floats]:
    scores = np.array([np.nansum(match.read_track().rewards) for match in matches])
    wins = np.array([bool(match.outcome.won) for match in matches], float)
    if scores.any():
        return "score", scores
    return ("wins", wins) if wins.any() else ("moves", np.array([*map(len, matches)], float))


def _temperatures(
    first: float, results: Mapping[float, Floats], theirs: Floats, measure: SkillMeasure
) -> Iterator[float]:
    """Those to try. Each must be in `results` before the next is asked for."""
    yield first
    if not means_differ(results[first], theirs):
        return
    if measure == "moves":
        yield math.sqrt(_COLDEST * first)  # This shows whether skill lengthens a match.
    for _ in range(_ROUNDS - 1 - len(results)):
        rises = _rises(results, measure)
        too_cold = [t for t, ours in results.items() if (ours.mean() < theirs.mean()) == rises]
        high = min(results.keys() - too_cold, default=_WARMEST)
        yield math.sqrt(high * max((t for t in too_cold if t < high), default=_COLDEST))
    found = temperature_for(theirs.mean(), results, rises=_rises(results, measure))
    if not any(math.isclose(found, tried) for tried in results):
        yield found


def _rises(results: Mapping[float, Floats], measure: SkillMeasure) -> bool:
    """With the temperature. A careless player wins less, but may take more moves or fewer."""
    return measure == "moves" and bool(results[max(results)].mean() > results[min(results)].mean())


def _tasks(player: UnsavedBot, matches: Sequence[Match]) -> Iterator[PlayLevel]:
    """The recordings' own levels and seeds first, then their levels with new seeds."""
    lengths = [len(match) for match in matches]
    # An imported table does not say that its matches were cut, but their lengths show it.
    were_cut = lengths.count(longest := max(lengths)) > 1 + len(matches) / 10
    if not (were_cut or any(match.outcome.out_of_time for match in matches)):
        longest *= _MAX_LENGTH
    order = np.random.default_rng(0).permutation(len(matches))
    for number, index in enumerate(np.tile(order, math.ceil(_PLAYS / len(matches)))):
        match = matches[index]
        seed = match.seed if number < len(matches) and match.seed is not None else 10**6 + number
        # Where a player stopped early, so does the bot.
        limit = longest if match.outcome.ending == "finished" else len(match)
        yield PlayLevel(player, match.header.level, range(seed, seed + 1), limit)
