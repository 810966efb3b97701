import numpy as np
import pytest
from PIL import Image

from tests.connectors.browser.pages import DOT, TOLD, opened, told

pytestmark = pytest.mark.slow

IDLE, RIGHT = {"keys": [0, 0]}, {"keys": [0, 1]}


def played(game, actions, seed=0):
    return [game.reset(seed), *map(game.step, actions)]


def at(x, y, is_down=0):
    return {"keys": [is_down], "pointer": [x, y]}


def test_every_clock_moves_by_the_step_and_only_then(tmp_path):
    page = """<style>@keyframes fade { to { opacity: 0 } }</style>
    <p style="animation: fade 0.35s" onanimationend="seen.faded = performance.now()">a</p><script>
    var seen = {frames: 0, ticks: 0, awaited: 0}, born = Date.now();
    const frame = (time) => { seen.frames++; seen.time = time; requestAnimationFrame(frame) };
    requestAnimationFrame(frame);
    setInterval(() => { seen.ticks++; seen.date = new Date() - born }, 250);
    clearTimeout(setTimeout(() => seen.cancelled = true, 100));
    (async () => { for (;;) { await new Promise(requestAnimationFrame); seen.awaited++ } })();
    </script>"""
    with opened(tmp_path, page, level=TOLD) as game:
        seen = told(played(game, [IDLE] * 10)[-1])
    assert seen.pop("faded") == pytest.approx(350, abs=17)
    wanted = {"frames": 60, "awaited": 60, "time": 1000, "ticks": 4, "date": 1000}
    assert seen == pytest.approx(wanted)


def test_a_wait_that_spins_on_the_clock_ends_and_costs_real_time(tmp_path):
    spin = "if (frames === 3) for (const end = Date.now() + 50; Date.now() < end; );"
    with opened(tmp_path, DOT % spin) as game:
        assert played(game, [IDLE])[-1].busy_seconds > 0.04


def test_a_seed_gives_the_same_match_with_fresh_storage_and_loads_in_the_same_step(tmp_path):
    page = """<script>
    var seen = [localStorage.best ?? null, sessionStorage.n ?? null, document.cookie];
    localStorage.best = sessionStorage.n = 1; document.cookie = "a=1";
    onpagehide = () => localStorage.best = 2;
    setInterval(() => seen.push(Math.random(), crypto.getRandomValues(new Uint8Array(1))[0]), 50);
    setTimeout(async () => {
      seen.push((await (await fetch("level.json")).json()).name);
      Object.assign(new Image(), {onload: () => seen.push(performance.now()), src: "a.png"});
    }, 120);
    </script>"""
    with opened(tmp_path, page, level=TOLD) as game:
        (tmp_path / "game/level.json").write_text('{"name": "cave"}')
        Image.new("RGB", (4, 4)).save(tmp_path / "game/a.png")
        first, again, other = (told(played(game, [IDLE] * 3, seed)[-1]) for seed in (1, 1, 2))
    assert first == again != other
    assert first[:3] == other[:3] == [None, None, ""]
    assert first[11:13] == ["cave", 200]


def test_keys_arrive_with_their_old_and_new_names_and_repeat_when_held(tmp_path):
    page = """<input autofocus><script>var seen = [];
    document.querySelector("input").focus();
    onkeydown = (e) => seen.push([e.key, e.code, e.keyCode, e.which, e.repeat].join());
    oninput = (e) => seen.push(e.target.value);</script>"""
    with opened(tmp_path, page, level=TOLD, keys=["left", "Shift_L", "]"]) as game:
        held = told(played(game, [{"keys": [1, 0, 0]}] * 6)[-1])
        typed = told(played(game, [{"keys": [0, 1, 1]}])[-1])
    assert held == ["ArrowLeft,ArrowLeft,37,37,false", "ArrowLeft,ArrowLeft,37,37,true"]
    assert typed[1:] == ["},BracketRight,221,221,false", "}"]


def test_the_pointer_clicks_and_drags_what_is_under_it(tmp_path):
    box = "position: absolute; top: 0; width: 25vw; height: 100vh; left:"
    page = f"""<button style="{box} 0" onclick="seen.push(event.offsetX > 100)"></button>
    <div style="{box} 25vw" draggable=true
      ondragstart="event.dataTransfer.setData('text', 'ace')"></div>
    <div style="{box} 50vw" ondragover="event.preventDefault()"
      ondrop="seen.push(event.dataTransfer.getData('text'))"></div>
    <iframe style="{box} 75vw" srcdoc="<body style='height: 99vh'
      onclick='parent.seen.push(Date.now() == parent.Date.now())'>"></iframe>
    <script>var seen = []</script>"""
    click, miss = [at(0.2, 0.5, 1), at(0.2, 0.5)], [at(0.2, 0.5, 1), at(0.6, 0.5)]
    drag, inner = [at(0.3, 0.5, 1), at(0.6, 0.5, 1), at(0.6, 0.5)], [at(0.9, 0.5, 1), at(0.9, 0.5)]
    with opened(tmp_path, page, level=TOLD, keys=["left click"], pointer=True) as game:
        assert told(played(game, [*click, *miss, *drag, *inner])[-1]) == [True, "ace", True]
        marked = [one for one in game.capabilities.click_targets() if one.label is not None]
    assert [one.left for one in marked] == [0, 0.25]


