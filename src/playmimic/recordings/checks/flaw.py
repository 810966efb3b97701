"""One thing that is wrong, with where it is and what to do."""

from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias

from playmimic.recordings.match import Match

FlawKind: TypeAlias = Literal[
    "mixed specs",
    "nan",
    "leak",
    "lag",
    "blank input",
    "frozen pictures",
    "black pictures",
    "stuck button",
    "stick drift",
    "dropped steps",
    "idle",
    "rare button",
    "constant channel",
]
"""The worst first."""
HARMLESS: tuple[FlawKind, ...] = ("idle", "constant channel")
TRIM_IT = "Trim the match, or leave it out, in edits.toml."


@dataclass(frozen=True)
class Flaw:
    kind: FlawKind
    text: str
    advice: str
    channel: str | None = None  # that it lies in
    file: str | None = None
    source: str | None = None  # the file that it was imported from
    steps: tuple[int, int] | None = None  # of the file, whatever an edit trims
    seconds: tuple[float, float] | None = None

    def at(self, match: Match, steps: range | None = None) -> Self:
        span = (match.first_step + steps.start, match.first_step + steps.stop) if steps else None
        rate = None if match.spec.turn_based else match.spec.rate
        seconds = (round(span[0] / rate, 1), round(span[1] / rate, 1)) if span and rate else None
        source = match.header.source_name
        return replace(self, file=match.path.name, source=source, steps=span, seconds=seconds)

    @property
    def where(self) -> str | None:
        steps = self.steps and "steps {:,} to {:,}".format(*self.steps)
        seconds = self.seconds and "seconds {:g} to {:g}".format(*self.seconds)
        file = f"{self.file} (from {self.source})" if self.source else self.file
        return ", ".join(filter(None, (file, steps, seconds))) or None
