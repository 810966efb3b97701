"""What a set of recordings holds, for `inspect`."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from math import fsum
from statistics import fmean
from typing import Self

import numpy as np

from playmimic.core.arrays import Array
from playmimic.core.differences import spec_difference
from playmimic.core.progress import progress
from playmimic.core.spec import Channel, Spec, array_to_text
from playmimic.core.stored import Stored
from playmimic.core.words import count, duration, printable, shortened
from playmimic.recordings.folder import group_by_spec
from playmimic.recordings.match import Match, Track
from playmimic.recordings.schema import InputStats

_MAX_LISTED, _SHOWN_TEXTS, _SHOWN_LETTERS = 24, 3, 80


class ValueSummary(Stored):
    """Of one value of a channel, or of all values of a large one."""

    label: str
    low: float | None = None  # None where no number was recorded
    high: float | None = None
    pressed: float | None = None  # the share of steps, for an on/off value
    options: dict[int, float] | None = None  # the share of each option that was used

    def in_words(self) -> str:
        if self.pressed is not None:
            return f"on in {self.pressed:.1%} of steps"
        if self.options and len(self.options) <= _MAX_LISTED:
            return ", ".join(f"{option} in {share:.1%}" for option, share in self.options.items())
        if self.low is None:
            return "nothing recorded"
        return f"always {self.low:g}" if self.low == self.high else f"{self.low:g} to {self.high:g}"


class ChannelSummary(Stored):
    name: str
    form: str
    steps: int  # in which it was kept
    steps_with_nan: int
    values: list[ValueSummary]
    commonest: dict[str, int] | None  # of a text channel: how they begin, and their steps

    def lines(self) -> list[str]:
        title = f'  "{self.name}", {self.form}'
        if self.steps_with_nan:
            title += f", NaN in {count(self.steps_with_nan, 'step')}"
        if self.commonest:
            shares = ((printable(text), n / self.steps) for text, n in self.commonest.items())
            return [title, *(f'    "{text}" in {share:.1%} of steps' for text, share in shares)]
        if [value.label for value in self.values] == [self.name]:
            return [f"{title}: {self.values[0].in_words()}"]
        return [title, *(f"    {value.label}: {value.in_words()}" for value in self.values)]


class GroupSummary(Stored):
    """Of matches with the same channels, controls and rate."""

    matches: int
    first_file: str
    difference: str | None  # from the first group
    rate: float | None
    channels: list[ChannelSummary]
    controls: list[ChannelSummary]


class InputSummary(Stored):
    """`InputStats` over several matches."""

    steps: int
    dropped_steps: int
    matches_with_drops: int
    drift: list[str]  # a sentence for each stick, about the match in which it did the most harm

    @classmethod
    def of(cls, matches: Iterable[tuple[int, InputStats | None]]) -> Self | None:
        """From each match's number of steps and its stats."""
        if not (known := [(steps, stats) for steps, stats in matches if stats]):
            return None
        drifts = [(axis, rest, s.dead_zone) for _, s in known for axis, rest in s.drift.items()]
        worst = {drift[0]: drift for drift in sorted(drifts, key=lambda d: abs(d[1]) - d[2])}
        return cls(
            steps=sum(steps for steps, _ in known),
            dropped_steps=sum(stats.dropped_steps for _, stats in known),
            matches_with_drops=sum(stats.dropped_steps > 0 for _, stats in known),
            drift=[drift_in_words(*worst[axis]) for axis in sorted(worst)],
        )

    def lines(self) -> list[str]:
        dropped = "none"
        if self.dropped_steps:
            share = self.dropped_steps / (self.steps + self.dropped_steps)
            where = count(self.matches_with_drops, "match")
            dropped = f"{self.dropped_steps:,} ({share:.1%} of the time), in {where}"
        return [f"Dropped steps: {dropped}", *self.drift]


