"""A game with no position that stops heeding its controls."""

from pathlib import Path

import pytest

from playmimic.playtest.replay import Overrides, replay
from playmimic.runner.worker import GameConfig
from tests.explore.runs import explored

pytestmark = pytest.mark.slow


def findings(run, against=None, **options):
    game = GameConfig(f"{Path(__file__).with_name('comet.py')}:Comet", options, 10)
    return explored(run, game, steps=6000, against=against)["findings"]


def test_a_pause_that_never_ends_is_found_with_its_press_and_later_fixed(tmp_path):
    (found,) = findings(tmp_path / "a", resumes=False)
    assert (found["kind"], found["blame"], found["is_flaky"]) == ("trap", "game", False)
    assert found["inputs"] == ["press Pause", "wait 2 s (20 steps)"]
    assert "The game locks up" in (tmp_path / "a/report.html").read_text()
    for resumes, result in (False, "back"), (True, "gone"):
        changes = Overrides(None, {"resumes": resumes}, None, False)
        assert replay(tmp_path / "a", found["id"], changes).result == result
    for run, resumes, status in ("b", False, "known"), ("c", True, "fixed"):
        (later,) = findings(tmp_path / run, against=tmp_path / "a", resumes=resumes)
        assert (later["id"], later["status"]) == (found["id"], status)


def test_a_build_that_never_responds_does_not_pass(tmp_path):
    (found,) = findings(tmp_path, resumes=False, begins_paused=True)
    assert (found["kind"], found["blame"]) == ("trap", "game")
    assert "from its start" in found["evidence"]


@pytest.mark.parametrize("step", [10, 25])
def test_an_ending_that_is_not_reported_is_not_blamed_on_the_game(tmp_path, step):
    (found,) = findings(tmp_path, stops_at=step)
    assert (found["kind"], found["blame"]) == ("trap", "unclear")


@pytest.mark.parametrize("options", [{}, {"resumes": False, "pause_steps": 150}])
def test_a_pause_that_ends_is_no_fault(tmp_path, options):
    assert findings(tmp_path, **options) == []
