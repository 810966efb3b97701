"""Small web games, written into a test's folder and played in a real Chromium."""

import json
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from playmimic.connectors.catalog import open_game
from tests.command import REPOSITORY
from tests.connectors.configs import write_config
from tests.display import need

EXAMPLES = REPOSITORY / "examples/web"
# A dot that the arrow keys move. `each` is the page's own code for a frame.
DOT = """
<canvas width=320 height=240></canvas><script>
const pen = document.querySelector("canvas").getContext("2d"), keys = {};
var x = 20, frames = 0;
onkeydown = onkeyup = (event) => { keys[event.key] = event.type === "keydown"; };
function update() { %s }
function frame() {
  frames++;
  x = Math.min(Math.max(x + 2 * (!!keys.ArrowRight - !!keys.ArrowLeft), 0), 300);
  update();
  pen.fillStyle = "navy"; pen.fillRect(0, 0, 320, 240);
  pen.fillStyle = "yellow"; pen.fillRect(x, 100, 20, 20);
  requestAnimationFrame(frame);
}
frame();
</script>
"""


def write_page(folder, html, more="", **keys):
    need("chromium")
    (folder / "game").mkdir(exist_ok=True)
    (folder / "game/index.html").write_text(f"<!doctype html><body style='margin:0'>{html}")
    usual = {"url": "game/index.html", "keys": ["Left", "Right"], "rate": 10, "match_seconds": 3}
    given = {key: value for key, value in (usual | keys).items() if value is not None}
    return write_config(folder, "browser", more, **given)


@contextmanager
def opened(folder, html, **keys):
    with closing(open_game(str(write_page(folder, html, **keys)), {})) as game:
        yield game


def told(step):
    """What the page holds in `seen`, for a game whose level is TOLD."""
    return json.loads(step.info["level"])


TOLD = "JSON.stringify(seen)"


@contextmanager
def another_host():
    """Yields its address, and the paths that it has been asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.send_header("Access-Control-Allow-Origin", "*")
            self.send_header("Cross-Origin-Resource-Policy", "cross-origin")
            self.send_header("Content-Type", "text/html" if "html" in self.path else "text/plain")
            self.end_headers()
            self.wfile.write(
                b"<script>var seen = 'served'</script>"
                if "html" in self.path
                else b"var library = 7"
            )

        do_POST = do_GET  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"127.0.0.1:{server.server_port}", asked
        server.shutdown()
