"""A page's requests: which are under way, which were blocked, and which found nothing."""

import asyncio
import re
from contextlib import suppress
from urllib.parse import urlsplit

from playwright.async_api import Page, Request, Response

from playmimic.connectors.browser.site import Site

_OPEN_ENDED = "fetch", "xhr", "media", "eventsource"  # The page itself waits for their bodies.
_OPTIONAL = re.compile(r"(?:favicon|apple-touch-icon)[^/]*$|\.map$")
_MAX_BLOCKED = 50


class Network:
    def __init__(self, page: Page, site: Site) -> None:
        self._site, self._under_way, self._is_quiet = site, set[Request](), asyncio.Event()
        self.blocked: dict[str, str] = {}  # hosts since the reset, each with a kind of request
        self.times_blocked = 0
        self.failures: list[str] = []
        self.was_used = False
        self._is_quiet.set()
        page.on("request", self._on_request)
        page.on("response", self._on_response)
        page.on("requestfinished", self._on_end)
        page.on("requestfailed", self._on_end)
        page.on("websocket", lambda socket: self.note_if_blocked(socket.url, "socket"))

    def note_if_blocked(self, url: str, kind: str) -> None:
        if host := self._site.blocked_host(url):
            self.times_blocked += 1
            if len(self.blocked) < _MAX_BLOCKED and self.blocked.get(host) != "script":
                self.blocked[host] = kind

    async def settle(self, seconds: float) -> None:
        """What takes longer is left to end when it will."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._is_quiet.wait(), seconds)
        self._under_way.clear()
        self._is_quiet.set()
        self.was_used = False

    def _on_request(self, request: Request) -> None:
        self.note_if_blocked(request.url, request.resource_type)
        self._under_way.add(request)
        self._is_quiet.clear()
        self.was_used = True

    def _on_response(self, response: Response) -> None:
        request, status = response.request, response.status
        if request.resource_type in _OPEN_ENDED or status >= 400:
            self._on_end(request)
        # A folder of files has no server to take a score, and that is no fault of the game's.
        is_missing = status in (404, 410) and request.method == "GET"
        is_broken = status >= 500 and not self._site.root
        if (is_missing or is_broken) and not _OPTIONAL.search(urlsplit(request.url).path):
            name = self._site.shortened(request.url).partition("?")[0]
            self.failures.append(f"Failed to load {name}: status {status}\n    at {name}:0:0")

    def _on_end(self, request: Request) -> None:
        self._under_way.discard(request)
        if not self._under_way:
            self._is_quiet.set()
