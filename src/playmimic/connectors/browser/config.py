"""The `[browser]` table."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from playmimic.connectors.programs.game import AS_LIST, Positive, ScreenConfig, Side, Words

_HOST = re.compile(r"(?:\w+://)?((?:\*\.)?[\w-]+(?:\.[\w-]+)*(?::\d+)?)(?:/.*)?")
_BY = r"(\d+) *[x\N{MULTIPLICATION SIGN}*] *(\d+)"
EVENT = "events."  # before an event's name, among the expressions


def _host(given: str) -> str:
    if not (found := _HOST.fullmatch(given.strip().lower())):
        raise ValueError("it must be a host, such as cdn.example.com or *.example.com")
    return found[1]


def _width_and_height(given: object) -> list[str]:
    """A list is refused, since `size` has the height first, and nobody writes a screen's so."""
    if not (isinstance(given, str) and (found := re.fullmatch(_BY, given.strip().lower()))):
        raise ValueError('it must be the width by the height, such as "1280x720"')
    return [*found.groups()]


class BrowserConfig(ScreenConfig, frozen=True):
    url: str = Field(min_length=1)
    root: str | None = None  # the folder that is served. None: the page's own
    chromium: str | None = None
    rate: Annotated[Positive, Field(le=240)] = 15
    start_seconds: Positive = 30
    viewport: Annotated[tuple[Side, Side], BeforeValidator(_width_and_height)] = (1024, 768)
    keys: Words | None = None  # None: a whole keyboard
    pointer: bool | None = None  # None: unless `keys` are listed
    allow: Annotated[tuple[Annotated[str, AfterValidator(_host)], ...], AS_LIST] = ()
    position: str | None = None
    score: str | None = None
    level: str | None = None
    over: str | None = None
    won: str | None = None
    state: str | None = None
    events: dict[str, str] = Field(default_factory=dict)

    @property
    def has_pointer(self) -> bool:
        return self.keys is None if self.pointer is None else self.pointer

    @property
    def expressions(self) -> dict[str, str]:
        given = self.model_dump(include={"position", "score", "level", "over", "won", "state"})
        given |= {EVENT + name: code for name, code in self.events.items()}
        return {name: code.strip().rstrip(";") for name, code in given.items() if code}
