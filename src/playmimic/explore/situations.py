"""Telling situations apart, by a grid that is fitted to how the game plays.

A *place* is a level and a cell of the grid, and a *spot* a cell half as wide. A *situation* is a
place with the events so far. Each *fact*, such as a flag in the observation or a count, makes a
variant of a place by itself, so that many facts do not multiply.
"""

import math
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import lru_cache
from itertools import pairwise
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from PIL import Image

from playmimic.core.arrays import Array, Floats
from playmimic.core.game import BLOCKED, LEVEL, UNREAD, Step
from playmimic.core.pictures import as_rgb
from playmimic.core.spec import Channel, Spec
from playmimic.core.stored import Stored

_SECONDS_ACROSS_A_CELL = 0.2
_CELLS_ALONG_THE_MAP = 40, 300  # its diagonal: the fewest, and the most
_NOISY = 0.1  # of the steps. What changes more often is no part of a situation.
_ROUTINE = 3  # times in each short match, that make an event say nothing of progress
_DISTINCT = 0.15  # of the sampled steps, that may have a cell of their own
_REFINEMENTS = 2
_MAX_NUMBERS, _MAX_FACTS, _MAX_EXACT = 2048, 32, 16
_TOGETHER = range(2, 5)  # values in `info`
_THUMBNAILS = [(40, 32), (32, 16), (24, 16), (20, 8), (16, 8), (12, 8), (10, 6), (8, 4)]
_READ_ELSEWHERE = {"position", "level", "events", "won", "clock", "is_late", "frame_seconds"}
_READ_ELSEWHERE |= {"busy_seconds", BLOCKED, UNREAD}
_SCORE = "the score"


class Grid(Stored):
    basis: Literal["position", "numbers", "picture"]
    cell: tuple[float, ...]  # along each axis or column; of a picture, its side and its shades
    columns: tuple[int, ...] = ()  # of the observation's numbers, where they stand for a position
    stride: int = 1  # steps from one picture that is looked at to the next
    refinements: int = 0  # that its cells can still take
    flags: tuple[int, ...] = ()  # those of them that seldom change
    info_keys: tuple[str, ...] = ()  # likewise
    routine: frozenset[str] = frozenset()  # events, and perhaps the score

    @classmethod
    def fit(cls, spec: Spec, samples: Sequence[Sequence[Step]], paths: Sequence[Floats]) -> Self:
        """To a few matches of random play, and to the recordings' paths."""
        samples = [steps for steps in samples if steps]
        tables = [np.array([numbers_in(spec, step) for step in steps]) for steps in samples]
        changes = np.vstack([np.zeros_like(tables[0][:1]), *(np.diff(t, axis=0) for t in tables)])
        is_steady = (changes != 0).mean(axis=0) < _NOISY
        facts: dict[str, Any] = {
            "flags": np.flatnonzero(is_steady & ~_is_a_view(spec, is_steady)).tolist(),
            "info_keys": _steady_keys(samples),
            "routine": _routine(samples),
        }
        own = ([place for step in steps if (place := step.coordinates)] for steps in samples)
        positions = [np.array(path) for path in own if path]
        if 2 * sum(map(len, positions)) >= sum(map(len, samples)):
            return cls(basis="position", cell=_cell_for([*positions, *paths], spec), **facts)
        columns = np.flatnonzero(~is_steady & ~_is_clock(tables))
        picture = picture_channel(spec)
        if picture and len(columns) < 2 and picture.name in samples[0][0].values:
            frames = [step.values[picture.name] for steps in samples for step in steps]
            cell: tuple[float, ...] = _THUMBNAILS[number := _thumbnail_for(frames)]
            facts["routine"] = {*facts["routine"]} - {_SCORE}  # Nothing else tells of progress.
            return cls(basis="picture", cell=cell, refinements=number, **facts)
        columns = _with_whole_numbers(columns, tables, is_steady)
        cell = _cell_of_numbers([table[:, columns] for table in tables])
        facts |= {"columns": columns.tolist(), "refinements": _REFINEMENTS * ({*cell} != {1})}
        return cls(basis="numbers", cell=cell, **facts)

    def refined(self) -> Self:
        """Without a position, a search that runs out may only have been looking too coarsely."""
        left = self.refinements - 1
        cell = _THUMBNAILS[left] if self.basis == "picture" else (side / 2 for side in self.cell)
        return self.model_copy(update={"cell": tuple(map(float, cell)), "refinements": left})

    def spot_of(self, coordinates: Sequence[float]) -> tuple[int, ...]:
        # Off-centre, so that round numbers do not lie on an edge.
        pairs = zip(coordinates, self.cell, strict=False)
        return tuple([math.floor(2 * along / side + 0.382) for along, side in pairs])

    def centres_of(self, spots: Array) -> Floats:
        """On the map."""
        return np.asarray((spots[..., :2] + 0.118) * np.array(self.cell[:2]) / 2)

    @property
    def side(self) -> float:
        return max(self.cell[:2])


