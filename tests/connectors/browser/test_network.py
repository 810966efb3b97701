import json
from contextlib import ExitStack
from http.client import HTTPConnection

import pytest

from playmimic.connectors.browser.config import BrowserConfig
from playmimic.connectors.browser.site import open_site
from playmimic.core.errors import WontStartError
from tests.command import run
from tests.connectors.browser.pages import DOT, TOLD, another_host, opened, told, write_page


def test_only_files_inside_the_games_folder_are_served(tmp_path):
    (tmp_path / "my game").mkdir()
    for name in "my game/index.html", "my game/é.js", "my game/.env", "secret.txt":
        (tmp_path / name).write_text("text")
    (tmp_path / "my game/link.txt").symlink_to(tmp_path / "secret.txt")
    with ExitStack() as stack:
        site = open_site(BrowserConfig(url="my game"), tmp_path, stack)

        def status(path):
            connection = HTTPConnection(site.proxy)
            stack.callback(connection.close)
            connection.request("GET", path)
            return connection.getresponse().status

        assert site.proxy.startswith("127.0.0.1:")
        assert [*map(status, ["/", "/index.html?v=2", "/%C3%A9.js"])] == [200] * 3
        outside = ["/../secret.txt", "/%2e%2e/secret.txt", f"/{tmp_path}/secret.txt", "/%00"]
        assert {*map(status, [*outside, "/link.txt", "/.env"])} == {404}


@pytest.mark.slow
def test_no_other_host_is_reached_and_the_report_lists_it_without_blaming_the_game(tmp_path):
    with another_host() as (host, asked):
        calls = f"""<script src="http://{host}/tracker.js"></script><script>tracker.start()</script>
        <img src="http://{host}/pixel.png"><script>
        setInterval(() => {{
          fetch("http://{host}/scores", {{method: "POST"}}).then((answer) => answer.json());
          navigator.sendBeacon("http://{host}/beacon");
          new WebSocket("ws://{host}/live").onerror = () => console.error("No connection");
          new Worker(URL.createObjectURL(new Blob(["fetch('http://{host}/worker')"])));
          open("http://{host}/tab.html");
          location = "http://{host}/home.html";
        }}, 1000);</script>"""
        game = write_page(tmp_path, DOT % "" + calls)
        run("playtest", game, "--player", "random", "--matches", 1, "--out", tmp_path / "run")
    report = json.loads((tmp_path / "run/report.json").read_text())
    assert asked == []
    assert (report["findings"], report["matches"][0]["steps"]) == ([], 30)
    assert any(host in caution for caution in report["cautions"])


@pytest.mark.slow
def test_a_game_that_needs_another_host_says_how_to_allow_it(tmp_path):
    with another_host() as (host, _):
        page = (
            f"<script src='http://{host}/library.js'></script><script>var seen = library</script>"
        )
        with opened(tmp_path, page) as game, pytest.raises(WontStartError, match=f'= ."{host}"'):
            game.reset(0)
        with opened(tmp_path, page, level=TOLD, allow=[f"http://{host}/"]) as game:
            assert told(game.reset(0)) == 7


@pytest.mark.slow
def test_a_game_may_be_on_a_server(tmp_path):
    with (
        another_host() as (host, _),
        opened(tmp_path, "", url=f"http://{host}/a.html", level=TOLD) as game,
    ):
        assert told(game.reset(0)) == "served"
