"""Reading recordings through, to make their summary."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from math import fsum

import numpy as np

from playmimic.core.arrays import Array
from playmimic.core.differences import spec_difference
from playmimic.core.progress import progress
from playmimic.core.spec import Channel, Spec
from playmimic.core.words import shortened
from playmimic.recordings.handling import Service
from playmimic.recordings.match import Match, Track
from playmimic.recordings.summary import MOST_LISTED, ChannelSummary, Group, Score, Spread, Summary

_SHOWN_TEXTS, _SHOWN_LETTERS = 3, 80


class _Meter:
    """Gathers a channel's summary a few steps at a time."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        listed = channel.role == "numbers" and (
            channel.kind != "box" or channel.size <= MOST_LISTED
        )
        self._labels = channel.labels if listed or channel.columns else [channel.name]
        self._low = self._high = np.full(len(self._labels), np.nan)
        self._uses = [Counter[int]() for _ in self._labels]
        self._steps = self._steps_with_nan = 0

    def add(self, steps: Array) -> bool:
        """Returns whether they hold NaN."""
        if not steps.size:
            return False
        values = steps.reshape(-1, len(self._labels))
        self._low = np.fmin(self._low, np.fmin.reduce(values))
        self._high = np.fmax(self._high, np.fmax.reduce(values))
        if self._channel.kind != "box":
            for uses, column in zip(self._uses, values.T, strict=True):
                uses.update(column.tolist())
        with_nan = int(np.isnan(steps).reshape(len(steps), -1).any(axis=1).sum())
        self._steps += len(steps)
        self._steps_with_nan += with_nan
        return with_nan > 0

    def summary(self) -> ChannelSummary:
        return ChannelSummary(
            name=self._channel.name,
            form=self._channel.form,
            steps=self._steps,
            steps_with_nan=self._steps_with_nan,
            values=[self._spread(place) for place in range(len(self._labels))],
        )

    def _spread(self, place: int) -> Spread:
        label, low, high = self._labels[place], self._low[place], self._high[place]
        if np.isnan(low):
            return Spread(label=label, low=None, high=None)
        shares = {option: uses / self._steps for option, uses in sorted(self._uses[place].items())}
        if self._channel.kind == "multi_binary":
            return Spread(label=label, low=low, high=high, pressed=shares.get(1, 0))
        return Spread(label=label, low=low, high=high, options=shares or None)


class _GroupMeter:
    def __init__(self, first: Match) -> None:
        self.spec = first.spec
        self._first_file = first.path.name
        self._matches = 0
        seen = self.spec.without_text().observation
        self._channels = {channel.name: _Meter(channel) for channel in seen}
        self._texts: dict[str, Counter[str]] = {}
        self._controls = {control.name: _Meter(control) for control in self.spec.action}

    def difference(self, spec: Spec) -> str | None:
        return spec_difference(self.spec, spec, we="this kind", they="kind 1")

    def add(self, match: Match, track: Track) -> bool:
        """Returns whether a channel or a control holds NaN."""
        self._matches += 1
        nans = [self._channels[name].add(steps) for name, steps in track.observations.items()]
        nans += [self._controls[name].add(steps) for name, steps in track.actions.items()]
        nans += [self._channels[name].add(frame[None]) for name, frame in _frames(match, track)]
        for name in match.spec.text_names:
            own = (shortened(text, _SHOWN_LETTERS) for text in match.texts(name))
            self._texts.setdefault(name, Counter()).update(own)
        return any(nans)

    def summary(self, first: Spec) -> Group:
        texts = [
            ChannelSummary(
                name=name,
                form="text",
                steps=own.total(),
                steps_with_nan=0,
                values=[],
                commonest=dict(own.most_common(_SHOWN_TEXTS)),
            )
            for name, own in self._texts.items()
        ]
        return Group(
            matches=self._matches,
            first_file=self._first_file,
            difference=self.difference(first),
            rate=self.spec.rate,
            channels=[meter.summary() for meter in self._channels.values()] + texts,
            controls=[meter.summary() for meter in self._controls.values()],
        )


def _frames(match: Match, track: Track) -> Iterator[tuple[str, Array]]:
    with closing(match.connect()) as database:
        for place, channel in enumerate(match.spec.observation):
            if channel.role not in ("numbers", "text"):
                frames = (match.read_frame(database, place, t) for t in range(len(track.rewards)))
                yield from ((channel.name, frame) for frame in frames if frame is not None)


def summarise(matches: Sequence[Match]) -> Summary:
    """Reads every step and picture, so that a damaged file is named."""
    groups: list[_GroupMeter] = []
    scores: list[float] = []
    events = Counter[str]()
    with_positions = with_nan = 0
    with progress("Reading the recordings") as advance:
        for done, match in enumerate(matches):
            advance(done / len(matches))
            match.check_structure()
            track = match.read_track()
            group = next((group for group in groups if not group.difference(match.spec)), None)
            if group is None:
                groups.append(group := _GroupMeter(match))
            score = float(track.rewards.sum())
            with_nan += group.add(match, track) or not np.isfinite(score)
            if match.header.has_rewards and np.isfinite(score):
                scores.append(score)
            with_positions += track.positions is not None
            events.update(name for _, name in track.events)
    seconds = [len(match) / match.spec.rate for match in matches if match.spec.rate]
    late = [steps for match in matches if (steps := match.outcome.late_steps) is not None]
    return Summary(
        matches=len(matches),
        steps=sum(map(len, matches)),
        seconds=fsum(seconds) if len(seconds) == len(matches) else None,
        bytes=sum(match.path.stat().st_size for match in matches),
        games=Counter(filter(None, (match.header.game for match in matches))),
        players=Counter(filter(None, (match.header.player for match in matches))),
        endings=Counter(match.outcome.ending for match in matches),
        score=Score.of(scores),
        wins=sum(match.outcome.won is True for match in matches),
        losses=sum(match.outcome.won is False for match in matches),
        events=dict(events.most_common()),
        matches_with_positions=with_positions,
        matches_with_nan=with_nan,
        window=Service.of((len(match), match.outcome.handling) for match in matches),
        late_steps=sum(late) if late else None,
        groups=[group.summary(groups[0].spec) for group in groups],
    )
