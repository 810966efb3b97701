import json
import subprocess

import numpy as np
import pytest

import playmimic
from tests.command import refusal, run, start, wait_for
from tests.connectors.browser.pages import DOT, EXAMPLES, write_page
from tests.connectors.configs import write_player
from tests.display import need, xvfb

pytestmark = pytest.mark.slow

RIGHT = "{'keys': [0, 1]}"


def findings_in(run_folder):
    return json.loads((run_folder / "report.json").read_text())["findings"]


def playtested(folder, page, *more, matches=1, status=1, **keys):
    game = write_page(folder, page, position="[x, 0]", **keys)
    call = "--player", write_player(folder, RIGHT), "--matches", matches, "--out", folder / "run"
    run("playtest", game, *call, *more, status=status)
    return findings_in(folder / "run")


def test_each_error_that_the_game_survives_is_a_finding_with_its_stack(tmp_path):
    faults = """
    if (x === 40) setTimeout(function pay() { shop.till.open(); });
    if (x === 60) setTimeout(function talk() { shop.keeper.greet(); });
    if (x === 80) Promise.reject(new Error("no save slot"));
    if (x === 100) console.error("Tile %d is unknown", frames);
    if (x === 120) { new Image().src = "boss.png"; new Image().src = "door.png"; }
    console.warn("An error is unlikely"); console.log("0 errors");"""
    found = playtested(tmp_path, "<script>var shop = {}</script>" + DOT % faults, match_seconds=2)
    assert [one["kind"] for one in found] == ["error"] * 6
    texts = "\n".join(f"{one['cause']}\n{one['log']}" for one in found)
    for words in (
        "at pay (index.html:",
        "at talk",
        "no save slot",
        "Tile 41",
        "boss.png",
        "door.png",
    ):
        assert words in texts


@pytest.mark.parametrize(("call", "origin"), [("setTimeout(again)", "again"), ("again()", "frame")])
def test_a_loop_that_is_started_twice_is_an_error_and_no_other_repeat_is(tmp_path, call, origin):
    page = "function again() { requestAnimationFrame(frame); } if (frames === 9) " + call
    page += "; x = frames % 200"
    harmless = """<script>
    const earn = () => {}, redraw = () => {}, fade = (spark) => setTimeout(fade, 16, spark);
    for (const twice of [1, 2]) { setInterval(earn, 60); fade(twice); }
    setInterval(() => { requestAnimationFrame(redraw); requestAnimationFrame(redraw); }, 16);
    let until; function countUp() { if (performance.now() < until) requestAnimationFrame(countUp); }
    for (const at of [100, 600]) setTimeout(() => { until = at + 3000; countUp(); }, at);
    </script>"""
    (error,) = playtested(tmp_path, harmless + DOT % page, match_seconds=6)
    assert "The loop frame was started again" in error["cause"]
    assert f"at {origin} (index.html:" in error["log"]


def test_an_exception_that_ends_the_loop_is_a_crash_that_replays(tmp_path):
    (crash,) = playtested(tmp_path, DOT % "if (x > 100) keys.boss.attack();")
    assert (crash["kind"], crash["blame"], crash["position"]) == ("crash", "game", [92, 0])
    assert "at update (index.html:" in crash["log"]
    assert "Reproduced" in run("replay", tmp_path / "run", crash["id"], status=1)


def test_an_endless_loop_is_one_hang_with_its_stack_and_the_run_goes_on(tmp_path):
    loop = "function roll() { return 1 } function spawn() { while (roll()); } if (x > 100) spawn();"
    (hang,) = playtested(tmp_path, DOT % loop, "--hang-seconds", 2, matches=2)
    assert (hang["kind"], hang["matches"]) == ("hang", 2)
    assert hang["log"].rstrip().endswith("in spawn")


def test_a_value_that_turns_nan_is_a_finding(tmp_path):
    (found,) = playtested(tmp_path, DOT % "gold = x > 100 ? 0 / 0 : 1", score="gold")
    assert "NaN" in found["cause"]


def test_memory_that_a_page_never_lets_go_of_is_a_leak(tmp_path):
    leak = "(window.kept ??= []).push(new Array(2000).fill(frames + 0.5)); x = frames % 200"
    assert [one["kind"] for one in playtested(tmp_path, DOT % leak, match_seconds=40)] == ["leak"]


def test_check_needs_only_the_url_to_find_the_title_screen_and_the_keys(tmp_path):
    game = write_page(tmp_path, "", url=str(EXAMPLES / "orchard.html"), keys=None, score="points")
    words = run("check", game)
    assert "shows: Left, Up, Right, Down\n" in words
    assert 'Title screen: "Return" changed it' in words
    assert "It repeats" in words
    assert "never gave a value: score (ReferenceError: points is not defined)" in words


