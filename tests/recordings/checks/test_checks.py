import json

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import playmimic
from playmimic.recordings.checks.suite import find_flaws
from tests.command import COURIER, HURDLES, run, start

pytestmark = pytest.mark.slow

STEPS, FLAWED = 600, range(200, 400)
SCENERY = np.random.default_rng(0).integers(20, 256, (16, 400, 3), np.uint8).repeat(8, axis=1)


class Road(gymnasium.Env):
    metadata = {"render_fps": 30}
    action_space = spaces.Dict(stick=spaces.Box(-1, 1, (1,)), horn=spaces.MultiBinary(1))

    def __init__(self, flaw):
        self.flaw, seen = flaw, spaces.Box(-np.inf, np.inf, (1,))
        self.observation_space = spaces.Dict(
            rgb=spaces.Box(0, 255, (16, 64, 3), np.uint8), dial=seen
        )

    def reset(self, *, seed=None, options=None):
        self.places, self.push = [1000.0], 0.0
        return self.look()

    def step(self, action):
        t = len(self.places) - 1
        self.push = 1 if self.flaw == "blank input" and t in FLAWED else float(action["stick"][0])
        self.places.append(self.places[-1] + 4 * self.push)
        observation, info = self.look()
        return observation, 0, False, t == STEPS - 1, info

    def look(self):
        t = shown = len(self.places) - 1
        shown = 200 if self.flaw == "frozen pictures" and t in FLAWED[:100] else shown
        shown = max(t - 5, 0) if self.flaw == "lag" else shown
        rgb = np.roll(SCENERY, round(self.places[shown]), axis=1)[:, :64]
        rgb = rgb * (self.flaw != "black pictures" or t not in FLAWED)
        dial = {"constant channel": 5, "leak": 9 * self.push}.get(self.flaw, np.sin(t / 9))
        dial = np.nan if self.flaw == "nan" and t in FLAWED else dial
        clock = (t + t // 10 * (self.flaw == "dropped steps")) / 30
        info = {"position": (self.places[-1], 0), "clock": clock}
        return {"rgb": rgb, "dial": np.float32([dial])}, info


def record(folder, flaw, matches):
    env, rng = playmimic.Recorder(Road(flaw), folder), np.random.default_rng(1)
    for number in range(matches):
        env.reset()
        stick = 0.0
        for t in range(STEPS):
            stick = rng.choice([0, rng.uniform(-1, 1)]) if rng.random() < 0.2 else stick
            horn = {"stuck button": True, "rare button": (number, t) == (0, 7)}.get(
                flaw, t % 50 < 3
            )
            resting = FLAWED if flaw == "blank input" else range(100, 500) if flaw == "idle" else ()
            tilt = stick or 0.04 * (flaw == "stick drift")
            env.step({"stick": [tilt * (t not in resting)], "horn": [horn and t not in resting]})
    env.close()
    return playmimic.load(folder)


@pytest.mark.filterwarnings("ignore:The game gave NaN")
@pytest.mark.parametrize(
    ("flaw", "steps"),
    [
        ("blank input", (200, 400)),
        ("frozen pictures", (200, 300)),
        ("black pictures", (200, 400)),
        ("nan", (200, 400)),
        ("idle", (100, 500)),
        ("stuck button", (0, 600)),
        ("stick drift", (0, 600)),
        ("dropped steps", (9, 600)),
        ("leak", None),
        ("lag", None),
        ("constant channel", None),
        ("rare button", (7, 8)),
    ],
)
def test_each_flaw_is_named_alone_with_its_match_and_time(tmp_path, flaw, steps):
    matches = record(tmp_path, flaw, 6 if flaw == "rare button" else 1)
    found = find_flaws(matches)
    assert [each.kind for each in found] == [flaw]
    if steps:
        assert found[0].file == matches[0].path.name
        assert found[0].steps == pytest.approx(steps, abs=30)
        assert found[0].seconds == pytest.approx(np.array(steps) / 30, abs=1.1)


def test_the_advice_mends_a_lag_and_the_files_stay_as_they_were(tmp_path):
    (match,) = record(tmp_path, "lag", 1)
    before, (flaw,) = match.path.read_bytes(), find_flaws([match])
    assert "action-lag = -5" in flaw.advice
    (tmp_path / "edits.toml").write_text("action-lag = 2")
    assert "action-lag = -5" in find_flaws(playmimic.load(tmp_path))[0].advice
    (tmp_path / "edits.toml").write_text("action-lag = -5")
    (mended,) = playmimic.load(tmp_path)
    assert find_flaws([mended]) == []
    assert np.array_equal(mended.observation(0)["rgb"], match.observation(5)["rgb"])
    assert (mended.action(9), match.path.read_bytes()) == (match.action(9), before)


@pytest.mark.parametrize(
    ("game", "player", "options"),
    [
        ("arena", "mixed", ("--set", "frames_per_step=3", "--set", "match_seconds=30")),
        ("doom", "teacher", ("--max-steps", 700)),
        ("rogue", "cautious", ()),
        (COURIER, "dawdler", ()),
        (HURDLES, "sprinter", ()),
    ],
)
def test_clean_recordings_raise_no_warning(tmp_path, game, player, options):
    run("record", game, "--player", player, "--matches", 3, *options, "--out", tmp_path)
    assert find_flaws(playmimic.load(tmp_path)) == []


def test_the_page_shows_a_flaws_pictures_and_training_warns_of_it(tmp_path, browser):
    record(demos := tmp_path / "<b>demos", "black pictures", 1)
    said = json.loads(run("inspect", demos, "--json", "--page", tmp_path / "page.html"))
    assert [each["kind"] for each in said["warnings"]] == ["black pictures"]
    page, problems = browser.new_page(), []
    page.on("pageerror", problems.append)
    page.on("console", lambda message: message.type == "error" and problems.append(message))
    page.goto((tmp_path / "page.html").as_uri())
    assert "<b>demos" in page.locator(".facts").inner_text()
    card = page.locator("#warnings details")
    card.get_by_text("at the fault").wait_for()
    brightest = """canvas => Math.max(
        ...canvas.getContext("2d").getImageData(0, 0, 64, 1).data.filter((_, n) => n % 4 < 3))"""
    assert card.locator("canvas").evaluate(brightest) < 40
    card.locator("input").press("Home")
    assert card.locator("canvas").evaluate(brightest) > 100
    assert problems == []
    with start("train", demos, "--updates", 2, "--out", tmp_path / "x.bot") as training:
        assert "Warning: The pictures are black" in training.communicate()[1]
