import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import playmimic
from playmimic.recordings.checks.suite import find_flaws
from playmimic.training.dataset import Dataset


class Ticks(gymnasium.Env):
    action_space = spaces.Discrete(3)

    def __init__(self, has_picture):
        picture = {"rgb": spaces.Box(0, 255, (4, 4, 3), np.uint8)} if has_picture else {}
        self.observation_space = spaces.Dict(tick=spaces.Discrete(9), **picture)

    def reset(self, *, seed=None, options=None):
        self.tick = -1
        return self.step(0)[0], {}

    def step(self, action):
        self.tick += 1
        seen = {"tick": self.tick, "rgb": np.full((4, 4, 3), self.tick, np.uint8)}
        return seen, 0, self.tick == 8, False, {"events": ["three"] * (self.tick == 3)}


def record_ticks(folder, matches, has_picture=True):
    env = playmimic.Recorder(Ticks(has_picture), folder)
    for seed in range(matches):
        env.reset(seed=seed)
        for tick in range(8):
            env.step(tick % 3)
    return playmimic.load(folder)


def edited(folder, text):
    (folder / "edits.toml").write_text(text, "utf-16", newline="\r\n")
    return playmimic.load(folder)


def test_matches_are_left_out_trimmed_and_labelled(tmp_path):
    first, second, third = record_ticks(tmp_path, 3)
    text = f"""
    leave-out = ["{first.path.name}"]
    keep."{second.path.stem}" = [2, 5]
    players.newcomer = "*-000002"
    """
    trimmed, labelled = edited(tmp_path, text)
    assert [(trimmed.observation(t)["tick"], trimmed.action(t)) for t in (0, 2)] == [(2, 2), (4, 1)]
    assert trimmed.observation(3)["rgb"].max() == 5
    assert (len(trimmed), trimmed.seed, trimmed.read_track().events) == (3, None, [(1, "three")])
    assert (labelled.header.who, labelled.seed, len(labelled)) == ("newcomer", third.seed, 8)


def test_recordings_from_before_a_channel_was_added_stay_usable(tmp_path):
    record_ticks(tmp_path, 1, has_picture=False)
    record_ticks(tmp_path, 1)
    assert [flaw.kind for flaw in find_flaws(playmimic.load(tmp_path))] == ["mixed specs"]
    matches = edited(tmp_path, 'without = "rgb"')
    assert find_flaws(matches) == []
    assert np.array_equal(Dataset(matches, ()).numbers[:, 0], [*range(8)] * 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("leave-uot = []", 'Did you mean "leave-out"'),
        ("leave-out = ['7']", 'the match "7", which is not in its folder'),
        ("leave-out = '*'", "leaves every match out"),
        ("without = ['rbg']", 'Did you mean "rgb"'),
        ("without = ['rgb', 'tick']", "leaves no channel"),
        ("keep.'*' = [5, 2]", "in rising steps"),
        ("keep.'*' = [20, 30]", "leaves every match out"),
        ("[players]\nann = '*'\nleave-out = '*'", r'"leave-out" stands under \[players\]'),
        ("action-lag = 1.5", '"action-lag" holds 1.5'),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    record_ticks(tmp_path, 1)
    with pytest.raises(playmimic.InputError, match=message):
        edited(tmp_path, text)
