"""The file in which users accept known findings, one a line."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from playmimic.analysis.findings import Finding, Kind
from playmimic.core.errors import InputError
from playmimic.core.spec import Point
from playmimic.core.text import read_text

ACCEPTED_FILE = "accepted-findings.txt"

_NUMBER = r"[-+]?\d+(?:\.\d*)?(?:e[-+]?\d+)?"
_ID = re.compile(rf"(?P<kind>{'|'.join(get_args(Kind))})-[0-9a-f]{{4,}}\b", re.IGNORECASE)
_AT = re.compile(r"\s+at\s+\(?\s*(?=[-+]?\d)", re.IGNORECASE)
_PLACE = re.compile(rf"({_NUMBER})\s*[,;\s]\s*({_NUMBER})\s*\)?(?![\d.]|\s*[,;]\s*[-+]?\d)", re.I)
# A word processor or a ticket system may have made these of a hyphen.
_HYPHENS = str.maketrans(dict.fromkeys("\u2010\u2011\u2013\u2212", "-"))


@dataclass(frozen=True)
class Acceptance:
    id: str
    kind: str
    position: Point | None
    reason: str


def line_for(finding: Finding) -> str:
    if finding.position and finding.radius:
        return f"{finding.id} at {finding.position[0]:.6g}, {finding.position[1]:.6g}"
    return finding.id


def read_accepted(path: Path) -> list[Acceptance]:
    accepted = []
    for number, typed in enumerate(read_text(path).split("\n"), start=1):
        line = typed.translate(_HYPHENS).strip("\ufeff\x1a").strip()
        if line and not line.startswith("#"):
            accepted.append(_read_line(line, f"{path}, line {number}"))
    return accepted


def _read_line(line: str, where: str) -> Acceptance:
    if not (name := _ID.match(line)):
        raise InputError(
            f'{where}: "{line:.40}" does not begin with a finding\'s id, such as crash-3fa2. '
            "A comment begins with #."
        )
    rest, position = line[name.end() :], None
    if at := _AT.match(rest):
        if not (place := _PLACE.match(rest, at.end())):
            raise InputError(f'{where}: write the place as two numbers, such as "at 41.5, 17".')
        rest, position = rest[place.end() :], (float(place[1]), float(place[2]))
    return Acceptance(name[0].lower(), name["kind"].lower(), position, rest.lstrip(" \t\xa0#:,;-"))
