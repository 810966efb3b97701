"""Giving each finding an id that lasts from build to build.

A new id comes from the cause, or from the place on a coarse grid. One that an earlier report or
the file of accepted findings has for the same cause is kept.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import count, product
from typing import NamedTuple, TypeVar

from playmimic.compare.paths import DistanceScale
from playmimic.core.spec import Point
from playmimic.findings.accepted import Acceptance
from playmimic.findings.detector import Context
from playmimic.findings.detectors import DETECTORS
from playmimic.findings.finding import SAME_PLACE, Candidate, Finding, id_of_cause, is_id_of
from playmimic.findings.places import is_near, spots
from playmimic.findings.released import released_signatures

_CELLS_ALONG_DIAGONAL = 6
_OFF_CENTRE = 0.382  # Designers put things at round numbers, which must not lie between two cells.
_T = TypeVar("_T", Finding, Acceptance)


class Identity(NamedTuple):
    id: str
    earlier: Finding | None  # the same cause in the earlier build
    acceptance: Acceptance | None
    own_id: str | None  # where it is accepted by an id of the first release, which fits others too


def identify(
    candidates: Sequence[Candidate],
    context: Context,
    accepted: Sequence[Acceptance],
    reported: Sequence[Finding],
) -> Iterator[Identity]:
    """Of each candidate in turn. `reported` are the findings of this run's last report."""

    def from_own(old: Finding, candidate: Candidate) -> float | None:
        return DETECTORS[old.kind].distance(old, candidate, context)

    def from_earlier(old: Finding, candidate: Candidate) -> float | None:
        is_new = DETECTORS[old.kind].is_new_beside(old, candidate)
        return None if is_new else from_own(old, candidate)

    def from_line(line: Acceptance, candidate: Candidate) -> float | None:
        """An id that a run has given names that run's finding, and nothing else."""
        if not (finding := by_id.get(line.id)):
            return _from_line(line, candidate, context.scale)
        owners = [c for pairs in (olds, owns) for c, one in pairs.items() if one is finding]
        if owners:
            return 0 if candidate in owners else None
        return from_earlier(finding, candidate)

    # One that was last marked fixed by what may be luck has never been shown to be gone.
    still_open = [
        old for old in context.earlier_findings if old.status != "fixed" or old.may_be_luck
    ]
    reported = [one for one in reported if one.moment]
    olds, owns = (
        _pairs(candidates, still_open, from_earlier),
        _pairs(candidates, reported, from_own),
    )
    by_id = {one.id: one for one in (*reported, *context.earlier_findings)}
    lines = _pairs(candidates, list({line.id: line for line in accepted}.values()), from_line)

    taken = {old.id for old in still_open} | {line.id for line in accepted}
    kept = {candidate: own.id for candidate, own in owns.items() if own.id not in taken}
    kept |= {candidate: old.id for candidate, old in olds.items()}
    kept |= {candidate: line.id for candidate, line in lines.items()}
    taken.update(kept.values())
    for candidate in candidates:
        free = (name for name in _ids_for(candidate, context.scale) if name not in taken)
        taken.add(name := kept.get(candidate) or next(free))
        line = lines.get(candidate)
        is_shared = line and _had_released_id(name, candidate)
        is_shared = is_shared and not _is_named_by(name, None, candidate, context.scale)
        own_id = next(_ids_for(candidate, context.scale)) if is_shared else None
        yield Identity(name, olds.get(candidate), line, own_id)


def _pairs(
    candidates: Sequence[Candidate],
    others: Sequence[_T],
    distance: Callable[[_T, Candidate], float | None],
) -> dict[Candidate, _T]:
    """One to one, the closest first."""
    distances = [
        (found, number, row)
        for (number, candidate), (row, other) in product(enumerate(candidates), enumerate(others))
        if other.kind == candidate.kind and (found := distance(other, candidate)) is not None
    ]
    pairs: dict[int, int] = {}
    for _, number, row in sorted(distances):
        if number not in pairs and row not in pairs.values():
            pairs[number] = row
    return {candidates[number]: others[row] for number, row in pairs.items()}


def _from_line(line: Acceptance, candidate: Candidate, scale: DistanceScale | None) -> float | None:
    """How far a line is from what it accepts, or None if it is for something else."""
    if not _is_named_by(line.id, line.position, candidate, scale):
        return math.inf if _had_released_id(line.id, candidate) else None
    if candidate.signature or not (line.position and candidate.place and scale):
        return float(line.id != next(_ids_for(candidate, scale)))
    reach = scale.very_near if candidate.is_split_off else SAME_PLACE * scale.near
    is_there = is_near(candidate.places, [line.position], reach)
    return math.dist(candidate.place, line.position) if is_there else None


def _ids_for(candidate: Candidate, scale: DistanceScale | None) -> Iterator[str]:
    """Ever finer ones. The first that no other finding has is taken."""
    kind, place = candidate.kind, candidate.place
    for finer in count():
        if candidate.signature or not (place and scale):
            yield id_of_cause(kind, candidate.signature or "", digits=4 + finer)
        else:
            variant = _in_level(candidate.variant, candidate)
            yield _id_of_cell(kind, variant, place, _cell_side(scale.size) / 2**finer)


def _is_named_by(
    name: str, place: Point | None, candidate: Candidate, scale: DistanceScale | None
) -> bool:
    """Whether another run, which met it at `place` if that is known, may have given it this id."""
    kind, cause = candidate.kind, candidate.cause
    signatures = (
        [one.signature for one in (cause, *cause.shifted)] if cause else [candidate.signature]
    )
    if any(is_id_of(name, kind, signature) for signature in signatures if signature):
        return True
    if not (scale and candidate.place):
        return False
    near, side = scale.near, _cell_side(scale.size)
    if cause:
        is_local = cause.is_silent and len(spots(candidate.places, near)) == 1
        variants = {cause.signature} if is_local else set()
    else:
        # One who accepts a trap accepts less than that too.
        variants = set() if candidate.signature else {"", candidate.variant}
    variants |= {_in_level(variant, candidate) for variant in variants}  # The release had none.
    if place:
        cells = _cells([place], 2 * near, [side * 2.0**power for power in range(-3, 3)])
    else:
        sides = [_cell_side(scale.size * times) for times in (0.8, 1.25)]
        cells = _cells(candidate.places, near / 2, sides)
        cells += _cells([candidate.place], 0, [side / 2, side / 4])
    return any(name == _id_of_cell(kind, variant, *cell) for variant in variants for cell in cells)


def _in_level(variant: str, candidate: Candidate) -> str:
    return variant if candidate.level is None else f"{variant} in {candidate.level}"


def _had_released_id(name: str, candidate: Candidate) -> bool:
    outcomes = (one.trajectory.outcome for one in candidate.incidents if candidate.cause)
    signatures = {each for outcome in outcomes for each in released_signatures(outcome)}
    return any(is_id_of(name, candidate.kind, signature) for signature in signatures)


def _cell_side(size: float) -> float:
    return float(2.0 ** round(math.log2(size / _CELLS_ALONG_DIAGONAL)))


def _cells(
    places: Sequence[Point], reach: float, sides: Sequence[float]
) -> list[tuple[Point, float]]:
    moves = list(product((-reach, 0, reach), repeat=2))
    return [((x + dx, y + dy), side) for x, y in places for dx, dy in moves for side in sides]


def _id_of_cell(kind: str, variant: str, place: Point, side: float) -> str:
    cell = [math.floor(along / side + _OFF_CENTRE) for along in place]
    return id_of_cause(kind, f"{side} {cell}{variant}")
