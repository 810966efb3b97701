"""What a set of recordings holds, for `inspect`."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from math import fsum
from statistics import fmean
from typing import Self

import numpy as np

from playmimic.core.arrays import Array
from playmimic.core.differences import spec_difference
from playmimic.core.progress import progress
from playmimic.core.spec import Channel, Spec
from playmimic.core.stored import Stored
from playmimic.core.words import count, duration
from playmimic.recordings.handling import Service, late_in_words
from playmimic.recordings.match import Match, Track

_MOST_LISTED = 24


class Spread(Stored):
    """What was recorded for one value of a channel, or for all values of a large one."""

    label: str
    low: float | None  # None where no number was recorded
    high: float | None
    pressed: float | None = None  # the share of steps, for an on/off value
    options: dict[int, float] | None = None  # the share of each option that was used

    def in_words(self) -> str:
        if self.pressed is not None:
            return f"on in {self.pressed:.1%} of steps"
        if self.options and len(self.options) <= _MOST_LISTED:
            return ", ".join(f"{option} in {share:.1%}" for option, share in self.options.items())
        if self.low is None:
            return "nothing recorded"
        return f"always {self.low:g}" if self.low == self.high else f"{self.low:g} to {self.high:g}"


class ChannelSummary(Stored):
    name: str
    form: str
    steps: int  # in which it was kept
    steps_with_nan: int
    values: list[Spread]

    def lines(self) -> list[str]:
        title = f'  "{self.name}", {self.form}'
        if self.steps_with_nan:
            title += f", NaN in {count(self.steps_with_nan, 'step')}"
        if [value.label for value in self.values] == [self.name]:
            return [f"{title}: {self.values[0].in_words()}"]
        return [title, *(f"    {value.label}: {value.in_words()}" for value in self.values)]


class Group(Stored):
    """Matches with the same channels, controls and rate."""

    matches: int
    first_file: str
    difference: str | None  # from the first group
    rate: float | None
    channels: list[ChannelSummary]
    controls: list[ChannelSummary]


class Score(Stored):
    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, scores: list[float]) -> Self | None:
        return cls(mean=fmean(scores), low=min(scores), high=max(scores)) if scores else None


class Summary(Stored):
    matches: int
    steps: int
    seconds: float | None  # of play; None unless every match has a rate
    bytes: int
    games: dict[str, int]  # with `players` and `endings`, in matches
    players: dict[str, int]
    endings: dict[str, int]
    score: Score | None
    wins: int
    losses: int
    events: dict[str, int]
    matches_with_positions: int
    matches_with_nan: int
    window: Service | None  # over the matches that a person played in playmimic's window
    late_steps: int | None  # in a game that does not wait
    groups: list[Group]

    def in_words(self) -> str:
        time = f", {duration(self.seconds)} of play" if self.seconds else ""
        score, decided = self.score, self.wins + self.losses
        facts = {
            "Games": _tally(self.games),
            "Players": _tally(self.players),
            "Endings": _tally(self.endings),
            "Score": score and f"{score.mean:g} on average, from {score.low:g} to {score.high:g}",
            "Wins": decided and f"{self.wins:,} of {decided:,}",
            "Events": _tally(self.events),
            "Positions": self.matches_with_positions
            and f"in {count(self.matches_with_positions, 'match')}",
        }
        lines = [
            f"{count(self.matches, 'match')}, {count(self.steps, 'step')}{time}, "
            f"{self.bytes / 1e6:,.2f} MB on disk",
            *(f"{name}: {fact or 'not recorded'}" for name, fact in facts.items()),
        ]
        if self.window:
            lines += self.window.lines()
        if late := late_in_words([(self.steps, self.late_steps)]):
            lines.append(late)
        for number, group in enumerate(self.groups, 1):
            lines.append("")
            if len(self.groups) > 1:
                lines.append(
                    f"Kind {number}: {count(group.matches, 'match')}, from {group.first_file}"
                )
            if group.difference:
                lines.append(f"Difference: {group.difference}")
            rate = f"{group.rate:.4g} steps a second" if group.rate else "not recorded"
            lines.append(f"Rate: {rate}")
            for title, parts in (("Channels:", group.channels), ("Controls:", group.controls)):
                lines += [title, *(line for part in parts for line in part.lines())]
        return "\n".join(lines)


def _tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} ({times:,})" for name, times in counts.items())


class _Meter:
    """Gathers a channel's summary a few steps at a time."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        listed = channel.role == "numbers" and (
            channel.kind != "box" or channel.size <= _MOST_LISTED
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
        self._channels = {channel.name: _Meter(channel) for channel in self.spec.observation}
        self._controls = {control.name: _Meter(control) for control in self.spec.action}

    def difference(self, spec: Spec) -> str | None:
        return spec_difference(self.spec, spec, we="this kind", they="kind 1")

    def add(self, match: Match, track: Track) -> bool:
        """Returns whether a channel or a control holds NaN."""
        self._matches += 1
        nans = [self._channels[name].add(steps) for name, steps in track.observations.items()]
        nans += [self._controls[name].add(steps) for name, steps in track.actions.items()]
        nans += [self._channels[name].add(frame[None]) for name, frame in _frames(match, track)]
        return any(nans)

    def summary(self, first: Spec) -> Group:
        return Group(
            matches=self._matches,
            first_file=self._first_file,
            difference=self.difference(first),
            rate=self.spec.rate,
            channels=[meter.summary() for meter in self._channels.values()],
            controls=[meter.summary() for meter in self._controls.values()],
        )


def _frames(match: Match, track: Track) -> Iterator[tuple[str, Array]]:
    with closing(match.connect()) as database:
        for place, channel in enumerate(match.spec.observation):
            if channel.role != "numbers":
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
