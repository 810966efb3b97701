"""A finding's id comes from its cause, or from its place on a coarse grid."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from itertools import count, product

from playmimic.compare.yardstick import Yardstick
from playmimic.core.spec import Point
from playmimic.findings.findings import Lead
from playmimic.findings.places import spots
from playmimic.findings.released import released_signatures

_CELLS_ALONG_DIAGONAL = 6
_OFF_CENTRE = 0.382  # Designers put things at round numbers, which must not lie between two cells.
_DIGITS = 4


def id_of_cause(kind: str, signature: str, digits: int = _DIGITS) -> str:
    digest = hashlib.sha256(f"{kind} {signature}".encode(errors="replace")).hexdigest()
    return f"{kind}-{digest[:digits]}"


def ids_for(lead: Lead, yardstick: Yardstick | None) -> Iterator[str]:
    """The first that no other finding has is taken."""
    for finer in count():
        if lead.signature or not (lead.place and yardstick):
            yield id_of_cause(lead.kind, lead.signature or "", _DIGITS + finer)
        else:
            yield _id_of_cell(lead.kind, lead.variant, lead.place, _side(yardstick.size) / 2**finer)


def is_named_by(name: str, place: Point | None, lead: Lead, yardstick: Yardstick | None) -> bool:
    """Whether another run, which met it at `place` if that is known, may have given it this id."""
    signatures = [lead.signature]
    if lead.cause:
        signatures = [cause.signature for cause in (lead.cause, *lead.cause.shifted)]
    digits = len(name.rpartition("-")[2])
    if any(name == id_of_cause(lead.kind, each, digits) for each in signatures if each):
        return True
    if not (yardstick and lead.place):
        return False
    near, side = yardstick.near, _side(yardstick.size)
    variants = {"", lead.variant}  # One who accepts a trap accepts less than that too.
    if lead.cause:
        if not lead.cause.is_silent or len(spots(lead.places, near)) > 1:
            return False
        variants = {lead.cause.signature}
    elif lead.signature:
        return False
    if place:
        cells = _cells([place], 2 * near, [side * 2.0**power for power in range(-3, 3)])
    else:
        sides = [_side(yardstick.size * times) for times in (0.8, 1.25)]
        cells = [
            *_cells(lead.places, near / 2, sides),
            *_cells([lead.place], 0, [side / 2, side / 4]),
        ]
    return any(name == _id_of_cell(lead.kind, one, *cell) for one in variants for cell in cells)


def had_released_id(name: str, lead: Lead) -> bool:
    """Such an id may stand for several crashes or hangs."""
    outcomes = (one.outing.outcome for one in lead.incidents if lead.cause)
    signatures = {each for outcome in outcomes for each in released_signatures(outcome)}
    digits = len(name.rpartition("-")[2])
    return any(name == id_of_cause(lead.kind, each, digits) for each in signatures)


def _side(size: float) -> float:
    return float(2.0 ** round(math.log2(size / _CELLS_ALONG_DIAGONAL)))


def _cells(
    places: Sequence[Point], reach: float, sides: Sequence[float]
) -> list[tuple[Point, float]]:
    moves = list(product((-reach, 0, reach), repeat=2))
    return [((x + dx, y + dy), side) for x, y in places for dx, dy in moves for side in sides]


def _id_of_cell(kind: str, variant: str, place: Point, side: float) -> str:
    cell = [math.floor(along / side + _OFF_CENTRE) for along in place]
    return id_of_cause(kind, f"{side} {cell}{variant}")
