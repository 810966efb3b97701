"""A tab with the game's page in it, which is loaded anew for each match and stepped by hand."""

import asyncio
import json
import os
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from playwright.async_api import Error, async_playwright

from playmimic.connectors.browser.camera import Camera
from playmimic.connectors.browser.chromium import find_chromium, launch
from playmimic.connectors.browser.config import BrowserConfig
from playmimic.connectors.browser.console import Console
from playmimic.connectors.browser.keys import Key
from playmimic.connectors.browser.network import Network
from playmimic.connectors.browser.site import open_site
from playmimic.connectors.browser.watchdog import OWN_SOURCE, EndlessScriptError, Watchdog
from playmimic.core.arrays import Array
from playmimic.core.errors import ProgramError, ScriptError, StopKeyError, WontStartError
from playmimic.core.processes import SCRATCH
from playmimic.core.spec import Point
from playmimic.core.words import shortened

_PARTS = "clock animations loads log guards keyboard mouse person drawing view bridge"
_NOON = 1_750_000_000_000 - 11_200_000  # in milliseconds, on 15 June 2025
_SECONDS_FOR_A_LOAD, _MAX_ROUNDS, _MAX_REDIRECTS = 5, 200, 5  # in one step
_STORAGE = "cookies,file_systems,indexeddb,local_storage,cache_storage"
_T = TypeVar("_T")
FAILURES = EndlessScriptError, ScriptError, ProgramError


class Reading(NamedTuple):
    """What the page has to tell after a load or a step."""

    values: dict[str, Any]  # of the expressions
    failures: dict[str, str]  # of those that gave none
    log: list[str]
    picture: Array | None
    seconds: float  # that the game's scripts took


