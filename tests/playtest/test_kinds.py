"""The faults that end no match, each through the real command."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.command import REPOSITORY, refusal, run, start

pytestmark = pytest.mark.slow
GAME = f"{REPOSITORY}/tests/playtest/flawed.py:Flawed"
RULES = """
def always_health_is_in_range(step):
    "Health is from 0 to 100."
    return 0 <= step.info["health"] <= 100

def always_steps_follow_one_another(step):
    return step.t == (step.previous.t + 1 if step.previous else 0)

def sometimes_a_slime_is_slain(step):
    return "kill" in step.info["events"] and step.action["attack"][0] and step.score > 0
"""


def call(out, flaws, *more):
    return (
        "playtest",
        GAME,
        "--player",
        "runner",
        "--matches",
        4,
        "--set",
        f"flaws={flaws}",
        "--out",
        out,
        *more,
    )


def play(out, flaws, *more, status=1):
    said = run(*call(out, flaws, *more), status=status)
    return said, json.loads((out / "report.json").read_text())


def only_finding(report, kind):
    (finding,) = report["findings"]
    assert (finding["kind"], finding["blame"], finding["status"]) == (kind, "game", "new")
    return finding


def assert_is_there(finding):
    assert finding["level"] == "2"
    assert 5 <= finding["position"][0] <= 19


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    out = tmp_path_factory.mktemp("sound") / "run"
    assert play(out, "none", status=0)[1]["findings"] == []
    return out


@pytest.mark.parametrize(
    ("flaw", "kind"),
    [
        ("prints", "error"),
        ("sleeps", "slow"),
        ("magenta", "picture"),
        ("always_leak", "leak"),
        ("attack", "dead-control"),
    ],
)
def test_each_kind_is_found_replayed_known_accepted_and_fixed(tmp_path, sound, flaw, kind):
    broken = tmp_path / "broken"
    _, report = play(broken, flaw, "--against", sound, "--set", "stream=1")
    finding = only_finding(report, kind)
    if kind not in ("leak", "dead-control"):
        assert_is_there(finding)
        assert finding["replays"]["reproduced"] == finding["replays"]["tried"] > 0
    assert 'class="sheet"' in (broken / "report.html").read_text("utf-8")
    assert finding["id"] in [
        one.get("name") for one in ElementTree.parse(broken / "junit.xml").findall(".//failure/..")
    ]
    assert "Reproduced" in run("replay", broken, finding["id"], status=1)
    assert "not reproduced" in run("replay", broken, finding["id"], "--set", "flaws=none")

    def later(name, flaws):
        _, report = play(tmp_path / name, flaws, "--against", broken, "--set", "stream=2", status=0)
        return [(one["id"], one["status"]) for one in report["findings"]]

    assert later("again", flaw) == [(finding["id"], "known")]
    assert later("mended", "none") == [(finding["id"], "fixed")]
    (accepted := tmp_path / "accepted.txt").write_text(finding["id"])
    with start("report", broken, "--accepted", accepted) as process:
        assert f"{finding['id']} (accepted" in process.communicate()[0]


def test_what_only_resembles_a_fault_is_none(tmp_path, sound):
    flaws = "always_chatter always_loading always_cache fades tint taunt"
    _, report = play(tmp_path / "run", flaws, "--against", sound, status=0)
    assert (report["findings"], report["verdict"]) == ([], "same")
    shares = [one["share"] for one in report["against"]["pictures"]]
    assert shares and shares[0] > 0.9
    assert "Pictures that differ" in (tmp_path / "run/report.html").read_text("utf-8")


def test_each_message_is_one_finding_with_its_trace_and_needs_no_earlier_build(tmp_path):
    _, report = play(tmp_path / "run", "prints raises logs opening always_chatter")
    causes = {re.sub(r"\d+", "N", one["cause"]): one for one in report["findings"]}
    assert len(report["findings"]) == 4
    assert causes.keys() == {
        "<b>enemy</b> N has no path",
        "KeyError: 'sprite_N'",
        "Door N leads nowhere",
        "no save file",
    }
    assert {one["matches"] for one in causes.values()} == {4}
    assert "in raises" in causes["KeyError: 'sprite_N'"]["log"]
    assert_is_there(causes["Door N leads nowhere"])


def test_a_log_is_kept_within_its_limit_and_no_error_is_lost_beyond_it(tmp_path):
    _, report = play(tmp_path / "run", "always_flood prints")
    assert_is_there(only_finding(report, "error"))
    logs = [file.read_text() for file in (tmp_path / "run/logs").iterdir()]
    assert len(logs) == 4
    assert all(900_000 < len(log) < 1_100_000 and "over its limit" in log for log in logs)


def test_the_log_stands_beside_the_clip_as_text(tmp_path, browser):
    _, report = play(tmp_path / "run", "prints")
    page, step = browser.new_page(), only_finding(report, "error")["moment"]["step"]
    page.goto((tmp_path / "run/report.html").as_uri())
    assert "<b>enemy</b>" in page.locator(".clip-log .now").inner_text()
    assert page.locator(".clip-log b").count() == 0
    page.locator(".clip input").fill(str(step + 3))
    assert page.locator(".clip-log .now").get_attribute("data-step") == str(step + 3)


@pytest.mark.parametrize("symptom", ["blank", "frozen", "noise", "blocks"])
def test_a_broken_picture_is_named(tmp_path, sound, symptom):
    finding = only_finding(play(tmp_path / "run", symptom, "--against", sound)[1], "picture")
    assert finding["details"]["symptom"] == symptom
    assert_is_there(finding)


def test_pictures_come_from_render_where_the_observation_has_none(tmp_path):
    _, report = play(tmp_path / "run", "blank", "--set", "renders=true")
    assert_is_there(only_finding(report, "picture"))
    assert 'class="sheet"' in (tmp_path / "run/report.html").read_text("utf-8")


def test_a_game_that_cannot_render_here_is_still_tested(tmp_path):
    said, report = play(tmp_path / "run", "no_display", "--set", "renders=true", status=0)
    assert report["findings"] == []
    assert "Not checked: picture" in said


def test_a_leak_has_its_rate_and_needs_no_earlier_build(tmp_path):
    finding = only_finding(play(tmp_path / "run", "always_leak")[1], "leak")
    assert finding["details"]["megabytes_a_step"] == pytest.approx(1 / 50, rel=0.2)
    assert "MB a minute of play" in finding["evidence"]


def test_the_players_own_memory_time_and_output_are_not_the_games(tmp_path, sound):
    (tmp_path / "player.py").write_text(f"""