class RecordingsSummary(Stored):
    matches: int
    steps: int
    seconds: float | None  # of play; None unless every match has a rate
    bytes: int
    games: dict[str, int]  # with `players`, `endings` and `signals`, in matches
    players: dict[str, int]
    endings: dict[str, int]
    signals: dict[str, int]
    score: dict[str, float] | None  # its mean, low and high
    wins: int
    losses: int
    events: dict[str, int]
    matches_with_positions: int
    matches_with_nan: int
    window: InputSummary | None  # over the matches that a person played in playmimic's window
    late_steps: int | None  # in a game that does not wait
    groups: list[GroupSummary]

    def in_words(self) -> str:
        time = f", {duration(self.seconds)} of play" if self.seconds else ""
        score, decided, placed = self.score, self.wins + self.losses, self.matches_with_positions
        facts = {
            "Games": _tally(self.games),
            "Players": _tally(self.players),
            "Endings": _tally(self.endings),
            "Score": score and "{mean:g} on average, from {low:g} to {high:g}".format(**score),
            "Wins": decided and f"{self.wins:,} of {decided:,}",
            "Events": _tally(self.events),
            "Positions": placed and f"in {count(placed, 'match')}",
        }
        lines = [
            f"{count(self.matches, 'match')}, {count(self.steps, 'step')}{time}, "
            f"{self.bytes / 1e6:,.2f} MB on disk",
            *(f"{name}: {fact or 'not recorded'}" for name, fact in facts.items()),
            *([f"Signals: {_tally(self.signals)}"] if self.signals else ()),
            *(self.window.lines() if self.window else ()),
        ]
        if late := late_in_words([(self.steps, self.late_steps)]):
            lines.append(late)
        for number, group in enumerate(self.groups, 1):
            lines.append("")
            if len(self.groups) > 1:
                size = count(group.matches, "match")
                lines.append(f"Kind {number}: {size}, from {group.first_file}")
            if group.difference:
                lines.append(f"Difference: {group.difference}")
            rate = f"{group.rate:.4g} steps a second" if group.rate else "not recorded"
            lines.append(f"Rate: {rate}")
            for title, parts in (("Channels:", group.channels), ("Controls:", group.controls)):
                lines += [title, *(line for part in parts for line in part.lines())]
        return "\n".join(lines)


def _tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} ({times:,})" for name, times in counts.items())


def late_in_words(matches: Iterable[tuple[int, int | None]]) -> str | None:
    """From each match's steps and late steps. Nothing for a game that waits."""
    if not (timed := [(steps, late) for steps, late in matches if late is not None and steps]):
        return None
    steps, late = map(sum, zip(*timed, strict=True))
    advice = " Lower the rate or --workers." if late > 0.05 * steps else ""
    return f"Late steps: {late:,} of {steps:,} ({late / steps:.1%}).{advice}"


def drift_in_words(axis: str, rest: float, dead_zone: float) -> str:
    start = f"The gamepad drifts: {axis} rests at {rest:g}"
    if abs(rest) <= dead_zone:
        return f"{start}, which the dead zone of {dead_zone:g} takes out."
    return f"{start}, past the dead zone of {dead_zone:g}. Raise dead_zone with --bindings."


def summarise(matches: Sequence[Match]) -> RecordingsSummary:
    """Reads every step and picture, so that a damaged file is named."""
    groups: list[GroupSummary] = []
    scores: list[float] = []
    events, signals = Counter[str](), Counter[str]()
    done = with_positions = with_nan = 0
    with progress("Reading the recordings") as advance:
        for group in group_by_spec(matches):
            stats = _GroupStats(group[0].spec)
            for match in group:
                advance((done := done + 1) / len(matches))
                match.check_structure()
                track = match.read_track()
                score = float(track.rewards.sum())
                with_nan += stats.add(match, track) or not np.isfinite(score)
                if match.header.has_rewards and np.isfinite(score):
                    scores.append(score)
                with_positions += track.positions is not None
                events.update(name for _, name in track.events)
                signals.update(match.read_signals().names)
            groups.append(stats.summary(group, first=matches[0].spec))
    seconds = [len(match) / match.spec.rate for match in matches if match.spec.rate]
    late = [steps for match in matches if (steps := match.outcome.late_steps) is not None]
    return RecordingsSummary(
        matches=len(matches),
        steps=sum(map(len, matches)),
        seconds=fsum(seconds) if len(seconds) == len(matches) else None,
        bytes=sum(match.path.stat().st_size for match in matches),
        games=Counter(filter(None, (match.header.game for match in matches))),
        players=Counter(filter(None, (match.header.player for match in matches))),
        endings=Counter(match.outcome.ending for match in matches),
        signals=signals,
        score={"mean": fmean(scores), "low": min(scores), "high": max(scores)} if scores else None,
        wins=sum(match.outcome.won is True for match in matches),
        losses=sum(match.outcome.won is False for match in matches),
        events=dict(events.most_common()),
        matches_with_positions=with_positions,
        matches_with_nan=with_nan,
        window=InputSummary.of((len(match), match.outcome.handling) for match in matches),
        late_steps=sum(late) if late else None,
        groups=groups,
    )


