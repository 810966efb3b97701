from pathlib import Path
from typing import Any

import gymnasium
import pytest
from gymnasium.wrappers import TimeLimit

import playmimic
from tests.recordings.toys import Clock, StepResult, pairs, play, record, ticks


def test_each_action_sits_with_its_observation_and_no_history_crosses(tmp_path: Path) -> None:
    matches = record(tmp_path, 1, 2, 5)
    assert [pairs(match) for match in matches] == [ticks(1), ticks(2), ticks(5)]
    assert [match.observation(len(match))[0] for match in matches] == [1, 2, 5]


def test_counting_from_the_end_keeps_the_pairs_together(tmp_path: Path) -> None:
    (match,) = record(tmp_path, 5)
    assert (match.observation(-1)[0], match.action(-1)) == (4, 1)
    with pytest.raises(IndexError, match="5 steps"):
        match.action(5)
    with pytest.raises(IndexError):
        match.observation(-6)


def test_a_finished_match_is_on_disk_when_its_last_step_returns(tmp_path: Path) -> None:
    env = playmimic.Recorder(Clock(), tmp_path)
    play(env, 4)
    assert [path.suffix for path in tmp_path.iterdir()] == [".match"]
    assert pairs(playmimic.load(tmp_path)[0]) == ticks(4)


def test_later_recorders_add_after_earlier_ones(tmp_path: Path) -> None:
    record(tmp_path, 5, 1)
    assert [len(match) for match in record(tmp_path, 3, 2)] == [5, 1, 3, 2]


def test_a_match_cut_short_is_kept_and_a_reset_alone_is_not(tmp_path: Path) -> None:
    with playmimic.Recorder(Clock(), tmp_path) as env:
        play(env, 9, stop_after=2)
        env.reset()
        play(env, 9, stop_after=3)
    matches = playmimic.load(tmp_path)
    assert [pairs(match) for match in matches] == [ticks(2), ticks(3)]
    assert {match.outcome.ending for match in matches} == {"interrupted"}


def test_a_time_limit_is_told_from_the_games_own_ending(tmp_path: Path) -> None:
    env = playmimic.Recorder(TimeLimit(Clock(), 3), tmp_path)
    play(env, 9, stop_after=3)
    play(env, 2)
    assert [match.outcome.out_of_time for match in playmimic.load(tmp_path)] == [True, False]


def test_the_action_that_raises_is_kept_with_the_cause(tmp_path: Path) -> None:
    class Brittle(Clock):
        def step(self, action: Any) -> StepResult:
            if action == 2:
                raise RuntimeError("no floor here")
            return super().step(action)

    with pytest.raises(RuntimeError):
        play(playmimic.Recorder(Brittle(), tmp_path), 9)
    (match,) = playmimic.load(tmp_path)
    assert pairs(match) == ticks(3)
    assert (match.outcome.ending, match.outcome.cause) == ("crash", "RuntimeError: no floor here")


def test_a_wrong_action_is_refused_and_the_match_goes_on(tmp_path: Path) -> None:
    env = playmimic.Recorder(Clock(), tmp_path)
    env.reset(seed=1)
    with pytest.raises(playmimic.InputError, match=r"In the action.*shape \(2,\)"):
        env.step([0, 1])
    env.step(0)
    assert pairs(playmimic.load(tmp_path)[0]) == ticks(1)


def test_a_missing_folder_or_a_file_in_the_way_is_named(tmp_path: Path) -> None:
    with pytest.raises(playmimic.InputError, match="demos does not exist"):
        playmimic.load(tmp_path / "demos")
    (tmp_path / "demos").touch()
    with pytest.raises(playmimic.InputError, match="a file is in the way"):
        playmimic.Recorder(Clock(), tmp_path / "demos")


def test_gymnasium_makes_a_recorded_game_again_from_its_spec(tmp_path):
    spec = playmimic.Recorder(gymnasium.make("CartPole-v1"), tmp_path, player="person").spec
    with gymnasium.make(spec) as again:
        again.reset(seed=0)
        again.step(1)
    assert [len(match) for match in playmimic.load(tmp_path)] == [1]