def picture_channel(spec: Spec) -> Channel | None:
    seen = [c for c in spec.observation if c.role in ("rgb", "depth", "grid")]
    return min(seen, key=lambda channel: channel.role != "rgb", default=None)


def digest_of_picture(spec: Spec, step: Step) -> int:
    channel = picture_channel(spec)
    return zlib.crc32(step.values[channel.name].tobytes()) if channel else 0


def numbers_in(spec: Spec, step: Step) -> Floats:
    parts = [step.values[c.name].ravel() for c in spec.observation if c.role == "numbers"]
    return np.concatenate([np.empty(0), *parts])[:_MAX_NUMBERS]


@lru_cache(maxsize=16)
def _reader(spec: Spec, columns: tuple[int, ...]) -> Callable[[Step], Array]:
    """Of some columns of `numbers_in`."""
    chosen, nothing = np.array(columns, int), np.empty(0)
    names = [channel.name for channel in spec.observation if channel.role == "numbers"]
    if not columns:
        return lambda step: nothing
    if len(names) == 1:
        return lambda step: step.values[names[0]].take(chosen)
    return lambda step: numbers_in(spec, step)[chosen]


@lru_cache(maxsize=1 << 14)
def number_for(name: str | None) -> int:
    """The same in every process, which the hash of a text is not."""
    return zlib.crc32(repr(name).encode())


