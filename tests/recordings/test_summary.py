import json
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces

import playmimic
from playmimic.recordings.summary import RecordingsSummary, summarise
from tests.recordings.toys import Clock, Slideshow, film, record


def test_the_totals_are_those_of_the_matches(tmp_path: Path) -> None:
    summary = summarise(record(tmp_path, 1, 4, 25))
    assert (summary.matches, summary.steps, summary.seconds) == (3, 30, 3)
    assert summary.bytes == sum(path.stat().st_size for path in tmp_path.iterdir())
    assert RecordingsSummary.model_validate_json(summary.model_dump_json()) == summary
    words = summary.in_words()
    for fact in (
        "3 matches, 30 steps, 3 seconds of play",
        "Games: Clock (3)",
        "Players: tester (3)",
        "Endings: finished (3)",
        "Score: 5 on average, from 0.5 to 12.5",
        "Wins: 2 of 3",
        "Events: even (14)",
        "Positions: in 3 matches",
        "Rate: 10 steps a second",
        '"observation", 1 number: 0 to 25',
        '"action", 1 choice (0 to 2): 0 in 40.0%, 1 in 30.0%, 2 in 30.0%',
    ):
        assert fact in words


def test_buttons_have_their_share_and_axes_their_range(tmp_path: Path) -> None:
    game = Clock()
    game.action_space = spaces.Dict(keys=spaces.MultiBinary(2), stick=spaces.Box(-1, 1, (2,)))
    with playmimic.Recorder(game, tmp_path) as env:
        env.reset(seed=4)
        for tick in range(4):
            env.step({"keys": [tick == 0, False], "stick": [tick / 4, -1]})
    words = summarise(playmimic.load(tmp_path)).in_words()
    assert "keys[0]: on in 25.0% of steps\n    keys[1]: on in 0.0% of steps" in words
    assert "stick[0]: 0 to 0.75\n    stick[1]: always -1" in words


@pytest.mark.filterwarnings("ignore:The game gave NaN")
def test_nan_is_counted_and_left_out_of_the_range(tmp_path: Path) -> None:
    slides = [np.array([value, np.nan, np.inf]) for value in (1, np.nan, 3)]
    game = Slideshow(spaces.Box(-np.inf, np.inf, (3,), np.float64), slides)
    summary = summarise(record(tmp_path, 2, game=game))
    (channel,) = summary.groups[0].channels
    assert (summary.matches_with_nan, channel.steps_with_nan) == (1, 3)
    assert [(value.low, value.high) for value in channel.values[:2]] == [(1, 3), (None, None)]
    json.loads(summary.model_dump_json(), parse_constant=pytest.fail)


def test_mixed_recordings_are_told_apart(tmp_path: Path) -> None:
    record(tmp_path, 2, 3)
    summary = summarise(record(tmp_path, 2, game=film(2)))
    assert [group.matches for group in summary.groups] == [2, 1]
    assert summary.groups[1].channels[0].steps == 3
    assert "Kind 2:" in summary.in_words()
    assert 'this kind has the channel "rgb", which kind 1 lacks' in summary.in_words()


def test_no_matches_is_not_an_error() -> None:
    assert summarise([]).in_words().startswith("0 matches")
