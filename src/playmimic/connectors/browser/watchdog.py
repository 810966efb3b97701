"""Waiting for a page: it may load for long, but a script that never returns is a hang."""

import asyncio
import time
from collections.abc import Awaitable
from typing import Any, TypeVar

from playwright.async_api import CDPSession

from playmimic.connectors.browser.site import Site
from playmimic.core.heartbeat import Call, keep_alive

OWN_SOURCE = "playmimic-bridge"
_POLL_SECONDS = 0.2
_GRACE_SECONDS, _GRACE_OF_A_LOAD = 1, 10  # A script that has been paused runs far slower.
_T = TypeVar("_T")


class EndlessScriptError(Exception):
    """It has been ended."""


class Watchdog:
    def __init__(self, session: CDPSession, site: Site, load_seconds: float) -> None:
        self._session, self._site, self._load_seconds = session, site, load_seconds
        self.patience: float | None = None  # seconds. None leaves a hang to the supervisor.
        self._files: dict[str, str] = {}  # by script id
        self._stack: list[Call] = []  # of the script that has not returned

    async def start(self) -> None:
        """A page that hangs takes only a few commands, so the debugger is there beforehand."""
        self._session.on("Debugger.scriptParsed", self._on_script)
        self._session.on("Debugger.paused", self._on_pause)
        await self._session.send("Debugger.enable", {"maxScriptsCacheSize": 0})
        await self._session.send("Debugger.setBreakpointsActive", {"active": False})

    def forget_scripts(self) -> None:
        self._files.clear()

    async def watch(self, work: Awaitable[_T], *, is_a_load: bool) -> _T:
        task, began, busy_seconds = asyncio.ensure_future(work), time.monotonic(), 0.0
        self._stack, grace = [], _GRACE_OF_A_LOAD if is_a_load else _GRACE_SECONDS
        while not (await asyncio.wait([task], timeout=_POLL_SECONDS))[0]:
            busy_seconds = (busy_seconds + _POLL_SECONDS) * bool(self._stack)
            if not self._stack:
                if (waited := time.monotonic() - began) < self._load_seconds:
                    keep_alive.beat()
                if waited > min(grace, self._load_seconds):
                    self._tell("Debugger.pause")
            elif self.patience and busy_seconds > self.patience:
                await self._session.send("Runtime.terminateExecution")
                task.cancel()
                raise EndlessScriptError
        return task.result()

    def _on_script(self, script: Any) -> None:
        self._files[script["scriptId"]] = self._site.shortened(script["url"]).partition("?")[0]

    def _on_pause(self, pause: Any) -> None:
        """It steps out of call after call. The last that it sees is the one that never returns."""
        calls = (
            Call(self._files.get(at["scriptId"], ""), at["lineNumber"] + 1, name or "anonymous")
            for at, name in ((f["location"], f["functionName"]) for f in pause["callFrames"][::-1])
        )
        self._stack = [call for call in calls if call.file not in ("", OWN_SOURCE)]
        keep_alive.note_stack(self._stack)
        self._tell("Debugger.stepOut" if self._stack else "Debugger.resume")

    def _tell(self, command: str) -> None:
        """The answer is not waited for, and it is no matter if the page has moved on."""
        sending = asyncio.ensure_future(self._session.send(command))
        sending.add_done_callback(lambda sent: sent.cancelled() or sent.exception())
