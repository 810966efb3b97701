"""What follows the use of each control, told from matches alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy

from playmimic.compare.paths import strides_of
from playmimic.core.arrays import Bools, Floats, Values
from playmimic.core.controls import Controls
from playmimic.core.spec import Spec
from playmimic.core.words import printable
from playmimic.findings.trajectory import Trajectory
from playmimic.recordings.match import Track
from playmimic.runner.monitors.pictures import PictureStats

_MAX_INPUTS, _MAX_COLUMNS, _MAX_EVENTS, _MAX_STEPS = 48, 48, 32, 3000
_MAX_LEVELS = 24  # stays in them
_TILT = 0.25  # of an axis's travel
_SECONDS_TO_FOLLOW = 0, 0.12, 0.3, 1  # at once, after a window's lag, and after a shot's flight
_SECONDS_OF_A_HOLD = 0.5  # count as one use
_LARGE = 1.3  # times the usual speed
_MIN_HITS, _CERTAIN, _SIGNIFICANT = 5, 1e-6, 1e-3


class Input(NamedTuple):
    """One thing that a player can do: tilt an axis one way, press a button, or take an option."""

    name: str
    control: str  # what a finding is about: both ways of an axis are one
    column: int  # among the axes, and then the switches
    low: float  # with `high`, the values that are this input
    high: float
    rest: float | None  # None for an option

    def in_use(self, table: Floats) -> Bools:
        return (table[:, self.column] >= self.low) & (table[:, self.column] <= self.high)


def inputs_of(spec: Spec) -> list[Input]:
    controls, inputs = Controls(spec), []
    for column, (label, *ends) in enumerate(
        zip(controls.axis_labels, *controls.finite_ranges, strict=True)
    ):
        low, high = map(float, ends)
        rest = min(max(0, low), high)
        if low < rest:
            inputs.append(
                Input(
                    f'"{label}" below {rest:g}',
                    f'"{label}"',
                    column,
                    -np.inf,
                    rest + _TILT * (low - rest),
                    rest,
                )
            )
        if high > rest:
            inputs.append(
                Input(
                    f'"{label}" above {rest:g}',
                    f'"{label}"',
                    column,
                    rest + _TILT * (high - rest),
                    np.inf,
                    rest,
                )
            )
    for number, label in enumerate(controls.switch_labels):
        column, first = len(controls.axis_labels) + number, controls.first_options[number]
        if controls.is_button[number]:
            inputs.append(Input(f'"{label}"', f'"{label}"', column, 1, 1, 0))
            continue
        for option in range(min(controls.option_counts[number], _MAX_INPUTS)):
            name = f'"{label}" = {first + option}'
            inputs.append(Input(name, name, column, option, option, None))
    return inputs[:_MAX_INPUTS]


def as_table(spec: Spec, actions: Values) -> Floats:
    """A row for each action, with the columns that inputs name."""
    return np.hstack(Controls(spec).flatten(actions))


class Effect(NamedTuple):
    input: Input
    what: str  # such as 'the event "kill"'
    window: int  # which of the times that it may take to follow


@dataclass(frozen=True)
class Tally:
    """By input, by window, and in `hits` by what followed."""

    follows: list[str]
    uses: Floats
    hits: Floats
    pauses: Floats  # the same for the steps in which it was not used
    chance_hits: Floats

    def rates(self, number: int, effect: Effect) -> tuple[int, int, float]:
        """Its hits, its uses, and the chance of that effect without the input."""
        at, uses = (number, effect.window), int(self.uses[number, effect.window])
        if effect.what not in self.follows:
            return 0, uses, 0
        column = self.follows.index(effect.what)
        chance = (self.chance_hits[*at, column] + 0.5) / (self.pauses[at] + 1)
        return int(self.hits[*at, column]), uses, float(chance)


class Shown(NamedTuple):
    """An effect, and how sure it is."""

    effect: Effect
    hits: int
    uses: int
    chance: float
    log_p: float

    @property
    def rate(self) -> float:
        return self.hits / self.uses


def tally(matches: Sequence[Trajectory], spec: Spec, level: str | None) -> Tally:
    played = (match for match in matches if len(match.match) > 1)
    parts = [*filter(None, (_tallies(match, spec).get(level) for match in played))]
    follows = list(dict.fromkeys(what for part in parts for what in part.follows))
    shape = len(inputs_of(spec)), len(_SECONDS_TO_FOLLOW)
    whole = Tally(follows, *(np.zeros((*shape, *more)) for more in ((), [len(follows)]) * 2))
    for part in parts:
        columns = [follows.index(what) for what in part.follows]
        whole.uses[:] += part.uses
        whole.pauses[:] += part.pauses
        whole.hits[..., columns] += part.hits
        whole.chance_hits[..., columns] += part.chance_hits
    return whole


def effects_in(counts: Tally, inputs: Sequence[Input]) -> Iterator[Shown]:
    """What follows an input far more often than it comes without."""
    uses, chance = (
        counts.uses[..., None],
        (counts.chance_hits + 0.5) / (counts.pauses[..., None] + 1),
    )
    rate = counts.hits / np.maximum(uses, 1)
    is_clear = (rate >= 3 * chance) | ((1 - rate <= (1 - chance) / 4) & (chance <= 0.6))
    for number, window, column in np.argwhere(is_clear & (counts.hits >= _MIN_HITS)).tolist():
        effect = Effect(inputs[number], counts.follows[column], window)
        hits, used, by_chance = counts.rates(number, effect)
        p_value = scipy.special.bdtrc(hits - 1, used, by_chance)
        if p_value < _CERTAIN:
            yield Shown(effect, hits, used, by_chance, np.log(max(p_value, 1e-300)))


def is_lost(shown: Shown, hits: int, uses: int, chance: float) -> bool:
    """Whether these uses, in another build, show that the effect is gone."""
    is_weak = hits - uses * chance <= uses * (shown.rate - shown.chance) / 4 or not hits
    return is_weak and bool(scipy.special.bdtr(hits, uses, min(shown.rate, 0.9)) < _SIGNIFICANT)


@lru_cache(maxsize=32)
def _tallies(match: Trajectory, spec: Spec) -> dict[str | None, Tally]:
    """Of the whole match, and of each of its levels."""
    track = match.match.read_track()
    steps = min(len(track.rewards) - 1, len(match.match), _MAX_STEPS)
    changes, rows = dict(_changes(match, track)), np.arange(steps)
    followed = np.array([*changes.values()], bool)[:, :steps].T
    so_far = np.pad(np.cumsum(followed, axis=0, dtype=np.int16), ((1, 0), (0, 0)))
    table = as_table(spec, track.actions)[:steps]
    in_use = np.array([one.in_use(table) for one in inputs_of(spec)], bool).reshape(-1, steps)
    used_so_far = np.pad(np.cumsum(in_use, axis=1), ((0, 0), (1, 0)))
    # The steps of one hold are not independent tries.
    held_for = rows - np.maximum.accumulate(np.where(in_use, -1, rows), axis=1) - 1
    tried = in_use & (held_for % max(round(_SECONDS_OF_A_HOLD * spec.nominal_rate), 1) == 0)
    levels = [None, *dict.fromkeys(stay.level for stay in match.stays[:_MAX_LEVELS])]
    is_in = np.array([match.is_in(level, steps) for level in levels], np.float32)[:, None]
    columns = []
    for seconds in _SECONDS_TO_FOLLOW:
        length = max(round(seconds * spec.nominal_rate), 1)
        ends, starts = np.minimum(rows + length, steps), np.maximum(rows - length + 1, 0)
        came = (so_far[ends] > so_far[rows]).astype(np.float32)
        uses = is_in * tried
        pauses = is_in * (used_so_far[:, ends] == used_so_far[:, starts]) / np.float32(length)
        columns.append((uses.sum(axis=2), uses @ came, pauses.sum(axis=2), pauses @ came))
    counts = [np.stack(each, axis=2) for each in zip(*columns, strict=True)]
    return {level: Tally([*changes], *(c[at] for c in counts)) for at, level in enumerate(levels)}


def _changes(match: Trajectory, track: Track) -> Iterator[tuple[str, Bools]]:
    """For each action, whether it was followed by each thing that can be told from a match."""
    rows = len(track.rewards)
    series: dict[str, Floats] = {}
    if track.positions is not None:
        speeds = np.nan_to_num(strides_of(track.positions))
        yield "a high speed", speeds > _LARGE * _usual(speeds)
        yield "a low speed", (speeds > 0) & (speeds < _usual(speeds) / _LARGE)
        for axis, values in zip("xy", track.positions.T, strict=True):
            series[axis], series[f"the speed along {axis}"] = (
                values,
                np.diff(values, prepend=values[0]),
            )
    for channel in (one for one in match.match.spec.observation if one.name in track.observations):
        table = track.observations[channel.name].reshape(rows, -1).T[:_MAX_COLUMNS]
        series |= {f'"{name}"': values for name, values in zip(channel.labels, table, strict=False)}
    sampled, seen = PictureStats.read(match.signals())
    if len(sampled) == rows:
        series |= {"the picture's centre along x": seen.x, "the picture's centre along y": seen.y}
        yield "a change in the picture", seen.change[1:] > 3 * np.quantile(seen.change[1:], 0.1)
    for name, values in [*series.items()][:_MAX_COLUMNS]:
        with np.errstate(invalid="ignore", over="ignore"):
            steps = np.diff(values.astype(float))
            least = 1e-6 * np.abs(np.nan_to_num(values.astype(float))).max(initial=0)
            rises, falls = steps > least, steps < -least
            yield f"a large change in {name}", np.abs(steps) > 2 * _usual(np.abs(steps))
        yield from (
            (f"a rise in {name}", rises),
            (f"a fall in {name}", falls),
            (f"a change in {name}", rises | falls),
        )
    yield "a change in the score", track.rewards[1:] != 0
    for name in [*dict.fromkeys(name for _, name in track.events)][:_MAX_EVENTS]:
        yield (
            f'the event "{printable(name)}"',
            np.isin(np.arange(1, rows), [t for t, n in track.events if n == name]),
        )


def _usual(sizes: Floats) -> float:
    return float(np.median(sizes[sizes > 0])) if (sizes > 0).any() else np.inf
