import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from gymnasium import spaces

import playmimic
from playmimic.agents.bots.file import read_bot
from playmimic.core.spaces import spec_of
from tests.recordings.toys import Slideshow
from tests.training.teaching import NUMBER, STICK, learn, show_pairs

SONAR = spaces.Box(-1, 1, (2,))
SEEN = {"sonar": SONAR, "dials": NUMBER}
CONTROLS = {"steer": STICK, "accel": STICK, "gear": spaces.Discrete(5, start=-1)}
LOOK = {"sonar": [0.5, 0], "dials": [-0.5]}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    def pair(rng):
        sonar, dials = rng.uniform(-1, 1, 2), rng.uniform(-1, 1, 1)
        action = {"steer": sonar[:1], "accel": dials, "gear": rng.integers(-1, 2)}
        return {"sonar": sonar, "dials": dials}, action

    folder = tmp_path_factory.mktemp("bot")
    show_pairs(folder, spaces.Dict(**SEEN), spaces.Dict(**CONTROLS), pair, rate=30)
    return learn(folder, 100, name="driver.bot")


def game(seen=SEEN, controls=CONTROLS, rate=30):
    env = Slideshow(spaces.Dict(**seen), [], spaces.Dict(**controls))
    env.metadata = {"render_fps": rate}
    return spec_of(env)


def actions(path, seed, look=LOOK):
    bot = playmimic.load_bot(path)
    bot.reset(seed=seed)
    return [{name: value.tolist() for name, value in bot.act(look).items()} for _ in range(20)]


@pytest.mark.slow
def test_controls_keep_their_meaning_and_their_spaces(path):
    action = playmimic.load_bot(path).act(LOOK)
    assert spaces.Dict(**CONTROLS).contains(action)
    assert [*action["steer"], *action["accel"]] == pytest.approx([0.5, -0.5], abs=0.05)


@pytest.mark.slow
def test_five_choices_stay_five_though_three_were_used(path):
    *_, gear = read_bot(path).manifest.coding.spec.action
    assert gear.form == "1 choice (-1 to 3)"


def test_the_seed_alone_decides_the_actions(path):
    assert actions(path, 1) == actions(path, 1)
    assert actions(path, 1) != actions(path, 2)


def test_a_reordered_dict_just_works(path):
    backwards = (dict(reversed(each.items())) for each in (SEEN, CONTROLS))
    playmimic.load_bot(path).adopt(game(*backwards))
    assert actions(path, 1, dict(reversed(LOOK.items()))) == actions(path, 1)


@pytest.mark.parametrize(
    ("other", "said"),
    [
        (game({**SEEN, "radar": SONAR}), 'has the channel "radar".*--ignore radar'),
        (game({"radar": SONAR, "dials": NUMBER}), '"sonar", which this game lacks.*"radar"'),
        (game({"sonar": NUMBER, "dials": NUMBER}), '"sonar" is 2 numbers in driver.bot, but 1'),
        (game(controls={**CONTROLS, "gear": spaces.Discrete(3)}), 'the control "gear" is'),
        (game(rate=60), "runs at 30 steps a second, but this game at 60"),
    ],
)
def test_another_game_is_refused_with_the_difference(path, other, said):
    with pytest.raises(playmimic.InputError, match=said):
        playmimic.load_bot(path).adopt(other)


def test_a_new_channel_can_be_ignored(path):
    bot = playmimic.load_bot(path, ignore=["radar"])
    bot.adopt(game({**SEEN, "radar": SONAR}))
    assert bot.act({**LOOK, "radar": [0, 0]})["steer"] == pytest.approx([0.5], abs=0.05)


@pytest.mark.parametrize(
    ("look", "said"),
    [
        ({"dials": [0]}, '"sonar" is missing'),
        ({**LOOK, "sonar": [0, 0, 0]}, '"sonar" has the shape'),
        ({**LOOK, "dials": [np.nan]}, '"dials" holds NaN'),
    ],
)
def test_a_wrong_observation_is_named(path, look, said):
    with pytest.raises(playmimic.InputError, match=said):
        playmimic.load_bot(path).act(look)


def test_a_damaged_file_is_named(path, tmp_path):
    whole = path.read_bytes()
    middle = len(whole) // 2
    flipped = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
    for damaged in (b"", b"text", whole[:middle], flipped):
        (tmp_path / "copy.bot").write_bytes(damaged)
        with pytest.raises(playmimic.InputError, match=r"copy\.bot is damaged"):
            playmimic.load_bot(tmp_path / "copy.bot")


def test_a_newer_format_asks_for_a_newer_playmimic(tmp_path):
    with zipfile.ZipFile(tmp_path / "new.bot", "w") as archive:
        archive.writestr("manifest.json", json.dumps({"version": 999}))
    with pytest.raises(playmimic.InputError, match="Install a newer playmimic"):
        playmimic.load_bot(tmp_path / "new.bot")


def test_playing_needs_no_pytorch(path):
    code = (
        "import sys, playmimic, playmimic.playtest.playtest;"
        f"print(playmimic.load_bot(sys.argv[1]).act({LOOK})['steer'][0]);"
        "assert 'torch' not in sys.modules"
    )
    steer = float(subprocess.check_output([sys.executable, "-c", code, path]))
    assert steer == pytest.approx(0.5, abs=0.05)


def test_a_game_with_narrower_axes_gets_no_action_outside_them(path):
    bot = playmimic.load_bot(path)
    bot.adopt(game(controls={**CONTROLS, "steer": spaces.Box(-0.25, 0.25, (1,))}))
    assert bot.act(LOOK)["steer"] == [0.25]


def test_an_infinite_version_is_damage(tmp_path):
    with zipfile.ZipFile(tmp_path / "odd.bot", "w") as archive:
        archive.writestr("manifest.json", '{"version": 1e999}')
    with pytest.raises(playmimic.InputError, match="is damaged"):
        playmimic.load_bot(tmp_path / "odd.bot")