import sys, time
sys.path.append({str(REPOSITORY / "examples")!r})
from platformer import runner
held = []
def player(seed):
    inner = runner(seed)
    def act(observation, info):
        held.append(b"x" * 30_000)
        if info["level"] == 2 and info["position"][0] < 8:
            print("ERROR: I am lost")
            time.sleep(0.06)
        return inner(observation, info)
    return act
""")
    more = "--against", sound, "--player", f"{tmp_path}/player.py:player"
    assert play(tmp_path / "run", "none", *more, status=0)[1]["findings"] == []


def test_a_dead_control_is_told_from_the_recordings_and_explains_where_players_stop(tmp_path):
    run("record", GAME, "--player", "runner", "--matches", 6, "--out", tmp_path / "demos")
    _, report = play(
        tmp_path / "run", "jump taunt", "--reference", tmp_path / "demos", "--matches", 8
    )
    (finding,) = (one for one in report["findings"] if one["blame"] == "game")
    assert (finding["kind"], finding["details"]["control"]) == ("dead-control", '"jump"')
    assert "with it and without came out exactly the same" in finding["evidence"]


def test_rules_that_do_not_hold_are_findings(tmp_path):
    (rules := tmp_path / "rules.py").write_text(RULES)
    out = tmp_path / "run"
    _, report = play(out, "heals attack", "--rules", rules)
    found = {one["details"]["rule"]: one for one in report["findings"]}
    assert found.keys() == {"always_health_is_in_range", "sometimes_a_slime_is_slain"}
    assert_is_there(found["always_health_is_in_range"])
    assert found["always_health_is_in_range"]["cause"] == "Health is from 0 to 100."
    assert found["sometimes_a_slime_is_slain"]["position"] is None
    for finding in found.values():
        run("replay", out, finding["id"], status=1)
        run("replay", out, finding["id"], "--set", "flaws=none")
    _, mended = play(tmp_path / "mended", "none", "--rules", rules, "--against", out, status=0)
    assert [one["status"] for one in mended["findings"]] == ["fixed", "fixed"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            "def always_fed(step):\n    return step.t < 9 or step.info['food']",
            "always_fed in rules.py (line 2",
        ),
        ("def always_seen(step):\n    return step.observation['state']", "(line 1)"),
        ("def always_fed(step)\n", "line 1"),
        ("def is_fed(step): ...", "has no function whose name begins with always_"),
    ],
)
def test_a_mistake_in_a_rule_is_the_users(tmp_path, text, said):
    (tmp_path / "rules.py").write_text(text)
    assert said in refusal(*call(tmp_path / "run", "none", "--rules", tmp_path / "rules.py"))
    assert not [*Path(tmp_path, "run").glob("report.*")]


GRID = """
import random
import gymnasium
import numpy as np
from gymnasium import spaces

class Grid(gymnasium.Env):
    "Nothing but a picture, and four moves of which none is idle."
    metadata = {"render_fps": 10, "max_steps": 150}
    observation_space, action_space = spaces.Box(0, 255, (32, 32, 3), np.uint8), spaces.Discrete(4)
    scripted_players = {"runner": lambda seed: lambda *_, r=random.Random(seed): r.randrange(4)}

    def __init__(self, flaws):
        self.flaws = flaws

    def reset(self, *, seed=None, options=None):
        self.place, self.crashes = np.array([7, 7]), seed == 3 and self.flaws == "crash"
        return self.look(), {}

    def step(self, action):
        assert not self.crashes
        if action != self.flaws:
            self.place = (self.place + [(1, 0), (-1, 0), (0, 1), (0, -1)][action]).clip(0, 15)
        return self.look(), 0, False, False, {}

    def look(self):
        picture, (x, y) = np.zeros((32, 32, 3), np.uint8), 2 * self.place
        picture[y : y + 2, x : x + 2] = 255
        return picture
"""


def test_a_dead_option_is_told_from_pictures_alone_though_no_option_is_idle(tmp_path):
    (tmp_path / "grid.py").write_text(GRID)

    def play_grid(name, flaws, *more, status):
        _, _, *rest = call(tmp_path / name, flaws, *more)
        run("playtest", f"{tmp_path}/grid.py:Grid", *rest, status=status)
        return json.loads((tmp_path / name / "report.json").read_text())

    play_grid("sound", "none", status=0)
    only_finding(play_grid("crashing", "crash", "--against", tmp_path / "sound", status=1), "crash")
    finding = only_finding(
        play_grid("broken", 2, "--against", tmp_path / "sound", status=1), "dead-control"
    )
    assert finding["details"]["control"] == '"action" = 2'
    run("replay", tmp_path / "broken", finding["id"], status=1)
    run("replay", tmp_path / "broken", finding["id"], "--set", "flaws=none")
    (again,) = play_grid("again", 2, "--against", tmp_path / "broken", status=0)["findings"]
    assert (again["id"], again["status"]) == (finding["id"], "known")
