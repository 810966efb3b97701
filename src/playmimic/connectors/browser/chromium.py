"""Finding an installed Chromium or Chrome, and starting it."""

import os
import shutil
from pathlib import Path

from playwright.async_api import Browser, Error, Playwright

from playmimic.connectors.browser.site import Site
from playmimic.core.errors import InputError, WontStartError
from playmimic.core.words import shortened

_ON_PATH = "chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"
_INSTALLED_AT = (
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"%ProgramFiles%\Google\Chrome\Application\chrome.exe",
    r"%LocalAppData%\Google\Chrome\Application\chrome.exe",
    r"%ProgramFiles(x86)%\Microsoft\Edge\Application\msedge.exe",
)
_SWITCHES = (
    "--autoplay-policy=no-user-gesture-required",
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-accelerated-2d-canvas",  # Its pixels are read at each step, and must repeat.
)


def find_chromium(playwright: Playwright, named: str | None, folder: Path) -> str:
    if named:
        # As text, since on Windows it takes no Path before Python 3.12.
        if found := shutil.which(str(folder / Path(named).expanduser())) or shutil.which(named):
            return found
        raise InputError(f'The chromium "{named}" is not in {folder} or on PATH.')
    usual = *_ON_PATH, *map(os.path.expandvars, _INSTALLED_AT), playwright.chromium.executable_path
    if found := next(filter(None, map(shutil.which, usual)), None):
        return found
    raise InputError(
        "A [browser] game needs Chromium or Chrome, and neither was found. Install one "
        '("apt install chromium", or "playwright install chromium"), or set chromium = "PATH".'
    )


async def launch(playwright: Playwright, program: str, site: Site, *, is_visible: bool) -> Browser:
    # A proxy also holds back what no route would see: sockets, workers, prefetches and look-ups.
    bypass = ";".join(["<-loopback>", *site.hosts])
    try:
        return await playwright.chromium.launch(
            executable_path=program,
            headless=not is_visible,
            chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
            args=[*_SWITCHES, f"--proxy-server={site.proxy}", f"--proxy-bypass-list={bypass}"],
        )
    except Error as error:
        cause = shortened(error.message.partition("\n")[0], 200)
        if "sandbox" in error.message.replace("--no-sandbox", "").lower():
            cause = "its sandbox does not work here. Allow it user namespaces, or use Chrome"
        raise WontStartError(f"{program} did not start: {cause}.") from error
