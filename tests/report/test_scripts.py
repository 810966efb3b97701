"""What the pages' scripts show, in Chromium and in Firefox."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest
from gymnasium import spaces

from playmimic.cli.data import inspect_recordings
from playmimic.core.game import Step
from playmimic.core.spaces import channels_of
from playmimic.core.spec import Spec
from playmimic.recordings.run import RunPlan
from playmimic.recordings.schema import Header
from playmimic.recordings.writer import MatchWriter
from playmimic.report.write import write_report
from tests.command import wait_for
from tests.levels.ratings import write_rating_page
from tests.report.runs import Lap, make_run

STEPS, KEYS, BROKEN, UNPLACED = 1200, 12, range(500, 560), range(700, 710)
ACTION = spaces.Dict(
    stick=spaces.Box(-1, 1, (1,)), keys=spaces.MultiBinary(KEYS), gear=spaces.Discrete(4, start=-1)
)
ACTION_NAMES = "stick", "gear", *(f"keys[{key}]" for key in range(KEYS))


def action_at(t, every=32):
    """Each key but the last is tapped for one step in every so many."""
    keys = [t % every == key + 1 and key < KEYS - 1 for key in range(KEYS)]
    return {
        "stick": np.float32([np.sin(t)]),
        "keys": np.int8(keys),
        "gear": np.array(t // 7 % 4 - 1),
    }


def shown_at(t):
    action = action_at(t)
    values = dict(
        zip(ACTION_NAMES, [*action["stick"], action["gear"], *action["keys"]], strict=True)
    )
    return pytest.approx({name: float(value) for name, value in values.items()}, abs=1e-4)


def write_match(folder, steps, *, every=32, ending="finished", bounds=None):
    """Eastward with no pictures. For a while its observation is NaN, and later its position."""
    seen = channels_of(spaces.Box(-1, 1, (1,)), "observation")
    spec = Spec(observation=seen, action=channels_of(ACTION, "action"), rate=30, bounds=bounds)
    writer = MatchWriter(folder, Header(spec=spec, batch="test", seed=0))
    for t in range(steps):
        dial = np.float32([np.nan if t in BROKEN else np.cos(t / 3)])
        position = None if t in UNPLACED else (t, 300 * np.sin(t / 100))
        writer.on_step(Step({"observation": dial}, position=position))
        writer.on_action(action_at(t, every))
    writer.finish(ending, "It broke" if ending == "crash" else None)


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    for name, steps, every in ("short", STEPS, 32), ("long", 9000, 1111):
        write_match(folder / name, steps, every=every)
        inspect_recordings(folder / name, folder / f"{name}.html", as_json=False)
    write_match(folder / "crashed/matches", 200, ending="crash")
    write_match(folder / "escaped/matches", 300, bounds=((-1, -400), (150, 400)))
    for run in folder / "crashed", folder / "escaped":
        RunPlan(batch="test", game="road", player="random", seed=0, matches=1).save(run)
        write_report(run)
    write_report(make_run(folder, [Lap(), Lap(blocked_at=30)], [Lap()] * 3))
    write_rating_page(folder / "rating", {"pond": 0.2, "bay": 0.4})
    (folder / "elsewhere.html").write_text("<title>Elsewhere</title>")
    return folder


@dataclass
class Tab:
    visit: Callable
    back: Callable
    reload: Callable
    run: Callable  # a JavaScript expression

    def of(self, selector, script):
        """With `one` as the first element that fits."""
        return self.run(f"(one => {script})(document.querySelector({selector!r}))")

    def open(self, card):
        self.of(card, "one.open = true")
        wait_for(lambda: self.of(f"{card} input", "!one.disabled"))

    def set(self, selector, value):
        events = "['input', 'change'].map(name => one.dispatchEvent(new Event(name)))"
        self.of(selector, f"(one.value = {value}, {events})")

    def controls(self, card, steps):
        """Names and values, at each of these steps."""
        return self.of(
            card,
            f"""{list(steps)}.map(step => {{
                one.querySelector("input").value = step;
                one.querySelector("input").dispatchEvent(new Event("input"));
                return Object.fromEntries([...one.querySelectorAll(".control")].map(
                    row => [row.children[0].textContent, parseFloat(row.children[1].textContent)]));
            }})""",
        )


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tab(request):
    if request.param == "chromium":
        with request.getfixturevalue("browser").new_page() as page:
            yield Tab(
                lambda file: page.goto(file.as_uri()), page.go_back, page.reload, page.evaluate
            )
        return
    # Playwright drives only a Firefox of its own making.
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("firefox is not on PATH")
    from marionette_driver.marionette import Marionette

    # With no pages kept in memory, Back builds the page anew, as it does after a while.
    prefs = {"browser.sessionhistory.max_total_viewers": 0}
    prefs |= {"network.dns.disabled": True, "network.proxy.type": 0}  # It has no call to make.
    # It deletes its log first, so that must not be os.devnull.
    log = str(request.getfixturevalue("tmp_path_factory").mktemp("firefox") / "gecko.log")
    firefox = Marionette(bin=program, headless=True, port=0, gecko_log=log, prefs=prefs)
    try:
        firefox.start_session()
        yield Tab(
            lambda file: firefox.navigate(file.as_uri()),
            firefox.go_back,
            firefox.refresh,
            lambda script: firefox.execute_script(f"return {script}", sandbox=None),
        )
    finally:
        firefox.cleanup()


@pytest.mark.slow
def test_a_match_shows_every_control_at_every_step(tab, pages):
    tab.visit(pages / "short.html")
    tab.open("#matches details")
    assert tab.controls("#matches details", range(STEPS)) == [*map(shown_at, range(STEPS))]
    assert tab.of("#matches", "[...one.querySelectorAll('.control b')].every(b => b.offsetWidth)")


@pytest.mark.slow
def test_a_finding_shows_every_control_and_the_action_that_crashed(tab, pages):
    tab.visit(pages / "crashed/report.html")
    tab.open(".finding")
    assert tab.of(".finding output", "one.textContent") == (
        "Step 200, at the fault, controls of step 199"
    )
    steps = range(110, 200)
    assert tab.controls(".finding", [*steps, 200]) == [*map(shown_at, [*steps, 199])]


@pytest.mark.parametrize(("page", "taps"), [("short", 38), ("long", 9)])
def test_every_tap_is_drawn_and_a_click_finds_it(tab, pages, page, taps):
    tab.visit(pages / f"{page}.html")
    tab.open("#matches details")
    line = "#matches .control[data-number='1'] svg"  # of the first key
    peaks = r"one.firstChild.getAttribute('d').match(/(V0\.000(H\d+)?)+/g).length"
    assert tab.of(line, peaks) == taps
    if page == "long":
        middle = "one.getBoundingClientRect().x + 0.48 * one.getBoundingClientRect().width"
        tab.of(line, f"one.dispatchEvent(new MouseEvent('click', {{clientX: {middle}}}))")
        assert tab.of("#matches output", "one.textContent") == "Step 4445"
        assert tab.of(line, "one.previousElementSibling.textContent") == "1"


def test_a_recording_without_pictures_shows_the_player_on_a_map(tab, pages):
    tab.visit(pages / "short.html")
    tab.open("#matches details")

    def place(step):
        tab.set("#matches input", step)
        box = "one.getAttribute('visibility') == 'visible' && one.getBoundingClientRect().toJSON()"
        return tab.of("#matches .walker", box)

    crest, trough = place(157), place(471)
    across, down = trough["x"] - crest["x"], trough["y"] - crest["y"]
    assert across > 20 and down / across == pytest.approx(600 / 314, rel=0.02)
    assert place(UNPLACED.stop) and not place(UNPLACED.start)
    assert tab.of("#matches output", "one.textContent") == "Step 700, player not in view"


def test_a_warning_opens_on_its_fault_and_marks_its_span(tab, pages):
    tab.visit(pages / "short.html")
    tab.open("#warnings details")
    assert tab.of("#warnings output", "one.textContent") == "Step 500, at the fault"
    band = tab.of("#warnings .fault", "one.getBoundingClientRect().toJSON()")
    for step, edge in (BROKEN.start, "left"), (BROKEN.stop, "right"):
        tab.set("#warnings input", step)
        cursor = tab.of("#warnings .cursor", "one.getBoundingClientRect().x")
        assert cursor == pytest.approx(band[edge], abs=1)
    assert band["width"] > 100 and "after the fault" in tab.of(
        "#warnings output", "one.textContent"
    )


@pytest.mark.parametrize(("page", "first"), [("escaped/report.html", 60), ("short.html", 470)])
def test_the_first_play_shows_the_lead_up_and_later_ones_go_on(tab, pages, page, first):
    tab.visit(pages / page)
    tab.open(".finding")
    play_and_pause = "(one.click(), one.click(), one.nextElementSibling.valueAsNumber)"
    assert tab.of(".finding input", "one.valueAsNumber") > first
    assert tab.of(".finding .play", play_and_pause) == first
    tab.set(".finding input", first + 5)
    assert tab.of(".finding .play", play_and_pause) == first + 5


@pytest.mark.parametrize("page", ["run/report.html", "short.html", "rating/report.html"])
@pytest.mark.slow
def test_controls_agree_with_what_is_shown_after_back_and_reload(tab, pages, page):
    state = """[...document.querySelectorAll("input, select, .play, output, use.layer")].map(
        one => [one.value, one.checked, one.disabled, one.getAttribute("href")])"""

    def use_every_control():
        if tab.of("select", "!!one"):
            tab.of("input[type=radio]", "one.click()")
            tab.set("select", 1)
            tab.set("#level input[type=range]", 7)
        tab.set(".finding input", "one.max - 1")
        assert tab.run(state) != fresh

    def leave_and_return():
        tab.visit(pages / "elsewhere.html")
        tab.back()

    tab.visit(pages / page)
    tab.open(".finding")
    fresh = tab.run(state)
    for come_again in leave_and_return, tab.reload:
        use_every_control()
        come_again()
        tab.open(".finding")
        assert tab.run(state) == fresh


def test_a_link_opens_its_card(tab, pages):
    tab.visit(pages / "rating/report.html")
    tab.run("location.hash = '#level-1'")
    wait_for(lambda: tab.of("#level-1", "one.open"))
    tab.reload()
    assert tab.of("#level-1", "one.open") and not tab.of("#level-0", "one.open")
