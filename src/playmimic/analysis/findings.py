"""Gathering the matches that went wrong in the same way."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from playmimic.core.spec import Point

# Addresses, process numbers and coordinates differ between two crashes of one cause. A number
# after these words says which crash it is.
_PARTICULARS = re.compile(
    r"(\b(?:signal|status|code|line|errno) -?\d+)|0x[0-9a-f]+|(?<![\w.])-?\d+(?:\.\d+)?(?:e-?\d+)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Fault:
    """One match that the game did not get through."""

    kind: Literal["crash", "hang"]
    cause: str | None
    log: str | None
    seed: int | None
    position: Point | None


@dataclass(frozen=True)
class Finding:
    id: str
    kind: Literal["crash", "hang"]
    position: Point | None
    matches: int
    blame: Literal["game", "bot", "unclear"]
    status: Literal["new", "known", "fixed"]
    cause: str | None
    log: str | None
    seeds: tuple[int, ...]


def gather(faults: Sequence[Fault]) -> list[Finding]:
    """A finding for each cause, the commonest first. Its first match stands for the rest."""
    by_cause: dict[str, list[Fault]] = {}
    for fault in faults:
        gist = _PARTICULARS.sub(lambda found: found[1] or "#", fault.cause or "")
        by_cause.setdefault(f"{fault.kind} {gist}", []).append(fault)
    findings: dict[str, Finding] = {}
    for cause, alike in sorted(by_cause.items()):
        first = alike[0]
        digest = hashlib.sha256(cause.encode(errors="replace")).hexdigest()
        names = (f"{first.kind}-{digest[:length]}" for length in range(4, len(digest)))
        name = next(name for name in names if name not in findings)
        findings[name] = Finding(
            id=name,
            kind=first.kind,
            position=next((fault.position for fault in alike if fault.position), None),
            matches=len(alike),
            blame="game",
            status="new",
            cause=first.cause,
            log=first.log,
            seeds=tuple(fault.seed for fault in alike if fault.seed is not None),
        )
    return sorted(findings.values(), key=lambda finding: -finding.matches)