@pytest.mark.parametrize("overlay", ["", "<p style='position: absolute; top: 0'>Score</p>"])
def test_the_picture_has_the_canvas_as_it_is_now_and_the_page_around_it(tmp_path, overlay):
    frame = "<div style='position: fixed; inset: 50% 0 0; background: lime'></div>"
    with opened(tmp_path, DOT % "" + frame + overlay, viewport="800x600") as game:
        first, *_, last = (step.values["rgb"] for step in played(game, [RIGHT] * 10))
    assert first[27, 7].tolist() == last[27, 37].tolist() == [255, 255, 0]
    assert last[27, 7].tolist() == [0, 0, 128]
    assert last[140, 100].tolist() == [0, 255, 0]


def test_expressions_give_the_score_state_events_and_ending(tmp_path):
    page = DOT % "if (frames > 7) hero = {speed: 2, purse: `Gold: ${1000 + x}`};"
    given = {"position": "({x, y: 5})", "score": "hero.purse", "state": "[hero.speed, x > 30]"}
    with opened(tmp_path, page, **given, won="x > 60", more="events.bell = 'x > 40'") as game:
        steps = played(game, [RIGHT] * 4)
    assert [step.position for step in steps] == [(20 + 12 * n, 5) for n in range(5)]
    assert [step.reward for step in steps] == [0, 0, 1044, 12, 12]
    assert np.array_equal([steps[0].values["state"], steps[4].values["state"]], [[0, 0], [2, 1]])
    assert [step.events for step in steps] == [(), (), ("bell",), (), ()]
    assert [step.won for step in steps[-2:]] == [None, True]
    assert steps[-1].terminated


def test_dialogs_tabs_and_links_do_not_stop_a_match(tmp_path):
    page = """<script>var seen = [];
    setTimeout(() => { alert("Hello"); seen.push(confirm("Sure?"), prompt("Name?", "Kim")) }, 50);
    setTimeout(() => { open("index.html"); location = "notes.txt" }, 150);
    setTimeout(() => location = "second.html", 250);</script>"""
    with opened(tmp_path, page, level=TOLD) as game:
        (tmp_path / "game/second.html").write_text("<script>var seen = 'second'</script>")
        seen = [told(step) for step in played(game, [IDLE] * 4)]
        assert seen == [[], [True, "Kim"], [True, "Kim"], "second", "second"]
        assert told(game.reset(0)) == []


def test_webgl_frames_that_nobody_sees_are_left_out_and_change_no_picture(tmp_path):
    page = """<canvas style="width: 100vw; height: 100vh"></canvas><script>
    const gl = document.querySelector("canvas").getContext("webgl");
    var frames = 0;
    requestAnimationFrame(function frame() {
      gl.clearColor(++frames / 255, 0, 0, 1);
      gl.clear(gl.COLOR_BUFFER_BIT);
      requestAnimationFrame(frame);
    });</script>"""
    with opened(tmp_path, page, position="[0, 0]") as game:
        assert [step.values["rgb"][50, 50, 0] for step in played(game, [IDLE] * 9)[-2:]] == [48, 54]
        game.want_pictures(False)
        game.step(IDLE)
        game.want_pictures(True)
        assert game.step(IDLE).values["rgb"][50, 50, 0] == 66


def test_escape_closes_a_dialog_and_the_page_hears_of_it_in_the_same_step(tmp_path):
    page = """<dialog onclose="seen = 'closed'"></dialog><script>var seen = "open";
    setTimeout(() => document.querySelector("dialog").showModal(), 2500);</script>"""
    with opened(tmp_path, page, keys=["Escape"], level="seen", match_seconds=9) as game:
        game.want_pictures(False)
        steps = played(game, [{"keys": [step == 60]} for step in range(61)])
        assert [step.info["level"] for step in steps][-2:] == ["open", "closed"]


def test_tab_moves_the_focus(tmp_path):
    page = "<button id=a></button><button disabled></button><input id=b>"
    with opened(tmp_path, page, keys=["Tab"], level="document.activeElement.id") as game:
        steps = played(game, [{"keys": [is_down]} for is_down in (1, 0, 1, 0, 1)])
        assert [step.info["level"] for step in steps][-5:] == [*"aabba"]