def test_the_explorer_clicks_through_screens_and_shrinks_what_it_finds(tmp_path):
    page = """<script>
    const button = ([text, onclick], row) => Object.assign(document.createElement("button"), {
      textContent: text, onclick,
      style: `position: fixed; left: ${9 * text.length}%; top: ${20 + 25 * row}%; background: teal`
    });
    const show = (...choices) => document.body.replaceChildren(...choices.map(button));
    const town = () => show(["Inn", () => show(["Back", town])], ["Shop", shop]);
    const shop = () => show(["Leave", town], ["Haggle", () => show(["Steal", () => purse.take()])]);
    show(["Start", town]);</script>"""
    game = write_page(tmp_path, page, keys=None, match_seconds=30)
    run("explore", game, "--steps", 2500, "--workers", 1, "--out", tmp_path / "run", status=1)
    (error,) = findings_in(tmp_path / "run")
    assert "purse is not defined" in error["cause"]
    assert error["moment"]["step"] <= 30  # It may go by Tab and Return, and not by clicks.
    assert error["replays"]["reproduced"]


@pytest.mark.parametrize(("resume", "kinds"), [("isPaused = false", []), ("", ["trap"])])
def test_a_pause_is_a_lock_up_only_if_its_button_does_not_end_it(tmp_path, resume, kinds):
    page = f"""<canvas width=320 height=240></canvas>
    <button onclick="{resume}" style="outline: none">Go on</button>
    <script>var isPaused, time = 0, pen = document.querySelector("canvas").getContext("2d");
    onkeydown = ({{key}}) => {{ isPaused ||= key === "p"; }};
    setInterval(() => {{
      pen.clearRect(0, 0, 320, 240); pen.fillRect((time += !isPaused) % 280, 100, 40, 40);
    }}, 50);</script>"""
    given = {"keys": ["p", "left click"], "pointer": True, "match_seconds": 60}
    call = "explore", write_page(tmp_path, page, **given), "--steps", 2000, "--workers", 1
    run(*call, "--out", tmp_path / "run", status=len(kinds))
    found = findings_in(tmp_path / "run")
    assert [(one["kind"], one["inputs"][0]) for one in found] == [(k, "press p") for k in kinds]


def test_what_a_person_does_in_the_window_is_recorded_and_replays(tmp_path, monkeypatch):
    page = DOT % "" + "<script>var clicks = 0; onclick = (e) => clicks += e.clientX > 300</script>"
    given = {"keys": ["Left", "Right", "left click"], "pointer": True, "match_seconds": 300}
    game = write_page(tmp_path, page, position="[x, 0]", score="clicks", **given)

    def do(*words):
        subprocess.run([need("xdotool"), *map(str, words)], check=True)

    with xvfb() as display:
        monkeypatch.setenv("DISPLAY", display)
        with start("record", game, "--matches", 1, "--out", tmp_path / "demos") as call:
            wait_for(lambda: any((tmp_path / "demos").glob("*.recording")))
            do("mousemove", 600, 500, "sleep", 3, "click", 1, "mousemove", 100, 600)
            do("keydown", "Right", "sleep", 1, "keyup", "Right", "sleep", 1, "key", "F12")
            errors = call.communicate(timeout=120)[1]
        (match,) = playmimic.load(tmp_path / "demos")
        track = match.read_track()
        assert (call.returncode, track.rewards.sum()) == (0, 1), errors
        assert track.positions[-1, 0] == min(20 + 12 * track.actions["keys"][:, 1].sum(), 300) > 20
        assert "repeated the match exactly" in run("replay", match.path, "--watch")
    monkeypatch.delenv("DISPLAY")
    assert "repeated the match exactly" in run("replay", match.path)


def test_a_bot_clicks_the_card_that_it_sees_wherever_it_lies(tmp_path):
    need("chromium")
    game, player = EXAMPLES / "cards.toml", f"{EXAMPLES}/players.py:hearts"
    run("record", game, "--player", player, "--matches", 6, "--out", tmp_path / "demos")
    run("train", tmp_path / "demos", "--updates", 300, "--out", tmp_path / "a.bot")
    run(
        "record",
        game,
        "--player",
        tmp_path / "a.bot",
        "--seed",
        50,
        "--matches",
        1,
        "--out",
        tmp_path / "own",
    )
    rewards = playmimic.load(tmp_path / "own")[0].read_track().rewards
    assert np.sum(rewards > 0) >= max(10, 5 * np.sum(rewards < 0))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"url": "nowhere.html"}, "nowhere.html does not exist"),
        ({"keys": ["Lefft"]}, 'Did you mean "Left"'),
        ({"score": "game.(score"}, 'score = "game.(score" is no JavaScript expression'),
        ({"chromium": "no-such-browser"}, '"no-such-browser" is not in'),
        ({"viewport": [1280, 720]}, 'such as "1280x720"'),
        ({"allow": ["two hosts"]}, "must be a host"),
    ],
)
def test_a_mistake_in_the_table_is_named(tmp_path, keys, words):
    assert words in refusal("check", write_page(tmp_path, "", **keys))


def test_check_finds_a_key_that_shows_nothing_yet_by_the_code_that_it_runs(tmp_path):
    upgrade = """<script>var tower;
    addEventListener("keydown", ({key}) => { if (key === "u") { tower?.upgrade(); } })</script>"""
    words = run("check", write_page(tmp_path, DOT % "" + upgrade, keys=None))
    assert "Other keys that its code looks for: u\n" in words