class Tab:
    def __init__(
        self, config: BrowserConfig, folder: Path, stack: ExitStack, *, is_visible: bool
    ) -> None:
        self._config, self._is_visible = config, is_visible
        self._site = open_site(config, folder, stack)
        scripts = files(__package__) / "scripts"
        self._source = "".join(
            (scripts / f"{part}.js").read_text("utf-8") for part in _PARTS.split()
        )
        self._script_id: str | None = None
        self._loop = asyncio.new_event_loop()
        stack.callback(self._loop.close)
        if scratch := os.getenv(SCRATCH):  # There, a profile is removed even if this is killed.
            os.environ.update(TMPDIR=scratch, TEMP=scratch)
        self._playwright = self._loop.run_until_complete(async_playwright().start())
        stack.callback(lambda: self._loop.run_until_complete(self._playwright.stop()))
        self._program = find_chromium(self._playwright, config.chromium, folder)
        self._loop.run_until_complete(self._start())

    @property
    def blocked_hosts(self) -> Collection[str]:
        return self._network.blocked

    def load(self, seed: int, *, wants_picture: bool) -> Reading:
        if self._is_broken:
            self._loop.run_until_complete(self._browser.close())
            self._loop.run_until_complete(self._start())
        return self._run(self._load(seed, wants_picture), is_a_load=True)

    def step(
        self,
        held: Collection[Key | int],
        place: Point | None,
        seconds: float,
        *,
        wants_picture: bool = False,
        is_paced: bool = False,
        may_be_looked_at: bool = True,
    ) -> Reading:
        self._elapsed += seconds
        request = {
            "keys": [each._asdict() for each in held if isinstance(each, Key)],
            "buttons": [each for each in held if isinstance(each, int)],
            "share": place,
            "milliseconds": 1000 * seconds,
            "isPaced": is_paced,
            "wantsPicture": wants_picture,
            "isSeen": wants_picture or may_be_looked_at,
        }
        return self._run(self._read("step", request, wants_picture))

    def look(self) -> Array:
        return self._run(self._picture_now())

    def call(self, function: str, *arguments: Any) -> Any:
        """One of scripts/bridge.js."""
        return self._run(self._call(function, *arguments))

    def syntax_error(self, code: str) -> str | None:
        request = {"expression": f"({code}\n)", "sourceURL": "", "persistScript": False}
        reply = self._run(self._session.send("Runtime.compileScript", request))
        details = reply.get("exceptionDetails")
        return details and details["exception"]["description"]

    def megabytes(self) -> float:
        """That the page still refers to."""
        self._run(self._session.send("HeapProfiler.collectGarbage"))
        used = self._run(self._session.send("Runtime.getHeapUsage"))
        parts = "usedSize", "embedderHeapUsedSize", "backingStorageSize"
        return float(sum(used.get(part, 0) for part in parts)) / (1 << 20)

    @contextmanager
    def counting_blocks(self) -> Iterator[Callable[[], set[object]]]:
        """From the next load on, what it yields tells the blocks that ran since its last call."""

        def take() -> set[object]:
            scripts = self._run(self._session.send("Profiler.takePreciseCoverage"))["result"]
            return {
                (script["url"], block["startOffset"], block["endOffset"], block["count"] > 0)
                for script in scripts
                if script["url"] not in ("", OWN_SOURCE)
                for function in script["functions"]
                if function["ranges"][0]["count"]
                for block in function["ranges"]
            }

        self._run(self._session.send("Profiler.enable"))
        detail = {"callCount": True, "detailed": True}
        self._run(self._session.send("Profiler.startPreciseCoverage", detail))
        try:
            yield take
        finally:
            self._run(self._session.send("Profiler.stopPreciseCoverage"))

    def _run(self, work: Awaitable[_T], *, is_a_load: bool = False) -> _T:
        watched = self.watchdog.watch(self._unless_crashed(work), is_a_load=is_a_load)
        try:
            return self._loop.run_until_complete(watched)
        except Error as error:
            self._is_broken = True
            if self._is_visible and self._page.is_closed():
                raise StopKeyError("The window was closed.") from error
            raise ProgramError(f"The page is gone: {_gist(error)}.") from error

    async def _unless_crashed(self, work: Awaitable[_T]) -> _T:
        """A page whose process has died answers nothing more."""
        self._task = asyncio.current_task()
        try:
            return await work
        except asyncio.CancelledError:
            if not self._is_broken:
                raise
            raise ProgramError("The page's process crashed, as when memory runs out.") from None

    def _on_crash(self, _: object) -> None:
        self._is_broken = True
        if self._task:
            self._task.cancel()

    async def _start(self) -> None:
        config, site = self._config, self._site
        self._browser = await launch(
            self._playwright, self._program, site, is_visible=self._is_visible
        )
        width, height = config.viewport
        context = await self._browser.new_context(
            viewport={"width": width, "height": height},
            locale="en-US",
            timezone_id="UTC",
            accept_downloads=False,
            bypass_csp=True,  # It would forbid the expressions.
        )
        self._page = page = await context.new_page()
        self._session = session = await context.new_cdp_session(page)
        self._network, self._camera = Network(page, site), Camera(session, config.size)
        self.watchdog = Watchdog(session, site, config.start_seconds)
        self._is_broken, self._script_id, self._task = False, None, None
        page.on("crash", self._on_crash)
        page.on("filechooser", lambda _: None)  # With a listener, none is shown.
        context.on("page", self._close_new_tab)
        await session.send("Page.enable")
        await session.send("Runtime.enable")
        await self.watchdog.start()

    async def _close_new_tab(self, page: Any) -> None:
        with suppress(Error):
            await page.close()

    async def _load(self, seed: int, wants_picture: bool) -> Reading:
        if self._script_id:
            await self._call("retire")
        wipe = {"origin": self._site.origin, "storageTypes": _STORAGE}
        await self._session.send("Storage.clearDataForOrigin", wipe)
        self._network.blocked.clear()
        self._network.failures.clear()
        self._console, self._seed, self._elapsed = Console(self._site, self._network), seed, 0.0
        await self._visit(self._site.url)
        reading = await self._read("read", wants_picture, wants_picture)
        if self._console.lost_names and self._is_inert:
            hosts = [host for host, kind in self._network.blocked.items() if kind == "script"]
            raise WontStartError(
                f"The page needs {self._console.lost_names[0]}, and its scripts from other hosts "
                f"were blocked. To load them, set allow = {json.dumps(hosts)}."
            )
        return reading

    async def _visit(self, url: str) -> None:
        config, session = self._config, self._session
        elapsed = round(1000 * self._elapsed)
        settings = {
            "seed": (self._seed + 7919 * elapsed) % 2**31,
            "epoch": _NOON + self._seed % 3600 * 1001 + elapsed,  # Some games seed from the date.
            "size": config.size,
            "isVisible": self._is_visible,
            "expressions": config.expressions,
        }
        source = (
            f"((settings, OWN_SOURCE) => {{{self._source}}})"
            f"({json.dumps(settings)}, '{OWN_SOURCE}')\n//# sourceURL={OWN_SOURCE}"
        )
        if self._script_id:
            old = {"identifier": self._script_id}
            await session.send("Page.removeScriptToEvaluateOnNewDocument", old)
        added = await session.send("Page.addScriptToEvaluateOnNewDocument", {"source": source})
        self._script_id = added["identifier"]
        self.watchdog.forget_scripts()
        try:
            if "#" in url:  # It would only scroll.
                await self._page.goto("about:blank")
            response = await self._page.goto(url, timeout=0)
        except Error as error:
            blocked = ", ".join(self._network.blocked)
            why = f"it leads to {blocked}, which allow must name" if blocked else _gist(error)
            raise WontStartError(f"{config.url} could not be loaded: {why}.") from error
        if response and not response.ok and not self._elapsed:
            raise WontStartError(f"{config.url} could not be loaded: status {response.status}.")

    async def _read(self, function: str, argument: Any, wants_picture: bool) -> Reading:
        """Once all has been loaded that the page asked for, and it is where it wanted to go."""
        told = json.loads(await self._call(function, argument))
        seconds, entries, redirects = told["seconds"], told["log"], 0
        for _ in range(_MAX_ROUNDS):
            if destination := told["destination"]:
                self._network.note_if_blocked(destination, "link")
            if destination and self._site.is_a_page(destination) and redirects < _MAX_REDIRECTS:
                redirects += 1
                await self._visit(destination)
            elif not self._network.was_used:
                break
            patience = _SECONDS_FOR_A_LOAD if self._elapsed else self._config.start_seconds / 2
            await self._network.settle(patience)
            told = json.loads(await self._call("read", wants_picture))
            entries += told["log"]
        log, self._is_inert = self._console.lines(entries), told["isInert"]
        if told["fatal"]:
            message, _, stack = self._console.text_of(told["fatal"]).partition("\n")
            raise ScriptError(message, stack)
        await self._camera.note_step(needs_frames=self._is_visible or told["needsFrames"])
        picture = await self._camera.picture(told["picture"]) if wants_picture else None
        return Reading(told["values"], told["failures"], log, picture, seconds)

    async def _picture_now(self) -> Array:
        return await self._camera.picture(await self._call("picture"))

    async def _call(self, function: str, *arguments: Any) -> Any:
        request = {
            "expression": f"window.playmimic?.{function}({json.dumps(arguments)[1:-1]})",
            "awaitPromise": True,
            "returnByValue": True,
        }
        reply = await self._session.send("Runtime.evaluate", request)
        if details := reply.get("exceptionDetails"):
            raise RuntimeError(details.get("exception", details).get("description", details))
        return reply["result"].get("value")


def _gist(error: Error) -> str:
    return shortened(error.message.partition("\n")[0].partition(": ")[2].rstrip("."), 200)
