"""Positions with three coordinates."""

import csv
from pathlib import Path

import pytest

import playmimic
from playmimic.agents.players import choose_player
from playmimic.playtest.playtest import playtest
from playmimic.runner.worker import GameConfig
from tests.command import run

pytestmark = pytest.mark.slow

TOWER = f"{Path(__file__).with_name('tower.py')}:Tower"


def test_one_who_climbs_is_not_stuck(tmp_path):
    player = choose_player("climber")
    report = playtest(GameConfig(TOWER), player, tmp_path, player_name="climber", matches=2)
    assert report.data.findings == []
    assert {match.ending for match in report.data.matches} == {"finished"}


def test_heights_go_through_a_table_and_back(tmp_path):
    run("record", TOWER, "--player", "climber", "--matches", 1, "--out", tmp_path / "a")
    run("export", tmp_path / "a", "--to", "csv", "--out", table := tmp_path / "steps.csv")
    rows = [*csv.DictReader(table.read_text("utf-8-sig").splitlines())]
    assert float(rows[40]["map height"]) == 10
    columns = "--observation", "observation", "--action", "action"
    run("import", table, *columns, "--position", "map x,map y,map height", "--out", tmp_path / "b")
    (match,) = playmimic.load(tmp_path / "b")
    assert match.read_coordinates()[40].tolist() == [30, 5, 10]
