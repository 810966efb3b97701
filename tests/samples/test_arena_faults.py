import numpy as np
import pytest

from playmimic.core.errors import InputError
from playmimic.samples.arena.game import Arena

LANE = "#######\n#S....#\n#######"
ONWARD = {"steering": [0], "throttle": [1], "primary": [0], "secondary": [0]}


def drive(tmp_path, steps=40, **faults):
    (tmp_path / "lane.txt").write_text(LANE)
    arena = Arena(map=tmp_path / "lane.txt", opponents=0, frames_per_step=6, **faults)
    arena.draws_pictures = False
    arena.reset(seed=0)
    return [arena.step(ONWARD)[4]["position"][0] for _ in range(steps)]


def test_each_fault_does_what_it_says(tmp_path):
    sound = drive(tmp_path)
    assert 22 < max(sound) < 24
    assert 13 <= drive(tmp_path, snag=[16, 6])[-1] < 15
    assert max(drive(tmp_path, closed=[[18, 6]])) < 16
    assert max(drive(tmp_path, hole=[27, 6])) > 28
    assert drive(tmp_path, engine=0.5)[10] - 6 < 0.55 * (sound[10] - 6)
    with pytest.raises(RuntimeError, match="collision mesh"):
        drive(tmp_path, crash=[16, 6])


def test_another_stream_gives_another_match_that_repeats():
    def start(stream):
        arena = Arena(stream=stream)
        return [arena.reset(seed=seed)[1]["position"] for seed in range(4)]

    assert start(0) != start(1) == start(1)


def test_the_level_picture_shows_a_closed_passage():
    sound, closed = Arena().level_picture(), Arena(closed=[66, 46]).level_picture()
    rows, columns = np.nonzero((sound != closed).any(axis=2))
    assert (columns.mean() / 6, 120 - rows.mean() / 6) == pytest.approx((66, 46), abs=3)


@pytest.mark.parametrize(
    "faults", [{"snag": "41,17"}, {"crash": [500, 1]}, {"closed": [1, 1]}, {"engine": 2}]
)
def test_a_fault_that_cannot_be_is_refused(faults):
    with pytest.raises(InputError, match=next(iter(faults))):
        Arena(**faults)