class Tracker:
    """Follows one match, and says which situation it is in."""

    def __init__(self, grid: Grid, spec: Spec) -> None:
        self._grid = grid
        self._read_flags = _reader(spec, grid.flags)
        self._read_columns = _reader(spec, grid.columns)
        self._picture = picture_channel(spec) if grid.basis == "picture" else None
        self._first_flags: Array | None = None
        self._counts: dict[str, int] = {}
        self._given: tuple[object, ...] = ()
        self._steps = -1  # since the reset
        self.picture = 0  # a digest of the last that was looked at
        self.level: str | None = None
        self.position: tuple[float, ...] | None = None
        self.cell: tuple[int, ...] = ()  # of the spot
        self.spot = self.place = 0
        self._last_cell: tuple[int, ...] = ()
        self.score = 0.0
        self.events: tuple[str, ...] = ()  # in the order in which they were first met
        self.facts: tuple[int, ...] = ()

    @property
    def heading(self) -> tuple[int, ...]:
        pairs = zip(self.cell[:3], self._last_cell, strict=False)
        return tuple([(now > then) + 2 * (now < then) for now, then in pairs])

    def fork(self) -> Self:
        return copy(self)

    def update(self, step: Step) -> bool:
        """Whether the spot, the events or the facts have changed."""
        has_moved, flags = self._locate(step), self._read_flags(step)
        given = flags.tobytes(), repr([*map(step.info.get, self._grid.info_keys)])
        is_quiet = given == self._given and not (step.events or step.reward)
        self._given = given
        return (not is_quiet and self._read_facts(step, flags)) or has_moved

    def _locate(self, step: Step) -> bool:
        level, cell = step.signals.get(LEVEL, self.level), self.cell
        self._steps += 1
        if self._picture:
            if self._steps % self._grid.stride == 0:
                frame = step.values[self._picture.name]
                cell = (_thumbnail_key(frame, *self._grid.cell),)
                self.picture = zlib.crc32(frame.tobytes())
        elif self._grid.basis == "numbers":
            cell = self._grid.spot_of(self._read_columns(step).clip(-1e15, 1e15).tolist())
        elif (position := step.coordinates) and position != self.position:
            self.position, cell = position, self._grid.spot_of(position)
        if cell == self.cell and level == self.level:
            return False
        self.level = None if level is None else str(level)
        self.cell, self._last_cell = cell, self.cell
        number = number_for(self.level)
        self.spot = hash((number, *[along * 2 for along in cell]))  # -1 and -2 have one hash.
        self.place = hash((number, *[along & -2 for along in cell]))
        return True

    def _read_facts(self, step: Step, flags: Array) -> bool:
        grid = self._grid
        self.score += step.reward
        for name in (name for name in step.events if name not in grid.routine):
            self.events += () if name in self._counts else (name,)
            self._counts = self._counts | {name: self._counts.get(name, 0) + 1}
        told = [_as_fact(step.info.get(key)) for key in grid.info_keys]
        score = None if _SCORE in grid.routine else _rounded(self.score)
        if self._first_flags is None:
            self._first_flags = flags
        changed = np.flatnonzero(flags != self._first_flags)[:_MAX_FACTS]
        named = {
            **{f"times {name}": _rounded(times) for name, times in self._counts.items()},
            **{f"flag {column}": _rounded(flags[column]) for column in changed},
            **dict(zip(grid.info_keys, told, strict=True)),
            _SCORE: score,
            # A few that the game's author chose may matter only together, as in a puzzle.
            "together": len(told) in _TOGETHER and (told, sorted(self.events)),
            # So that the match in which most has happened is carried on.
            "progress": len(self._counts) + len(changed),
        }
        facts = tuple(number_for(f"{name} {value}") for name, value in named.items() if value)
        self.facts, has_changed = facts, facts != self.facts
        return has_changed


def _rounded(value: float) -> float:
    """Small whole numbers stay apart. Others have three steps to each doubling."""
    if not math.isfinite(value) or (abs(value) <= _MAX_EXACT and value % 1 == 0):
        return float(value)
    return math.copysign(2 ** (round(3 * math.log2(abs(value))) / 3), value)


def _as_fact(value: object) -> object:
    """None for what says nothing plain."""
    if isinstance(value, Real | np.bool_):
        return _rounded(float(value))
    if isinstance(value, list | tuple | set | frozenset):
        return sorted(value) if all(isinstance(part, str) for part in value) else None
    return value if isinstance(value, str) and len(value) < 100 else None


def _steady_keys(samples: Sequence[Sequence[Step]]) -> list[str]:
    infos = [step.info for steps in samples for step in steps]
    keys = {key for info in infos for key in info if isinstance(key, str)} - _READ_ELSEWHERE

    def is_steady(key: str) -> bool:
        changes = sum(repr(then.get(key)) != repr(now.get(key)) for then, now in pairwise(infos))
        return changes - len(samples) < _NOISY * len(infos)

    def is_plain(key: str) -> bool:
        return all(_as_fact(info[key]) is not None for info in infos if info.get(key) is not None)

    plain = filter(is_plain, keys)
    return sorted(filter(is_steady, plain))[:_MAX_FACTS]


def _routine(samples: Sequence[Sequence[Step]]) -> Iterator[str]:
    steps = [step for own in samples for step in own]
    times = Counter(name for step in steps for name in step.events)
    yield from (name for name in times if times[name] >= _ROUTINE * len(samples))
    if sum(step.reward != 0 for step in steps) > _NOISY * len(steps):
        yield _SCORE


