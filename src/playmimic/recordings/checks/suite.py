"""Every check, over a set of recordings."""

import math
import time
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, zip_longest
from typing import get_args

from playmimic.core.differences import spec_difference
from playmimic.core.progress import Advance, progress, remark
from playmimic.core.words import count, printable
from playmimic.recordings.checks import actions, observations
from playmimic.recordings.checks.flaw import HARMLESS, Flaw, FlawKind
from playmimic.recordings.folder import group_by_spec
from playmimic.recordings.match import Match

_MAX_OF_A_KIND = 5
_SHARE_OF_TRAINING = 0.01


def find_flaws(matches: Sequence[Match], seconds: float = math.inf) -> list[Flaw]:
    """The worst first. Matches that there is no time for within `seconds` are not looked at."""
    groups, deadline = group_by_spec(filter(len, matches)), time.monotonic() + seconds
    flaws = [_mixed(groups[0][0], group) for group in groups[1:]]
    with progress("Checking the recordings") as advance:
        flaws += [flaw for group in groups for flaw in _flaws_in(group, deadline, advance)]
    return sorted(flaws, key=lambda flaw: get_args(FlawKind).index(flaw.kind))


def warning_lines(flaws: Sequence[Flaw]) -> Iterator[str]:
    for _, (*alike,) in groupby(flaws, lambda flaw: flaw.kind):
        for flaw, after in zip_longest(shown := alike[:_MAX_OF_A_KIND], shown[1:]):
            yield f"Warning: {flaw.text}" + (f" In {flaw.where}." if flaw.where else "")
            if after is None and len(alike) > len(shown):
                yield f"  `inspect --json` lists {len(alike) - len(shown):,} more like it."
            if after is None or after.advice != flaw.advice:
                yield f"  {flaw.advice}"


def warn_of_flaws(matches: Sequence[Match], unseen: Collection[str], minutes: float) -> None:
    """Before training: of those that would harm a bot that does not see these channels."""
    flaws = find_flaws(matches, _SHARE_OF_TRAINING * 60 * minutes)
    harmless = (*HARMLESS, "mixed specs", "nan")  # Training itself refuses the last two.
    harmful = [flaw for flaw in flaws if flaw.kind not in harmless and flaw.channel not in unseen]
    for line in warning_lines(harmful):
        remark(printable(line))


def _mixed(first: Match, group: list[Match]) -> Flaw:
    difference = spec_difference(group[0].spec, first.spec, we="this kind", they="the first")
    return Flaw(
        "mixed specs",
        f"The specs are mixed, in {count(len(group), 'match')}: {difference}.",
        "One bot cannot learn from both. Leave the channel out in edits.toml, or keep each kind "
        "in a folder of its own.",
    ).at(group[0])


def _flaws_in(matches: Sequence[Match], deadline: float, advance: Advance) -> Iterator[Flaw]:
    sample, traces = observations.NumberSample(matches[0].spec, sum(map(len, matches))), []
    for done, match in enumerate(matches):
        if done and time.monotonic() > deadline:
            break
        advance(done / len(matches))
        track = match.read_track()
        traces.append(trace := actions.ActionTrace(match, track))
        sample.add(trace, track)
        yield from observations.nans(match, track)
        for check in (actions.drift, actions.dropped_steps, observations.dead_pictures):
            yield from check(trace)
    yield from (*actions.pauses(traces), *sample.flaws(), *observations.lag(traces))
    has_all = len(traces) == len(matches)
    yield from (flaw for flaw in actions.buttons(traces) if has_all or flaw.kind != "rare button")
