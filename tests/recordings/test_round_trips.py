from pathlib import Path
from typing import Any

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import data_equivalence

import playmimic
from tests.recordings.toys import Clock, Slideshow, film, gradient, pairs, record, ticks

SPACES = {
    "box": spaces.Box(-1e30, 1e30, (2, 3), np.float32),
    "scalar box": spaces.Box(-1, 1, (), np.float64),
    "half floats": spaces.Box(-1, 1, (3,), np.float16),
    "truths": spaces.Box(0, 1, (4,), np.bool_),
    "discrete from -2": spaces.Discrete(5, start=-2),
    "multi-discrete": spaces.MultiDiscrete([[3, 4], [5, 6]], start=[[1, 0], [-3, 7]]),
    "multi-binary": spaces.MultiBinary([2, 3]),
    "grid": spaces.Box(-5, 5, (64, 64), np.int16),
    "tiles": spaces.Box(0, 255, (16, 16, 3), np.uint8),
    "float depth": spaces.Dict(depth=spaces.Box(0, 1e4, (30, 40), np.float32)),
    "nested": spaces.Dict(
        zeal=spaces.Tuple([spaces.Discrete(2), spaces.Dict(deep=spaces.MultiBinary(2))]),
        aim=spaces.Tuple([spaces.Box(0, 1, (1,))]),
    ),
}


@pytest.mark.filterwarnings("ignore:.*Getting the length")
@pytest.mark.parametrize("space", SPACES.values(), ids=SPACES)
def test_every_kind_of_space_comes_back_exactly(tmp_path: Path, space: spaces.Space[Any]) -> None:
    space.seed(0)
    slides, actions = ([space.sample() for _ in range(length)] for length in (4, 3))
    with playmimic.Recorder(Slideshow(space, slides, space), tmp_path) as env:
        env.reset(seed=3)
        for action in actions:
            env.step(action)

    (match,) = playmimic.load(tmp_path)
    assert data_equivalence([match.observation(t) for t in range(4)], slides, exact=True)
    assert data_equivalence([match.action(t) for t in range(3)], actions, exact=True)
    assert match.observation(0) in space


def test_the_largest_whole_numbers_are_exact(tmp_path: Path) -> None:
    slide = np.array([2**64 - 1, 2**63 + 1], np.uint64)
    game = Slideshow(spaces.Box(0, 2**64 - 1, (2,), np.uint64), [slide, slide])
    (match,) = record(tmp_path, 1, game=game)
    assert match.observation(0).tolist() == [2**64 - 1, 2**63 + 1]


def test_nan_is_kept_bit_for_bit_with_one_warning(tmp_path: Path) -> None:
    slide = np.array([np.nan, -np.inf, -0.0, 5e-324])
    game = Slideshow(spaces.Box(-np.inf, np.inf, (4,), np.float64), [slide] * 3)
    with pytest.warns(UserWarning, match='NaN in the channel "observation"') as warned:
        (match,) = record(tmp_path, 2, game=game)
    assert len(warned) == 1
    assert match.observation(1).tobytes() == slide.tobytes()


def test_a_bare_picture_comes_back_close_and_small(tmp_path: Path) -> None:
    (match,) = record(tmp_path, 5, game=film(5))
    for t in range(6):
        assert match.observation(t).dtype == np.uint8
        assert np.abs(match.observation(t) - gradient(20 * t).astype(int)).mean() < 2
    assert match.path.stat().st_size < 2 * gradient().nbytes


def test_only_rgb_is_lossy_in_a_dict(tmp_path: Path) -> None:
    picture = spaces.Box(0, 255, (90, 120, 3), np.uint8, seed=0)
    space = spaces.Dict(rgb=picture, minimap=picture, health=spaces.Discrete(9))
    slide = {"rgb": gradient()[:, ::-1], "minimap": picture.sample(), "health": 7}
    (match,) = record(tmp_path, 1, game=Slideshow(space, [slide, slide]))
    seen = match.observation(0)
    assert np.abs(seen["rgb"] - slide["rgb"].astype(int)).mean() < 2
    assert (seen["minimap"] == slide["minimap"]).all()
    assert seen["health"] == 7


def test_a_game_may_reuse_its_observation_buffer(tmp_path: Path) -> None:
    class Thrifty(Clock):
        buffer = np.zeros(1)

        def show(self) -> Any:
            self.buffer[0] = self.tick
            return self.buffer

    (match,) = record(tmp_path, 5, game=Thrifty())
    assert pairs(match) == ticks(5)


def test_changing_what_was_read_does_not_change_the_match(tmp_path: Path) -> None:
    (match,) = record(tmp_path, 2)
    match.observation(1)[0] = 99
    assert pairs(match) == ticks(2)


def test_rewards_positions_events_and_the_outcome_are_kept(tmp_path: Path) -> None:
    (match,) = record(tmp_path, 4)
    track = match.read_track()
    assert track.rewards.tolist() == [0, 0.5, 0.5, 0.5, 0.5]
    assert track.positions.tolist() == [[t, -t] for t in range(5)]
    assert track.events == [(2, "even"), (4, "even")]
    assert (match.seed, match.outcome.ending, match.outcome.won) == (4, "finished", True)


@pytest.mark.parametrize("name", ["my demos", "démos 日本", "take #2", "why?x=1", "100%25 sure"])
def test_any_folder_name_works(tmp_path: Path, name: str) -> None:
    (match,) = record(tmp_path / name, 3)
    assert pairs(match) == ticks(3)
    assert [path.name for path in tmp_path.iterdir()] == [name]
