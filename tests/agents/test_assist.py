import numpy as np
import pytest

import playmimic
from playmimic.training.dataset import Dataset
from playmimic.training.examples import correction_weights
from tests.command import HURDLES, REPOSITORY, run
from tests.desk import Desk
from tests.display import display  # noqa: F401

pytestmark = pytest.mark.slow

SHOWN = """
class Shown(Hurdles):
    render_mode = "rgb_array"

    def render(self):
        return np.zeros((90, 120, 3), np.uint8)
"""


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    folder = tmp_path_factory.mktemp("assist")
    run("record", HURDLES, "--player", "sprinter", "--matches", 6, "--out", "demos", cwd=folder)
    run("train", "demos", "--updates", 3, "--out", "weak.bot", cwd=folder)
    return folder


def test_training_learns_from_a_scripts_corrections_and_not_from_the_bot(taught):
    call = "--player", "sprinter", "--assist", "weak.bot", "--matches", 1, "--out", "fixes"
    assert "The player took over in" in run("record", HURDLES, *call, cwd=taught)
    (fixes,) = playmimic.load(taught / "fixes")
    by_bot = fixes.read_track().by_bot
    assert 0 < by_bot.mean() < 1
    weights = correction_weights(Dataset([*playmimic.load(taught / "demos"), fixes], ()))
    ordinary, assisted = np.split(weights, [len(weights) - len(fixes)])
    assert (set(ordinary), set(assisted[by_bot])) == ({1}, {0})
    assert assisted[~by_bot].min() > 1
    run("train", "demos", "fixes", "--updates", 3, "--out", "better.bot", cwd=taught)


def test_a_person_takes_over_by_a_key_and_gives_back_by_letting_go(taught, display):  # noqa: F811
    source = (REPOSITORY / "examples/hurdles.py").read_text()
    (taught / "shown.py").write_text(source + SHOWN)
    call = "--assist", taught / "weak.bot", "--matches", 1, "--out", taught / "by-hand"
    with Desk(display, "record", f"{taught}/shown.py:Shown", *call) as desk:
        desk.start()
        desk.do("sleep", 1, "keydown", "space", "sleep", 0.5, "keyup", "space", "sleep", 3)
        desk.close_window()
        desk.end()
    (match,) = playmimic.load(taught / "by-hand")
    by_bot = match.read_track().by_bot
    assert by_bot[[0, *np.flatnonzero(np.diff(by_bot)) + 1]].tolist() == [True, False, True]
