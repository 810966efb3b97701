"""What all three pages owe a reader, and what the rating's and inspect's do."""

import re

import pytest

from playmimic.cli.data import inspect_recordings
from playmimic.core.errors import InputError
from playmimic.report.write import write_report
from tests.command import refusal
from tests.levels.ratings import write_rating_page
from tests.report.runs import Lap, make_run, write_laps

pytestmark = pytest.mark.slow

FOREST = [f"forest-of-the-dead-part-{number}" for number in range(1, 8)]
OPEN_ALL = "document.querySelectorAll('details').forEach(card => card.open = true)"


def report_page(folder, laps, against=None, **plan):
    folder.mkdir()
    run = make_run(folder, laps, [Lap()] * 2, **plan)
    write_report(run, against and against.parent)
    return run / "report.html"


def inspect_page(folder, laps):
    write_laps(folder, laps)
    inspect_recordings(folder, page := folder.with_suffix(".html"), as_json=False)
    return page


def test_a_tab_names_its_run_its_outcome_and_its_game(tmp_path):
    crash = Lap(steps=9, ending="crash", cause="It broke")
    first = report_page(tmp_path / "a", [Lap()] * 2)
    pages = {
        "run: no new fault. Playtest of ring": first,
        "b2: 1 new fault. Playtest of ring in run": report_page(
            tmp_path / "b", [crash], build="b2"
        ),
        "b3: worse. Playtest of ring in run": report_page(
            tmp_path / "c", [crash] * 2, first, build="b3"
        ),
        "monday: 0 warnings. Recordings of ring": inspect_page(
            tmp_path / "monday", [Lap(header={"game": "ring"})]
        ),
        "act-2: 1 level, won 80% of the time. Rating of ice": write_rating_page(
            tmp_path / "act-2", {"pond": 0.2}
        ),
    }
    titles = [re.search("<title>(.*?)</", page.read_text("utf-8"))[1] for page in pages.values()]
    assert titles == list(pages)


def test_a_games_control_characters_reach_no_page_and_no_terminal(tmp_path, browser):
    text, safe = "a\0b\x1b[2Jc\x85d\u202ee", "a\ufffdb\ufffd[2Jc\ufffdd\ufffde"
    lap = Lap(steps=9, ending="crash", cause=text, events=(text,), header={"player": text})
    for file in (
        report_page(tmp_path / "a", [lap], game=text, build=text),
        inspect_page(tmp_path / "demos", [lap]),
        write_rating_page(tmp_path / "rating", {"pond": 0.2}, text),
    ):
        assert not re.search("[\0\x1b\x85\u202e]", file.read_text("utf-8"))
        with browser.new_page() as page:
            page.goto(file.as_uri())
            assert safe in page.text_content("main")
            if file.parent.name == "rating":
                page.get_by_text(f"Step 0: {safe}").wait_for()
    assert f"Events: {safe}" in inspect_recordings(tmp_path / "demos", None, as_json=False)


def test_inspect_replaces_its_own_page_and_no_other_file(tmp_path):
    demos = tmp_path / "demos"
    own = inspect_page(demos, [Lap()])
    write_laps(demos, [Lap(header={"batch": "more"})])
    inspect_recordings(demos, own, as_json=False)
    assert "more-000000" in own.read_text("utf-8")

    (game := tmp_path / "index.html").write_text("<!doctype html><title>My game</title>")
    assert "was not written by `inspect`" in refusal("inspect", demos, "--page", game)
    assert game.read_text() == "<!doctype html><title>My game</title>"
    (folder := tmp_path / "folder.html").mkdir()
    for other in report_page(tmp_path / "a", [Lap()]), folder:
        with pytest.raises(InputError, match="Give another --page"):
            inspect_recordings(demos, other, as_json=False)


def test_inspects_page_does_not_give_away_its_folders_path(tmp_path):
    assert str(tmp_path) not in inspect_page(tmp_path / "demos", [Lap()]).read_text("utf-8")


@pytest.fixture
def phone(browser):
    with browser.new_page(viewport={"width": 320, "height": 700}) as page:
        yield page


def test_the_curve_labels_each_level_with_its_whole_name(tmp_path, phone):
    phone.goto(write_rating_page(tmp_path / "rating", dict.fromkeys(FOREST, 0.2)).as_uri())
    labels = [phone.locator("#curve").get_by_text(name, exact=True) for name in FOREST]
    assert [label.count() for label in labels] == [1] * len(FOREST)
    points = phone.locator("#curve .point line").all()
    for label, point in zip(labels, points, strict=True):
        box, above = label.bounding_box(), point.bounding_box()
        assert box["x"] < above["x"] < box["x"] + box["width"]


def test_a_death_spots_area_is_its_share_in_every_level(tmp_path, phone):
    phone.goto(write_rating_page(tmp_path / "rating", {"a": 0.02, "b": 0.27}).as_uri())
    phone.evaluate(OPEN_ALL)
    rare, common = (float(one.get_attribute("r")) for one in phone.locator(".death circle").all())
    assert (common / rare) ** 2 == pytest.approx(27 / 2, rel=0.05)
    assert phone.locator(".death text").all_text_contents() == ["2%", "27%"]


def test_nothing_is_cut_off_at_a_phones_width(tmp_path, phone):
    laps = [Lap(events=("kill", "door_opened"), won=True), Lap(blocked_at=30, score=12345)]
    earlier = report_page(tmp_path / "a", [Lap(score=4)] * 2)
    for file in (
        write_rating_page(tmp_path / "rating", dict.fromkeys(FOREST, 0.2)),
        report_page(tmp_path / "b", laps, earlier),
        inspect_page(tmp_path / "demos", laps),
    ):
        phone.goto(file.as_uri())
        phone.evaluate(OPEN_ALL)
        beyond_the_edge = """[...document.querySelectorAll("main :not(svg *)")]
            .filter(one => one.getBoundingClientRect().right > innerWidth - 8)
            .map(one => one.tagName)"""
        assert phone.evaluate(beyond_the_edge) == [], file
