"""What a set of recordings holds, for `inspect`."""

from collections.abc import Mapping
from statistics import fmean
from typing import Self

from playmimic.core.stored import Stored
from playmimic.core.words import count, duration, printable
from playmimic.recordings.handling import Service, late_in_words

MOST_LISTED = 24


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
        if self.options and len(self.options) <= MOST_LISTED:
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
    commonest: dict[str, int] | None = None  # of a text channel: how they begin, and their steps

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
