import base64
import io
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import Browser, sync_playwright

from playmimic.analysis.likeness import Density
from playmimic.report.pictures import map_pictures
from playmimic.report.write import write_report
from tests.report.runs import Lap, make_run

HOSTILE = '</pre></title>"><script>document.title="ran"</script><img src=x>{{7*7}}' + "W" * 90


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    chromium = shutil.which("chromium")
    if chromium is None:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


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
        options={HOSTILE: HOSTILE},
    )
    write_report(run)
    return (run / "report.html").as_uri()


def test_the_page_is_whole_offline_and_a_games_text_stays_text(
    browser: Browser, address: str
) -> None:
    with browser.new_page(offline=True) as page:
        asked, complaints = [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(address)
        assert [url for url in asked if not url.startswith("data:")] == [address]
        assert complaints == []
        assert page.locator("script").count() == 0
        assert page.title() == f"Playtest of {HOSTILE}"
        assert page.locator(".cause").all_inner_texts() == [HOSTILE] * 2
        assert HOSTILE in page.inner_text("#results")
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 2
        assert page.locator(".gauge abbr").all_inner_texts() == ["SIM", "CC", "KL"]
        assert page.locator("#matches tbody tr").count() == 4
        assert page.locator("section").first.get_attribute("id") == "faults"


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


def test_maps_share_one_scale_and_have_y_upward() -> None:
    cells = np.zeros((6, 4))
    cells[4:, 2:] = 0.25
    full, faint = (
        np.array(Image.open(io.BytesIO(base64.b64decode(picture.partition(",")[2]))))
        for picture in map_pictures([Density(cells, 0), Density(cells / 4, 0.75)])
    )
    assert (full[0, -1], faint[0, -1]) == (255, 128)
    assert full[-1, -1] == full[0, 0] == 0