def _paces(paths: Sequence[Floats]) -> Floats:
    """How far a step goes along each axis, once it is under way. NaN where none moved."""
    strides = np.abs(np.vstack([np.diff(path, axis=0) for path in paths]))
    moves = (axis[axis > 0] for axis in strides.T)
    return np.array([np.quantile(each, 0.7) if len(each) else np.nan for each in moves])


def _cell_for(paths: Sequence[Floats], spec: Spec) -> tuple[float, ...]:
    paces = _paces([path for path in paths if path.shape[1] == paths[0].shape[1]])
    size = math.dist(*spec.bounds) if spec.bounds else math.nan
    widest, narrowest = (size / cells for cells in _CELLS_ALONG_THE_MAP)
    fastest = np.fmax.reduce(paces[:2])
    if np.isnan(fastest):
        fastest = widest / 2 if 0 < widest < math.inf else 1
    # An axis along which players hardly drift must not be cut finer than the others.
    paces = np.fmax(paces, np.where(np.isnan(paces), fastest, fastest / 2))
    paces = np.minimum(paces, 1.25 * paces[:2].min())  # Falls make one seem faster than it is.
    cell = paces * max(_SECONDS_ACROSS_A_CELL * spec.nominal_rate, 1)
    if 0 < widest < math.inf:
        cell = np.maximum(np.minimum(cell, widest), np.maximum(paces, min(narrowest, 4 * fastest)))
    return tuple(map(float, cell))


def _is_a_view(spec: Spec, is_steady: Array) -> Array:
    """Columns of a table that moves with the player, and so are steady only by luck."""
    parts, first = [np.zeros(0, bool)], 0
    for channel in (channel for channel in spec.observation if channel.role == "numbers"):
        own, first = is_steady[first : first + channel.size], first + channel.size
        parts.append(np.full(len(own), len(channel.shape) > 1 and (~own).sum() > _NOISY * len(own)))
    return np.concatenate(parts)


def _is_clock(tables: Sequence[Floats]) -> Array:
    """Columns that go the same way in every match, whatever is pressed."""
    rows = min(map(len, tables))
    is_same = np.all([table[:rows] == tables[0][:rows] for table in tables], axis=(0, 1))
    return np.asarray(is_same & np.ptp(tables[0][:rows], axis=0).astype(bool) & (len(tables) > 1))


def _with_whole_numbers(columns: Array, tables: Sequence[Floats], is_steady: Array) -> Array:
    """On a board each square seldom changes, and all of them together are the position."""
    is_board = all((table % 1 == 0).all() for table in tables)
    return np.union1d(columns, np.flatnonzero(is_steady)) if is_board else columns


def _cell_of_numbers(tables: Sequence[Floats]) -> tuple[float, ...]:
    table = np.nan_to_num(np.vstack(tables)).clip(-1e15, 1e15)
    if (table % 1 == 0).all() and (np.ptp(table, axis=0) <= _MAX_EXACT).all():
        return (1.0,) * len(table.T)
    paces = np.nan_to_num(_paces(tables), nan=1, posinf=1)
    for times in 2.0 ** np.arange(10):
        if len(np.unique(table // (times * paces), axis=0)) <= 2 * _DISTINCT * len(table):
            break
    return tuple(map(float, times * paces))


def _thumbnail_key(frame: Array, side: float, shades: float) -> int:
    grey = Image.fromarray(as_rgb(frame[-1] if frame.ndim == 4 else frame)).convert("L")
    small = np.asarray(grey.resize((int(side), int(side)), Image.Resampling.BOX))
    return 2 * zlib.crc32(small // round(256 / shades))


def _thumbnail_for(frames: Sequence[Array]) -> int:
    """The number of the finest that most steps do not change, or of the last that any does."""
    for number, thumbnail in enumerate(_THUMBNAILS):
        distinct = len({_thumbnail_key(frame, *thumbnail) for frame in frames})
        if distinct <= _DISTINCT * len(frames):
            return max(number - (distinct < _DISTINCT * len(frames) / 8), 0)
    return number
