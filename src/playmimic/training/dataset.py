"""Many matches as one table of steps, checked for what training cannot use."""

import sqlite3
import threading
from collections import OrderedDict
from collections.abc import Sequence

import numpy as np

from playmimic.agents.bots.manifest import TrainedOn, seen_channels
from playmimic.core.arrays import Array, Floats, Ints
from playmimic.core.controls import Controls, stack_channels
from playmimic.core.differences import spec_difference
from playmimic.core.errors import InputError
from playmimic.core.pictures import shrunk_shape
from playmimic.core.progress import progress
from playmimic.core.spec import Channel, Spec
from playmimic.core.words import did_you_mean, quoted
from playmimic.recordings.match import Match
from playmimic.training.pointing import aimed_places

_MAX_OPEN_FILES = 200  # macOS allows a process 256


class Dataset:
    """A row for each action. Frames stay on disk until they are asked for."""

    def __init__(
        self, matches: Sequence[Match], without: tuple[str, ...] = (), like: "Dataset | None" = None
    ) -> None:
        """With `like`, the columns are in that one's order."""
        self._connections: OrderedDict[tuple[int, Match], sqlite3.Connection] = OrderedDict()
        self.matches = [match for match in matches if len(match)]
        if not self.matches:
            raise InputError("The recordings hold no actions, so there is nothing to learn from.")
        self.spec: Spec = like.spec if like else _shared_spec(self.matches, without)
        self.controls = Controls(self.spec)
        self.number_channels = seen_channels(self.spec, without, frames=False)
        self.frame_channels = seen_channels(self.spec, without, frames=True)
        tables = []
        with progress("Reading the recordings") as advance:
            for match in self.matches:
                tables.append(self._read(match))
                advance(len(tables) / len(self.matches))
        # A position is NaN where the game gave none. An action `by_bot` is not to be learned.
        columns = map(np.concatenate, zip(*tables, strict=True))
        self.numbers, self.axes, self.switches, self.positions, self.by_bot = columns
        if self.by_bot.all():
            raise InputError(
                "A bot took every action of these recordings, and nobody corrected it."
            )
        lengths = [len(match) for match in self.matches]
        self.match_of: Ints = np.repeat(np.arange(len(lengths)), lengths)
        self.step_of: Ints = np.concatenate([np.arange(length) for length in lengths])
        self.steps_left: Ints = np.repeat(lengths, lengths) - 1 - self.step_of

    def __del__(self) -> None:
        for connection in self._connections.values():
            connection.close()

    @property
    def actions(self) -> Floats:
        """Axes, then switches."""
        return np.hstack([self.axes, self.switches])

    def shifted(self, steps: int) -> Ints:
        """For each row, the row that many steps later. It stops at either end of its match."""
        moves: Ints = np.clip(steps, -self.step_of, self.steps_left)
        return np.arange(len(moves)) + moves

    def read_frames(self, channel: Channel, shrink_by: int, rows: Ints) -> Array:
        """Safe for several threads: a connection is out of the cache while it is in use."""
        frames = np.empty((len(rows), *shrunk_shape(channel.shape, shrink_by)), channel.dtype)
        for into, row in enumerate(rows):
            match = self.matches[self.match_of[row]]
            key = threading.get_ident(), match
            if not (connection := self._connections.pop(key, None)):
                connection = match.connect()
                # The system caches the files; a cache in each connection would only add to that.
                connection.execute("PRAGMA cache_size = 8")
            index = [other.name for other in match.spec.observation].index(channel.name)
            frame = match.read_frame(connection, index, int(self.step_of[row]), shrink_by)
            self._connections[key] = connection
            if len(self._connections) > _MAX_OPEN_FILES:
                self._connections.popitem(last=False)[1].close()
            if frame is None:
                raise InputError(
                    f'{match.path} did not keep the pictures of "{channel.name}". '
                    f"Train on other recordings, or with --without {channel.name}."
                )
            frames[into] = frame
        return frames

    def _read(self, match: Match) -> tuple[Array, ...]:
        track, steps, controls = match.read_track(), len(match), self.controls
        observed = {c.name: track.observations[c.name][:steps] for c in self.number_channels}
        for name, rows in observed.items():
            if len(found := np.argwhere(np.isnan(rows))):
                raise InputError(
                    f'{match.path} holds NaN in the channel "{name}" at step {found[0, 0]}. '
                    f"Move that file out of its folder, or train with --without {name}."
                )
        for name, rows in track.actions.items():
            if len(found := np.argwhere(~np.isfinite(rows))):
                raise InputError(
                    f'{match.path} holds NaN or infinity in the control "{name}" at step '
                    f"{found[0, 0]}. Move that file out of its folder."
                )
        axes, switches = controls.flatten(track.actions)
        if len(found := np.argwhere((switches < 0) | (switches >= controls.option_counts))):
            step, index = found[0]
            raise InputError(
                f'At step {step} of {match.path}, the control "{controls.switch_labels[index]}" is '
                f"{switches[step, index] + controls.first_options[index]}, which the game does not "
                "declare. Move that file out of its folder."
            )
        numbers = stack_channels(self.number_channels, observed, steps)
        axes = np.clip(axes, controls.axis_low, controls.axis_high)
        if controls.click is not None:
            places, is_down = axes[:, controls.pointer], switches[:, controls.click] > 0
            axes[:, controls.pointer] = aimed_places(places, is_down, self.spec.nominal_rate)
        positions = np.full((steps, 2), np.nan) if track.positions is None else track.positions
        return numbers, axes, switches, positions[:steps], track.by_bot


def _shared_spec(matches: Sequence[Match], without: tuple[str, ...]) -> Spec:
    names = {channel.name: None for match in matches for channel in match.spec.observation}
    for name in without:
        if name not in names:
            raise InputError(
                f'There is no channel "{name}" to train without (the recordings have '
                f"{quoted(names)}).{did_you_mean(name, names)}"
            )
    if not (readable := names.keys() - set(trained_on(matches).unread)):
        raise InputError(f"The recordings show only text ({quoted(names)}), which no bot reads.")
    if readable <= set(without):
        raise InputError("--without leaves no channel, so the bot would see nothing at all.")
    first = next((match for match in matches if match.spec.rate), matches[0])
    for match in matches:
        if difference := spec_difference(
            first.spec, match.spec, we=str(first.path), they=str(match.path), ignoring=without
        ):
            raise InputError(
                f"The recordings are not all of one game: {difference}. Train on them apart, "
                "or leave a channel out with --without."
            )
    return first.spec.without_text()


def trained_on(matches: Sequence[Match]) -> TrainedOn:
    return TrainedOn(
        matches=len(matches),
        steps=sum(map(len, matches)),
        games=tuple(sorted({name for match in matches if (name := match.header.game)})),
        players=tuple(sorted({name for match in matches if (name := match.header.who)})),
        unread=tuple(sorted({name for match in matches for name in match.spec.text_names})),
    )


def subsample(rows: Ints, most: int) -> Ints:
    """At most `most` of them at random, the same ones every time."""
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])
