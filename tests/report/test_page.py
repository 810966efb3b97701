import base64
import io
from pathlib import Path
from typing import Literal

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import Browser

import playmimic
from playmimic.recordings.clips import drawn_clip_folder
from playmimic.report.maps import heat_pictures
from playmimic.report.write import write_report
from tests.report.runs import Lap, make_run

pytestmark = pytest.mark.slow

HOSTILE = '</pre></title>"><script>document.title="ran"</script><img src=x>{{7*7}}' + "W" * 90


@pytest.fixture(scope="module")
def address(tmp_path_factory: pytest.TempPathFactory) -> str:
    tested = [
        Lap(events=("kill", HOSTILE, "\ud800"), won=True),
        Lap(blocked_at=30),
        Lap(steps=9, ending="crash", cause=HOSTILE),
        Lap(steps=9, ending="bot-error", cause=HOSTILE),
    ]
    run: Path = make_run(
        tmp_path_factory.mktemp("page"),
        tested,
        [Lap(header={"player": HOSTILE})] * 3,
        game=HOSTILE,
        player=HOSTILE,
        build=HOSTILE,
        options={HOSTILE: HOSTILE},
    )
    earlier = make_run(tmp_path_factory.mktemp("earlier"), [Lap(score=4)] * 4, build=HOSTILE)
    match = playmimic.load(run / "matches")[2]
    drawn_clip_folder(run, match).mkdir(parents=True)
    for step in range(9):
        Image.new("RGB", (40, 30), (25 * step,) * 3).save(
            drawn_clip_folder(run, match) / f"{step}.jpg"
        )
    write_report(run, against=earlier)
    return (run / "report.html").as_uri()


def test_the_page_is_whole_offline_and_a_games_text_stays_text(
    browser: Browser, address: str
) -> None:
    with browser.new_page(offline=True) as page:
        asked, complaints = [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.message))
        page.goto(address)
        assert [url for url in asked if not url.startswith("data:")] == [address]
        assert complaints == []
        assert page.locator("script").count() == 2
        assert page.title() == f"{HOSTILE}: worse. Playtest of {HOSTILE} in run"
        assert page.locator(".cause").all_text_contents() == [HOSTILE] * 2
        assert HOSTILE in page.inner_text("#results")
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 3
        assert page.locator(".gauge abbr").all_inner_texts() == ["SIM", "CC", "KL"]
        assert page.locator("#matches tbody tr").count() == 4
        assert page.locator("section").first.get_attribute("id") == "findings"


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_the_page_fits_the_screen_and_follows_its_theme(
    browser: Browser, address: str, scheme: Literal["light", "dark"], width: int
) -> None:
    with browser.new_page(color_scheme=scheme, viewport={"width": width, "height": 700}) as page:
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        one, other = (picture.bounding_box() for picture in page.locator(".map img").all())
        assert one and other and one["y"] == other["y"] and one["x"] < other["x"]
        corner = Image.open(io.BytesIO(page.screenshot())).convert("L").getpixel((1, 1))
        assert isinstance(corner, int) and (corner > 128) == (scheme == "light")
        page.click("#theme")
        corner = Image.open(io.BytesIO(page.screenshot())).convert("L").getpixel((1, 1))
        assert isinstance(corner, int) and (corner > 128) == (scheme == "dark")


def test_a_finding_shows_its_clip_and_is_copied_as_a_ticket(browser: Browser, address: str) -> None:
    with browser.new_page(permissions=["clipboard-read", "clipboard-write"]) as page:
        page.goto(address)
        assert page.inner_text(".verdict") == "WORSE"
        crash, stuck = page.locator("details.finding").all()
        shade = "canvas => canvas.getContext('2d').getImageData(20, 15, 1, 1).data[0]"
        for step in (2, 7):
            crash.get_by_label("Step").fill(str(step))
            assert crash.locator("canvas").evaluate(shade) == pytest.approx(25 * step, abs=6)
        crash.get_by_text("Copy as a ticket").click()
        crash.get_by_text("Copied").wait_for()
        ticket = page.evaluate("navigator.clipboard.readText()")
        assert f"Build: {HOSTILE}" in ticket and "playmimic replay" in ticket

        assert not stuck.locator(".clip").is_visible()
        page.locator(".marker.lesser text").click(force=True)
        stuck.locator(".clip").wait_for()


def test_a_match_is_scrubbed_along_its_path_over_any_layer(browser: Browser, address: str) -> None:
    with browser.new_page() as page:
        page.goto(address)
        level = page.locator("#level")
        page.locator("#matches tbody tr").nth(1).click()
        places = []
        for step in (5, 30, 90):
            level.get_by_label("Step").fill(str(step))
            places.append(level.locator(".walker").get_attribute("cx"))
        assert places[0] != places[1] == places[2]
        assert level.locator("output").inner_text() == "step 90, 18.0 s"
        level.get_by_label("Difference").check()
        assert "from more of the recordings" in level.locator(".legend").inner_text()
        assert level.locator("use.layer").get_attribute("href") == "#layer-0-3"


def test_maps_share_one_scale_and_have_y_upward() -> None:
    cells = np.zeros((6, 4))
    cells[4:, 2:] = 0.25
    full, faint = (
        np.array(Image.open(io.BytesIO(base64.b64decode(picture.partition(",")[2]))))
        for picture in heat_pictures([cells, cells / 4])
    )
    assert (full[0, -1], faint[0, -1]) == (255, 128)
    assert full[-1, -1] == full[0, 0] == 0
