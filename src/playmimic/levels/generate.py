"""`levels generate`: search for varied levels that a bot wins as often as is wanted."""

import itertools
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import numpy as np

from playmimic.agents.players import UnsavedBot
from playmimic.core.errors import InputError
from playmimic.core.files import lock_folder, make_folder, write_text
from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat
from playmimic.core.progress import progress
from playmimic.core.words import count
from playmimic.levels.inputs import Persona, check_levels, default_max_steps, read_levels
from playmimic.levels.rating import out_of_distribution
from playmimic.runner.executor import Pool
from playmimic.runner.rollouts import PlayLevel, reset_level, set_up
from playmimic.runner.worker import GameConfig

_TOLERANCE = 0.03  # in win rate
_NEAR = 0.1  # the error from which the bots of the folds are asked too
_STARTS, _MUTATIONS = 12, 150
_PLAYS_TO_SCREEN, _PLAYS_TO_CONFIRM = (160, 40), (1600, 300)  # in batches, and one by one
_MAX_SIMILARITY = 0.85  # the share of two levels' tiles, but for the floor, that may be the same
_MAX_FAILURES_IN_A_ROW = 25
_CAVEAT = "These win rates are the bot's. Those of players can be far from them, so try each level."


def generate_levels(
    game: GameConfig,
    persona: Persona,
    out: Path,
    *,
    win_rate: float,
    wanted: int,
    like: Sequence[Path] = (),
    seed: int = 0,
    minutes: float = 10,
    workers: int | None = None,
) -> str:
    """Adds to the folder. Returns what was found, in words."""
    deadline, examples = time.monotonic() + 60 * minutes, read_levels(like)
    suffix = next((example.path.suffix for example in examples.values()), ".txt")
    with Pool(game, workers) as pool:
        limit = pool.spec(persona.player).max_steps or default_max_steps([persona])
        if examples:
            check_levels(pool, examples, seed)
        elif not pool.ask(_makes_levels):
            raise InputError(
                f"{game.name} has no random_level() method to start from. Give some of its levels "
                "with --like FILE."
            )
        make_folder(out)
        with lock_folder(out, "search for levels"), progress("Searching") as advance:
            there = [path.read_text("utf-8", "replace") for path in out.glob(f"level-*{suffix}")]
            texts = [example.text for example in examples.values()]
            search = _HillClimb(persona, win_rate, limit, texts, (seed, len(there)))
            paths = (out / f"level-{number:03d}{suffix}" for number in itertools.count(1))
            lines, others, last_success = [], there + texts, 0
            for tried, found in enumerate(_run_searches(pool, search, deadline), start=1):
                if found and not any(_are_alike(found.text, other) for other in others):
                    write_text(path := next(p for p in paths if not p.exists()), found.text)
                    lines.append(f"{path}  {found.win_rate:.0%}")
                    others, last_success = [*others, found.text], tried
                so_far = f"{len(lines)} of {count(wanted, 'level')}"
                advance(len(lines) / wanted, f"{so_far}, {tried} tried")
                if len(lines) == wanted or tried - last_success == _MAX_FAILURES_IN_A_ROW:
                    break
    if len(lines) == wanted:
        return "\n".join([*lines, f"Wrote {count(wanted, 'level')} to {out}.", _CAVEAT])
    cause = "the time ran out" if time.monotonic() > deadline else "the search kept failing"
    raise InputError(
        f"Only {len(lines)} of {count(wanted, 'level')} with a win rate of {win_rate:.0%} were "
        f"found before {cause}. They are in {out}. Give more --minutes, another --win-rate or a "
        "bot whose play varies."
    )


def _makes_levels(game: Game, heartbeat: Heartbeat) -> bool:
    return game.capabilities.random_level is not None


class _Scored(NamedTuple):
    text: str
    win_rate: float
    error: float  # infinite for a level that the game refuses


