"""`levels generate`: search for varied levels that players win as often as is wanted."""

import itertools
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path

import numpy as np

from playmimic.core.errors import InputError
from playmimic.core.files import lock_folder, make_folder, write_text
from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat
from playmimic.core.progress import progress
from playmimic.core.words import count, quoted
from playmimic.levels.assess import prepare_search
from playmimic.levels.calibration import needs_search
from playmimic.levels.hill_climb import Candidate, HillClimb
from playmimic.levels.inputs import (
    Persona,
    check_levels,
    choose_personas,
    default_max_steps,
    read_levels,
    split_collections,
)
from playmimic.levels.population import SEARCH_STEPS, Population
from playmimic.levels.rating import Rating
from playmimic.levels.report import read_rating
from playmimic.runner.executor import Pool
from playmimic.runner.rollouts import set_up
from playmimic.runner.worker import GameConfig

_SAMPLE_LEVELS = 6
_MAX_SIMILARITY = 0.85  # the share of two levels' tiles, but for the floor, that may be the same
_MAX_FAILURES_IN_A_ROW = 50
_TOLERANCE_OF_OTHERS, _RIVALS = 0.05, 3
_CAVEAT = (
    "These win rates are the personas'. With --rating they would be calibrated to real players."
)


def generate_levels(
    game: GameConfig,
    bots: Sequence[Path],
    out: Path,
    *,
    win_rate: float,
    wanted: int,
    like: Sequence[Path] = (),
    rating: Path | None = None,
    seed: int = 0,
    minutes: float = 10,
    workers: int | None = None,
) -> str:
    """Adds to the folder. Returns what was found, in words."""
    deadline, examples = time.monotonic() + 60 * minutes, read_levels(like)
    rated = read_rating(rating) if rating else None
    personas = choose_personas(bots, (), rated.patience if rated else None)
    if rating and rated:
        _check_calibration(rating, rated, personas)
    suffix = next((example.path.suffix for example in examples.values()), ".txt")
    with Pool(game, workers) as pool:
        examples = split_collections(pool, examples)
        if texts := [example.text for example in examples.values()]:
            check_levels(pool, examples, seed)
        if not (some := texts or pool.ask(partial(_new_levels, seed))):
            raise InputError(
                f"{game.name} has no random_level() method to start from. Give some of its levels "
                "with --like FILE."
            )
        population = _population(pool, personas, some, rated, seed)
        make_folder(out)
        with lock_folder(out, "search for levels"), progress("Searching") as advance:
            there = [path.read_text("utf-8", "replace") for path in out.glob(f"level-*{suffix}")]
            search = HillClimb(population, win_rate, texts, (seed, len(there)))
            paths = (out / f"level-{number:03d}{suffix}" for number in itertools.count(1))
            lines, others, last_success = [], there + texts, 0
            for tried, found in enumerate(
                _verified(_run_searches(pool, search, deadline)), start=1
            ):
                if found and not any(_are_alike(found.text, other) for other in others):
                    write_text(path := next(p for p in paths if not p.exists()), found.text)
                    lines.append(f"{path}  {_describe(found)}")
                    others, last_success = [*others, found.text], tried
                so_far = f"{len(lines)} of {count(wanted, 'level')}"
                advance(len(lines) / wanted, f"{so_far}, {tried} tried")
                if len(lines) == wanted or tried - last_success == _MAX_FAILURES_IN_A_ROW:
                    break
    if len(lines) == wanted:
        return "\n".join(
            [*lines, f"Wrote {count(wanted, 'level')} to {out}.", *[_CAVEAT] * (not rating)]
        )
    cause = "the time ran out" if time.monotonic() > deadline else "the search kept failing"
    raise InputError(
        f"Only {len(lines)} of {count(wanted, 'level')} with a win rate of {win_rate:.0%} were "
        f"found before {cause}. They are in {out}. Give more --minutes, another --win-rate or a "
        "bot whose play varies."
    )


def _check_calibration(path: Path, rating: Rating, personas: Mapping[str, Persona]) -> None:
    if not (rating.calibration and rating.calibration.terms):
        raise InputError(f"{path} has no calibration. Rate its levels again, with --results.")
    if sorted(rating.personas) != sorted(personas):
        raise InputError(
            f"{path} is calibrated for the personas {quoted(rating.personas)}, and not for "
            f"{quoted(personas)}. Give the same --bot as for that rating."
        )


def _population(
    pool: Pool,
    personas: Mapping[str, Persona],
    levels: Sequence[str],
    rating: Rating | None,
    seed: int,
) -> Population:
    for persona in personas.values():
        spec = pool.spec(persona.player)
    limit = spec.max_steps or default_max_steps(personas.values())
    calibration = rating.calibration if rating else None
    may_plan = any(persona.patience for persona in personas.values())
    steps = SEARCH_STEPS * bool(may_plan or (calibration and needs_search(calibration)))
    method = prepare_search(pool, personas, levels, steps=steps, seed=seed, limit=limit)
    return Population(personas, limit, method, calibration)


def _new_levels(seed: int, game: Game, heartbeat: Heartbeat) -> list[str]:
    """If the game can make any."""
    set_up(None, seed, game, heartbeat)
    make, rng = game.capabilities.random_level, np.random.default_rng(seed)
    return [str(make(rng)) for _ in range(_SAMPLE_LEVELS)] if make else []


def _run_searches(pool: Pool, search: HillClimb, deadline: float) -> Iterator[Candidate | None]:
    """With one seed after another, and in that order, so that the workers make no difference."""
    tasks = (replace(search, seed=(*search.seed, number)) for number in itertools.count())
    waiting, due = {}, 0
    for task, answer in pool.ask_each(tasks, deadline):
        waiting[task.seed[-1]] = answer if isinstance(answer, Candidate) else None
        while due in waiting:
            yield waiting.pop(due)
            due += 1


def _verified(searches: Iterable[Candidate | None]) -> Iterator[Candidate | None]:
    """A level that other players miss too far is held back, until it proves the best of a few."""
    rivals: list[Candidate] = []
    for found in searches:
        rivals += [found] if found else []
        best = min(rivals, key=lambda rival: rival.error_of_others or 0, default=None)
        if best and (len(rivals) == _RIVALS or (best.error_of_others or 0) <= _TOLERANCE_OF_OTHERS):
            rivals.clear()
            yield best
        else:
            yield None
    yield from sorted(rivals, key=lambda rival: rival.error_of_others or 0)  # The time is up.


def _describe(found: Candidate) -> str:
    if found.error_of_others is None:
        return f"{found.win_rate:.0%}"
    points = count(round(100 * found.error_of_others), "point")
    return f"{found.win_rate:.0%}; bots that the search never saw miss it by {points}"


def _are_alike(level: str, other: str) -> bool:
    if len(level) != len(other):
        return SequenceMatcher(None, level, other).ratio() > (1 + _MAX_SIMILARITY) / 2
    ((floor, _),) = Counter(level).most_common(1)
    is_same = [a == b for a, b in zip(level, other, strict=True) if {a, b} - {floor, "\n"}]
    return sum(is_same) >= _MAX_SIMILARITY * len(is_same)
