"""`levels generate`: search for varied levels that a bot wins as often as is wanted."""

import time
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import count as numbers
from pathlib import Path

from playmimic.agents.players import PlayerFactory, UnsavedBot
from playmimic.core.errors import InputError
from playmimic.core.files import lock_folder, make_folder, write_text
from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat
from playmimic.core.progress import progress
from playmimic.core.words import count
from playmimic.levels.level_files import Persona, patience, read_levels, try_levels
from playmimic.levels.level_search import Found, SearchLevel
from playmimic.runner.executor import Pool
from playmimic.runner.worker import GameConfig

_MOST_ALIKE = 0.85  # the share of two levels' tiles, but for the floor, that may be the same
_MOST_FAILURES_IN_A_ROW = 25
_CAVEAT = "These win rates are the bot's. Those of players can be far from them, so try each level."


def generate(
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
    deadline = time.monotonic() + 60 * minutes
    examples = read_levels(like)
    suffix = next((example.path.suffix for example in examples.values()), ".txt")
    with Pool(game, workers) as pool:
        limit = pool.spec(persona.player).max_steps or patience([persona])
        if examples:
            try_levels(pool, examples, seed)
        elif not pool.ask(_makes_levels):
            raise InputError(
                f"{game.name} has no random_level() method to start from. Give some of its levels "
                "with --like FILE."
            )
        make_folder(out)
        with lock_folder(out, "search for levels"), progress("Searching") as advance:
            there = [path.read_text("utf-8", "replace") for path in out.glob(f"level-*{suffix}")]
            texts = tuple(example.text for example in examples.values())
            search = SearchLevel(_judges(persona), persona.bot, win_rate, limit, texts)
            searches = (replace(search, seed=(seed, len(there), n)) for n in numbers())
            lines, others = [], [*there, *texts]
            with closing(_finds(pool, searches, others, deadline)) as finds:
                for tried, found in enumerate(finds, 1):
                    if found:
                        lines.append(f"{_add(found.level, out, suffix)}  {found.win_rate:.0%}")
                    so_far = f"{len(lines)} of {count(wanted, 'level')}"
                    advance(len(lines) / wanted, f"{so_far}, {tried} tried")
                    if len(lines) == wanted:
                        return "\n".join(
                            [*lines, f"Wrote {count(wanted, 'level')} to {out}.", _CAVEAT]
                        )
    cause = "the time ran out" if time.monotonic() > deadline else "the search kept failing"
    raise InputError(
        f"Only {len(lines)} of {count(wanted, 'level')} with a win rate of {win_rate:.0%} were "
        f"found before {cause}. They are in {out}. Give more --minutes, another --win-rate or a "
        "bot whose play varies."
    )


def _add(level: str, out: Path, suffix: str) -> Path:
    names = (out / f"level-{number:03d}{suffix}" for number in numbers(1))
    path = next(name for name in names if not name.exists())
    write_text(path, level)
    return path


def _makes_levels(game: Game, pulse: Heartbeat) -> bool:
    return game.offer("random_level") is not None


def _judges(persona: Persona) -> tuple[PlayerFactory, ...]:
    """A search finds a bot's flaws. Where its recordings leave it in doubt, it must not matter."""
    bot = persona.bot
    if not (bot and bot.doubts):
        return (persona.player,)
    others = (bot.model_copy(update={"tastes": tastes, "doubts": ()}) for tastes in bot.doubts)
    return persona.player, *map(UnsavedBot, others)


def _finds(
    pool: Pool, searches: Iterator[SearchLevel], others: list[str], deadline: float
) -> Generator[Found | None]:
    """What each search found, in order, so that the number of workers makes no difference."""
    waiting: dict[int, object] = {}
    due = failures = 0
    for search, answer in pool.ask_each(searches, deadline):
        waiting[search.seed[-1]] = answer
        while due in waiting:
            found, due = waiting.pop(due), due + 1
            if isinstance(found, Found) and not any(_are_alike(found.level, o) for o in others):
                others.append(found.level)
                failures = 0
                yield found
            elif (failures := failures + 1) == _MOST_FAILURES_IN_A_ROW:
                return
            else:
                yield None


def _are_alike(level: str, other: str) -> bool:
    if len(level) != len(other):
        return SequenceMatcher(None, level, other).ratio() > (1 + _MOST_ALIKE) / 2
    ((floor, _),) = Counter(level).most_common(1)
    pairs = (pair for pair in zip(level, other, strict=True) if {*pair} - {floor, "\n"})
    is_same = [ours == theirs for ours, theirs in pairs]
    return sum(is_same) >= _MOST_ALIKE * len(is_same)
