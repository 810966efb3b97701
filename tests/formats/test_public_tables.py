from pathlib import Path

import numpy as np
import pytest

import playmimic
from playmimic.formats.table import import_table

DATA = Path(__file__).parents[3] / "shared" / "data"


def public(name: str) -> Path:
    if not (DATA / name).is_file():
        pytest.skip(f"the public data set {name} is not in ../shared/data")
    return DATA / name


def action_sums(folder: Path) -> list[float]:
    actions = [match.read_track().actions["action"] for match in playmimic.load(folder)]
    return list(np.concatenate(actions).sum(axis=0))


def test_push_t_has_its_published_counts_and_sums(tmp_path: Path) -> None:
    import_table(
        public("pusht/pusht_human.csv"),
        tmp_path,
        observation="agent_x,agent_y,block_x,block_y,block_angle",
        action="target_x,target_y",
        match="episode",
    )
    matches = playmimic.load(tmp_path)
    assert (len(matches), sum(map(len, matches))) == (206, 25_650)
    assert action_sums(tmp_path) == [5_854_347, 7_540_820]


def test_the_driving_logs_numbers_read_without_a_header(tmp_path: Path) -> None:
    source = public("driving-log/driving_log.csv")
    assert import_table(source, tmp_path, observation="7", action="4,5").steps == 100
    assert action_sums(tmp_path) == pytest.approx([-9.95, 90.7098], abs=1e-3)
