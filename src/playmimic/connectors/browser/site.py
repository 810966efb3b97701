"""Where a page comes from and what it may reach: its own files on loopback, and nothing else."""

import threading
from contextlib import ExitStack
from fnmatch import fnmatch
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlsplit

from playmimic.connectors.browser.config import BrowserConfig
from playmimic.core.errors import InputError

_LOOPBACK = "127.0.0.1"
_TYPES = {".js": "text/javascript", ".mjs": "text/javascript", ".wasm": "application/wasm"}
_ENCODINGS = {".gz": "gzip", ".br": "br"}  # Unity's builds leave these to the server.
_HEADERS = {
    "Cache-Control": "max-age=86400",  # Each match loads the page anew.
    # An engine's threads need these two.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Embedder-Policy": "credentialless",
}


class Site(NamedTuple):
    url: str
    root: Path | None  # None: a server of the user's has the game
    hosts: tuple[str, ...]  # patterns of those that may be reached
    proxy: str  # which refuses all others

    @property
    def origin(self) -> str:
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"

    def blocked_host(self, url: str) -> str | None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https", "ws", "wss"):
            return None
        port = parts.port or (443 if parts.scheme in ("https", "wss") else 80)
        names = parts.hostname or "", f"{parts.hostname}:{port}"
        is_allowed = any(fnmatch(name, pattern) for name in names for pattern in self.hosts)
        return None if is_allowed else names[parts.port is not None]

    def is_a_page(self, url: str) -> bool:
        """Of the game's, and so worth following a link to."""
        if not url.startswith(f"{self.origin}/"):
            return False
        file = self.root and file_for(self.root, url)
        return not self.root or bool(file and file.suffix.lower() in (".html", ".htm"))

    def shortened(self, text: str) -> str:
        """Without the origin, whose port is another in each worker."""
        return text.replace(f"{self.origin}/", "")


def is_address(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def page_and_root(config: BrowserConfig, folder: Path) -> tuple[Path, Path]:
    name = config.url.removeprefix("file://").replace("\\", "/")
    page = (folder / Path(name.partition("?")[0].partition("#")[0]).expanduser()).resolve()
    page = page / "index.html" if page.is_dir() else page
    if not page.is_file():
        raise InputError(f'The url "{config.url}" is no http address, and {page} does not exist.')
    root = page.parent if config.root is None else (folder / config.root).resolve()
    if not page.is_relative_to(root):
        raise InputError(f"The page {page} does not lie inside the root {root}.")
    return page, root


def open_site(config: BrowserConfig, folder: Path, stack: ExitStack) -> Site:
    page, root = (None, None) if is_address(config.url) else page_and_root(config, folder)
    server = stack.enter_context(_Server((_LOOPBACK, 0), partial(_Handler, root)))
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    stack.callback(server.shutdown)
    own = f"{_LOOPBACK}:{server.server_port}"
    if page and root:
        marks = (config.url.find(mark) for mark in "?#" if mark in config.url)
        tail = config.url[min(marks, default=len(config.url)) :]
        path = page.relative_to(root).as_posix()
        # A game may build addresses from its own, so a folder's page is opened as the folder.
        path = path if page.name in config.url else path.removesuffix("index.html")
        return Site(f"http://{own}/{quote(path)}{tail}", root, (own, *config.allow), own)
    parts = urlsplit(config.url)
    hosts = (f"{parts.hostname}:{port}" for port in ([parts.port] if parts.port else [80, 443]))
    return Site(config.url, None, (*hosts, *config.allow), own)


def file_for(root: Path, url: str) -> Path | None:
    """Never a hidden one, nor one that a link leads out of the root to."""
    try:
        file = root / unquote(urlsplit(url).path).lstrip("/")
        file = (file / "index.html" if file.is_dir() else file).resolve()
        is_hidden = any(part.startswith(".") for part in file.relative_to(root).parts)
        return file if file.is_file() and not is_hidden else None
    except (OSError, ValueError):
        return None


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser hangs up as it likes, and whatever is printed counts as the game's."""


class _Handler(SimpleHTTPRequestHandler):
    """Also the browser's proxy. As that, it hangs up."""

    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    extensions_map = _TYPES
    server: _Server

    def __init__(self, root: Path | None, *given: Any) -> None:
        self._root, self._encoding = root, ""
        super().__init__(*given)

    def parse_request(self) -> bool:
        if not super().parse_request():
            return False
        # The name is checked too, since another site can point one of its own at loopback.
        is_ours = self.headers["Host"] == f"{_LOOPBACK}:{self.server.server_port}"
        is_wanted = is_ours and self.path.startswith("/")
        self.close_connection |= not is_wanted
        return is_wanted

    def send_head(self) -> Any:
        self._encoding = ""
        if not (self._root and file_for(self._root, self.path)):
            return self.send_error(HTTPStatus.NOT_FOUND)
        return super().send_head()

    def translate_path(self, path: str) -> str:
        return str(self._root and file_for(self._root, path))

    def guess_type(self, path: Any) -> str:
        file = Path(path)
        self._encoding = _ENCODINGS.get(file.suffix, "") if Path(file.stem).suffix else ""
        kind = super().guess_type(file.stem if self._encoding else file)
        return f"{kind}; charset=utf-8" if kind.startswith("text/") else kind

    def end_headers(self) -> None:
        for name, value in (*_HEADERS.items(), ("Content-Encoding", self._encoding)):
            if value:
                self.send_header(name, value)
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass
