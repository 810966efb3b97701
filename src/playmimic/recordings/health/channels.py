"""Flaws in the numbers that a player saw, over all the matches."""

from collections.abc import Iterator

import numpy as np

from playmimic.core.arrays import Floats, Ints
from playmimic.core.controls import MASK, Controls, stack_channels
from playmimic.core.moves import FEATURES, without_illegal_moves
from playmimic.core.spec import Spec
from playmimic.recordings.codec import number_channels
from playmimic.recordings.health.flaw import Flaw
from playmimic.recordings.health.hands import Hands
from playmimic.recordings.match import Track

_LEAK = 0.995  # in correlation. A place that follows the mouse closely stays below it.
_FEWEST_STEPS, _MOST_CELLS = 200, 4_000_000


class Channels:
    """Keeps a sample of the steps, and whether each channel ever changed."""

    def __init__(self, spec: Spec, steps: int) -> None:
        self._controls = Controls(spec)
        self._all = number_channels(spec)
        # What describes the moves is meant to give them away.
        self._channels = tuple(each for each in self._all if each.name not in (FEATURES, MASK))
        width = sum(each.size for each in self._channels)
        self._stride, self._steps = 1 + steps * width // _MOST_CELLS, steps
        self._firsts: dict[str, Floats] = {}
        self._varying: set[str] = set()
        self._samples: list[tuple[Floats, Floats, Floats]] = []

    def add(self, hands: Hands, track: Track) -> Iterator[Flaw]:
        for name, rows in track.observations.items():
            if (rows != self._firsts.setdefault(name, rows[0].copy())).any():
                self._varying.add(name)
        for name, rows in (track.observations | track.actions).items():
            # A sensor may well give infinity, but no control does.
            is_bad = np.isnan(rows) | (np.isinf(rows) & (rows is track.actions.get(name)))
            steps = np.flatnonzero(is_bad.reshape(len(rows), -1).any(axis=1))
            if len(steps) and (name != FEATURES or _has_nan_move(track, steps)):
                advice = "Training refuses it. Trim the match, or leave it or the channel out."
                text = f'"{name}" holds {"NaN" if np.isnan(rows).any() else "infinity"}.'
                flaw = Flaw(kind="nan", channel=name, text=text, advice=advice)
                yield flaw.at(hands.match, range(steps[0], steps[-1] + 1))
        later = np.arange(1, len(hands.match), self._stride)
        seen = {each.name: track.observations[each.name][later] for each in self._channels}
        done = np.hstack([hands.axes, hands.switches])
        self._samples.append(
            (stack_channels(self._channels, seen, len(later)), done[later], done[later - 1])
        )

    def flaws(self) -> Iterator[Flaw]:
        if self._steps < _FEWEST_STEPS:
            return
        for name in (each.name for each in self._channels if each.name not in self._varying):
            yield Flaw(
                kind="constant channel",
                channel=name,
                text=f'The channel "{name}" is constant.',
                advice="A bot ignores it. If it matters, record play in which it changes.",
            )
        seen, now, before = map(np.concatenate, zip(*self._samples, strict=True))
        if len(seen) < _FEWEST_STEPS / 2:
            return
        labels = [label for channel in self._channels for label in channel.labels]
        owners = [channel.name for channel in self._channels for _ in channel.labels]
        controls = [*self._controls.axis_labels, *self._controls.switch_labels]
        likeness = np.maximum(*(np.abs(_unit(seen).T @ _unit(done)) for done in (now, before)))
        for place in np.flatnonzero(likeness.max(axis=1, initial=0) >= _LEAK):
            control, label = int(likeness[place].argmax()), labels[place]
            yield Flaw(
                kind="leak",
                channel=owners[place],
                text=f'"{label}" leaks the action: it correlates {likeness[place, control]:.3f} '
                f'with the control "{controls[control]}".',
                advice="If it only echoes that control, a bot will copy it and never react. "
                f'Then put without = ["{label}"] into edits.toml.',
            )


def _has_nan_move(track: Track, steps: Ints) -> bool:
    rows = ({name: values[step] for name, values in track.observations.items()} for step in steps)
    return any(np.isnan(without_illegal_moves(row)[FEATURES]).any() for row in rows)


def _unit(table: Floats) -> Floats:
    centred = np.nan_to_num(table, posinf=0, neginf=0)
    centred = centred - centred[:1]  # Exactly 0 for a constant, which its mean may not give.
    centred -= centred.mean(axis=0)
    return np.asarray(centred / (np.linalg.norm(centred, axis=0) + 1e-300))
