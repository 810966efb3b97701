"""Every check, over a set of recordings."""

import math
import time
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import get_args

from playmimic.core.differences import spec_difference
from playmimic.core.progress import Advance, progress
from playmimic.core.words import count
from playmimic.recordings.health import hands, pictures
from playmimic.recordings.health.channels import Channels
from playmimic.recordings.health.flaw import Flaw, Kind
from playmimic.recordings.match import Match

_MOST_OF_A_KIND = 5


def find_flaws(matches: Sequence[Match], seconds: float = math.inf) -> list[Flaw]:
    """The worst first. Matches that there is no time for within `seconds` are not looked at."""
    kinds: list[list[Match]] = []
    for match in filter(len, matches):
        alike = (kind for kind in kinds if not _difference(kind[0], match))
        if (kind := next(alike, None)) is None:
            kinds.append(kind := [])
        kind.append(match)
    flaws = [_mixed(kinds[0][0], kind) for kind in kinds[1:]]
    deadline = time.monotonic() + seconds
    with progress("Checking the recordings") as advance:
        flaws += [flaw for kind in kinds for flaw in _flaws_in(kind, deadline, advance)]
    return sorted(flaws, key=lambda flaw: get_args(Kind).index(flaw.kind))


def in_words(flaws: Sequence[Flaw]) -> Iterator[str]:
    for _, alike in groupby(flaws, lambda flaw: flaw.kind):
        own = list(alike)
        for flaw, after in zip(
            own[:_MOST_OF_A_KIND], [*own[1:_MOST_OF_A_KIND], None], strict=False
        ):
            yield f"Warning: {flaw.text}" + (f" In {flaw.where}." if flaw.where else "")
            if after is None and len(own) > _MOST_OF_A_KIND:
                yield f"  `inspect --json` lists {len(own) - _MOST_OF_A_KIND:,} more like it."
            if after is None or after.advice != flaw.advice:
                yield f"  {flaw.advice}"


def _difference(first: Match, other: Match) -> str | None:
    return spec_difference(other.spec, first.spec, we="this kind", they="the first")


def _mixed(first: Match, kind: list[Match]) -> Flaw:
    return Flaw(
        kind="mixed specs",
        text=f"The specs are mixed, in {count(len(kind), 'match')}: {_difference(first, kind[0])}.",
        advice="One bot cannot learn from both. Leave the channel out in edits.toml, or keep each "
        "kind in a folder of its own.",
    ).at(kind[0])


def _flaws_in(matches: Sequence[Match], deadline: float, advance: Advance) -> Iterator[Flaw]:
    channels, every = Channels(matches[0].spec, sum(map(len, matches))), []
    for done, match in enumerate(matches):
        if done and time.monotonic() > deadline:
            break
        advance(done / len(matches))
        track = match.read_track()
        every.append(own := hands.Hands.of(match, track))
        yield from channels.add(own, track)
        yield from (*hands.drift(own), *hands.dropped_steps(own), *pictures.blind_spells(own))
    yield from (*hands.rests(every), *channels.flaws(), *pictures.lag(every))
    has_seen_all = len(every) == len(matches)
    yield from (flaw for flaw in hands.buttons(every) if has_seen_all or flaw.kind != "rare button")