@dataclass(frozen=True)
class _HillClimb:
    """Inside a worker: from the best of a few new levels, one small change at a time."""

    persona: Persona
    win_rate: float
    max_steps: int
    examples: list[str]  # to start from, in place of the game's own
    seed: tuple[int, ...]

    def __call__(self, game: Game, heartbeat: Heartbeat) -> _Scored | None:
        set_up(next(iter(self.examples), None), self.seed[0], game, heartbeat)
        rng, hooks = np.random.default_rng(self.seed), game.capabilities
        mutate = hooks.vary_level or _swap_tiles

        def start() -> str:
            if hooks.random_level and not self.examples:
                return str(hooks.random_level(rng))
            text = self.examples[rng.integers(len(self.examples))]
            for _ in range(rng.integers(4, 12)):
                text = str(mutate(text, rng))
            return text

        def score(text: str, plays: tuple[int, int], to_beat: float) -> _Scored:
            first = int(rng.integers(2**40))
            seeds = range(first, first + plays[hooks.start_matches is None])
            return self._score(text, seeds, to_beat, game, heartbeat)

        def better(best: _Scored, text: str) -> _Scored:
            other = score(text, _PLAYS_TO_SCREEN, best.error)
            return other if other.error <= best.error and other.error < np.inf else best

        best = _Scored("", 0, np.inf)
        for _ in range(_STARTS):
            best = better(best, start())
        for _ in range(_MUTATIONS if best.text else 0):
            if best.error <= _TOLERANCE:
                # The best of many tries owes something to chance, which fresh seeds take away.
                best = score(best.text, _PLAYS_TO_CONFIRM, np.inf)
                if best.error <= _TOLERANCE:
                    return best
            best = better(best, str(mutate(best.text, rng)))
        return None

    def _score(
        self, text: str, seeds: range, to_beat: float, game: Game, heartbeat: Heartbeat
    ) -> _Scored:
        try:
            reset_level(text, seeds[0], game, heartbeat)
        except InputError:
            return _Scored(text, 0, np.inf)
        task, bot = PlayLevel(self.persona.player, text, seeds, self.max_steps), self.persona.bot
        plays = task(game, heartbeat)
        rate = float(plays.wins.mean())
        if plays.crashes or out_of_distribution(plays, bot):
            return _Scored(text, rate, 2)
        error = abs(rate - self.win_rate) if rate else 1  # Nothing shows that it can be won.
        if error <= min(to_beat, _NEAR) and bot and bot.fold_styles:
            # A search exploits a bot's flaws, so bots fitted to parts of its recordings must agree.
            folds = (UnsavedBot(bot.model_copy(update={"styles": own})) for own in bot.fold_styles)
            rates = [replace(task, player=fold)(game, heartbeat).wins.mean() for fold in folds]
            error = min(max(error, np.abs(np.array(rates) - rate).mean() / 2), _NEAR)
        return _Scored(text, rate, error)


def _run_searches(pool: Pool, search: _HillClimb, deadline: float) -> Iterator[_Scored | None]:
    """With one seed after another, and in that order, so that the workers make no difference."""
    tasks = (replace(search, seed=(*search.seed, number)) for number in itertools.count())
    waiting, due = {}, 0
    for task, answer in pool.ask_each(tasks, deadline):
        waiting[task.seed[-1]] = answer if isinstance(answer, _Scored) else None
        while due in waiting:
            yield waiting.pop(due)
            due += 1


def _swap_tiles(level: str, rng: np.random.Generator) -> str:
    """For a level typed as a grid. Its outer ring stays, since that is often a wall."""
    rows = [list(row) for row in level.split("\n")]
    width = max(map(len, rows), key=[len(row) for row in rows if row].count)
    grid = [row for row in rows if len(row) == width][1:-1]
    if cells := [(row, x) for row in grid for x in range(1, width - 1)]:
        row, x = cells[rng.integers(len(cells))]
        if others := [(other, at) for other, at in cells if other[at] != row[x]]:
            other, at = others[rng.integers(len(others))]
            row[x], other[at] = other[at], row[x]
    return "\n".join(map("".join, rows))


def _are_alike(level: str, other: str) -> bool:
    if len(level) != len(other):
        return SequenceMatcher(None, level, other).ratio() > (1 + _MAX_SIMILARITY) / 2
    ((floor, _),) = Counter(level).most_common(1)
    is_same = [a == b for a, b in zip(level, other, strict=True) if {a, b} - {floor, "\n"}]
    return sum(is_same) >= _MAX_SIMILARITY * len(is_same)
