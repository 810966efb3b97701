"""Recorded steps as a table with a row for each legal move."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from playmimic.core.arrays import Array, Bools, Floats, Ints
from playmimic.core.differences import channel_difference
from playmimic.core.errors import InputError
from playmimic.core.game import NEXT_LEVEL
from playmimic.core.moves import FEATURES, Moves, as_legal
from playmimic.core.progress import progress
from playmimic.core.spec import Channel
from playmimic.recordings.match import Match, Track


@dataclass(frozen=True)
class Decisions:
    features: Floats  # a row for each legal move of each step
    # The rest have a row for each step.
    legal: Bools
    taken: Ints
    rewards: Floats  # that the move earned; NaN where none was recorded
    ends_level: Bools  # Nothing that follows is owed to this move.
    seconds: Floats  # NaN where they were not recorded
    by_bot: Bools  # in the player's place
    match_of: Ints
    last_move: Ints  # -1 at the start of a match

    def __len__(self) -> int:
        return len(self.taken)

    def __getitem__(self, kept: Bools) -> Self:
        of_steps = (getattr(self, field.name)[kept] for field in fields(self)[1:])
        return type(self)(self.features[kept.repeat(self.options)], *of_steps)

    @cached_property
    def options(self) -> Ints:
        return np.asarray(self.legal.sum(axis=1))

    @cached_property
    def starts(self) -> Ints:
        """Each step's first row of `features`."""
        return np.cumsum(self.options) - self.options

    @cached_property
    def move_of_row(self) -> Ints:
        return np.nonzero(self.legal)[1]

    @cached_property
    def taken_rows(self) -> Ints:
        """Of `features`. It means nothing for a move that was not legal."""
        before = self.legal & (np.arange(self.legal.shape[1]) < self.taken[:, None])
        return np.asarray(self.starts + before.sum(axis=1))

    @cached_property
    def match_index(self) -> Ints:
        """As `match_of`, but counting only the matches that are here."""
        return np.unique(self.match_of, return_inverse=True)[1]

    @cached_property
    def mean_features(self) -> Floats:
        return np.add.reduceat(self.features, self.starts, dtype=float) / self.options[:, None]

    @cached_property
    def spreads(self) -> Floats:
        """Each feature's standard deviation between the moves of one step."""
        deviations = self.features - self.mean_features.repeat(self.options, axis=0)
        return np.asarray(np.sqrt(np.square(deviations).mean(axis=0)))

    def is_legal(self, moves: Ints) -> Bools:
        return self.legal[np.arange(len(self)), moves]

    def within_steps(self, reduction: np.ufunc, rows: Array) -> Array:
        """For each row, the reduction over all the rows of its step."""
        return np.asarray(reduction.reduceat(rows, self.starts).repeat(self.options, axis=0))

    def padded(self, rows: Array) -> Array:
        """Steps x moves, with zeros for the moves that are not legal."""
        padded = np.zeros(self.legal.shape + rows.shape[1:], rows.dtype)
        padded[self.legal] = rows
        return padded


def read_decisions(matches: Sequence[Match], columns: Sequence[int]) -> Decisions:
    parts = []
    with progress("Reading the recordings") as advance:
        for number, match in enumerate(matches):
            parts.append(read_match(match, columns, number))
            advance(number / len(matches))
    names = [field.name for field in fields(Decisions)]
    return Decisions(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


def shared_moves(matches: Sequence[Match]) -> Moves:
    """The matches must agree in their moves. Their other channels may differ."""
    first, *others = (Moves.of(m.spec, f"For this method, the game of {m.path}") for m in matches)
    for match, other in zip(matches[1:], others, strict=True):
        we, they = str(matches[0].path), str(match.path)
        ours, theirs = (first.features, first.control), (other.features, other.control)
        difference = channel_difference(ours, theirs, noun="channel", we=we, they=they)
        if difference or other.names != first.names:
            cause = difference or f"{we} and {they} name their features differently"
            raise InputError(f"The recordings are not all of one game: {cause}.")
    return first


def read_match(match: Match, columns: Sequence[int], number: int = 0) -> Decisions:
    moves, track, steps = Moves.of(match.spec, str(match.path)), match.read_track(), len(match)
    masks = _rows(match, track, moves.mask) if moves.mask else np.ones((steps, moves.count))
    legal = as_legal(masks.reshape(steps, moves.count))
    features = _rows(match, track, moves.features).reshape(steps, moves.count, -1)
    features = features[legal][:, list(columns)]
    if len(wrong := np.argwhere(~np.isfinite(features))):
        raise InputError(
            f'{match.path} holds NaN or infinity in "{FEATURES}" at step '
            f"{np.nonzero(legal)[0][wrong[0, 0]]}. Move that file out of its folder, or train "
            f'with --without "{moves.names[columns[wrong[0, 1]]]}".'
        )
    taken = track.actions[moves.control.name].astype(np.int64) - moves.first
    if len(odd := np.flatnonzero((taken < 0) | (taken >= moves.count))):
        raise InputError(
            f"At step {odd[0]} of {match.path}, the move is {taken[odd[0]] + moves.first}, "
            "which the game does not declare. Move that file out of its folder."
        )
    ends_level = np.zeros(steps + 1, bool)
    ends_level[[row for row, name in track.events if name == NEXT_LEVEL]] = True
    ends_level[-1] |= match.outcome.ending == "finished" and not match.outcome.out_of_time
    return Decisions(
        features=features,
        legal=legal,
        taken=taken,
        rewards=np.append(track.rewards[1:], np.nan)[:steps],
        ends_level=ends_level[1:],
        seconds=track.seconds,
        by_bot=track.by_bot,
        match_of=np.full(steps, number),
        last_move=np.append(-1, taken[:-1]),
    )


def _rows(match: Match, track: Track, channel: Channel) -> Array:
    if channel.name in track.observations:
        return track.observations[channel.name][: len(match)]
    return np.array([*match.read_frames(channel.name, range(len(match)))])  # too large for a track