class _GroupStats:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._channels = {
            each.name: _ChannelStats(each) for each in spec.without_text().observation
        }
        self._controls = {each.name: _ChannelStats(each) for each in spec.action}

    def add(self, match: Match, track: Track) -> bool:
        """Returns whether a channel or a control holds NaN."""
        nans = [self._channels[name].add(steps) for name, steps in track.observations.items()]
        nans += [self._controls[name].add(steps) for name, steps in track.actions.items()]
        for channel in (each for each in match.spec.observation if each.role != "numbers"):
            # The matches of a group may differ in their texts.
            stats = self._channels.setdefault(channel.name, _ChannelStats(channel))
            frames = match.read_frames(channel.name, range(len(track.rewards)))
            nans += [stats.add(frame[None]) for frame in frames]
        return any(nans)

    def summary(self, matches: Sequence[Match], first: Spec) -> GroupSummary:
        return GroupSummary(
            matches=len(matches),
            first_file=matches[0].path.name,
            difference=spec_difference(self._spec, first, we="this kind", they="kind 1"),
            rate=self._spec.rate,
            channels=[stats.summary() for stats in self._channels.values()],
            controls=[stats.summary() for stats in self._controls.values()],
        )


class _ChannelStats:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        is_short = channel.kind != "box" or channel.size <= _MAX_LISTED
        is_listed = channel.columns or (channel.role == "numbers" and is_short)
        self._labels = [] if channel.is_text else channel.labels if is_listed else [channel.name]
        self._low = self._high = np.full(len(self._labels), np.nan)
        self._uses = [Counter[int]() for _ in self._labels]
        self._texts = Counter[str]()
        self._steps = self._steps_with_nan = 0

    def add(self, steps: Array) -> bool:
        """Returns whether they hold NaN."""
        self._steps += len(steps)
        if self._channel.is_text:
            self._texts.update(shortened(array_to_text(text), _SHOWN_LETTERS) for text in steps)
        if self._channel.is_text or not steps.size:
            return False
        values = steps.reshape(-1, len(self._labels))
        self._low = np.fmin(self._low, np.fmin.reduce(values))
        self._high = np.fmax(self._high, np.fmax.reduce(values))
        if self._channel.kind != "box":
            for uses, column in zip(self._uses, values.T, strict=True):
                uses.update(column.tolist())
        with_nan = int(np.isnan(steps).reshape(len(steps), -1).any(axis=1).sum())
        self._steps_with_nan += with_nan
        return with_nan > 0

    def summary(self) -> ChannelSummary:
        return ChannelSummary(
            name=self._channel.name,
            form=self._channel.form,
            steps=self._steps,
            steps_with_nan=self._steps_with_nan,
            values=[*map(self._value, self._labels, self._low, self._high, self._uses)],
            commonest=dict(self._texts.most_common(_SHOWN_TEXTS)) or None,
        )

    def _value(self, label: str, low: float, high: float, uses: Counter[int]) -> ValueSummary:
        if np.isnan(low):
            return ValueSummary(label=label)
        shares = {option: times / self._steps for option, times in sorted(uses.items())}
        if self._channel.kind == "multi_binary":
            return ValueSummary(label=label, low=low, high=high, pressed=shares.get(1, 0))
        return ValueSummary(label=label, low=low, high=high, options=shares or None)
