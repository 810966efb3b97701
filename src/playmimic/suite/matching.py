"""Whether two runs' findings are one fault."""

from playmimic.findings.finding import Finding

# Their cause names them wherever they strike. Others are of one map, or of one way to play it.
_OF_THE_CODE = {"crash", "hang", "error", "leak", "rule", "dead-control"}
_HELD = {"stuck", "trap"}  # A playtest and an exploration each have their word for it.


def is_same_fault(one: Finding, other: Finding, *, is_same_map: bool = True) -> bool:
    are_held = {one.kind, other.kind} <= _HELD
    if not are_held and (one.kind, one.signature) != (other.kind, other.signature):
        return False
    if one.radius and other.position:
        return is_same_map and one.is_at([other.position, *other.places], other.level)
    is_alike = (one.kind, one.signature, one.radius) == (other.kind, other.signature, other.radius)
    return is_alike and (is_same_map or one.kind in _OF_THE_CODE)
