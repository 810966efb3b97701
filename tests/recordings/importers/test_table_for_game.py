from pathlib import Path
from typing import Any

import numpy as np
import pytest
from gymnasium import spaces

import playmimic
from playmimic.core.differences import spec_difference
from playmimic.core.spaces import channels_of
from playmimic.core.spec import Spec
from playmimic.recordings.importers.importing import import_files
from playmimic.recordings.importers.source import ImportOptions

SEEN = spaces.Dict(place=spaces.Box(0, 10, (2,)), id=spaces.Box(0, 2**64 - 1, (1,), np.uint64))
CONTROLS = spaces.Dict(gear=spaces.Discrete(3, start=-1), fire=spaces.MultiBinary(1))
GAME = Spec(
    observation=channels_of(SEEN, "observation"), action=channels_of(CONTROLS, "action"), rate=20
)


def bring(folder: Path, row: str, **options: Any) -> str:
    (folder / "log.csv").write_text(f"x,y,id,gear,fire\n{row}\n")
    usual = {"observation": "x,y,id", "action": "gear,fire", "spec": GAME, "game": "tank"}
    return import_files(folder / "log.csv", folder / "out", ImportOptions(**usual | options))


def test_columns_fill_the_games_spaces_in_order(tmp_path: Path) -> None:
    words = bring(tmp_path, f"1.5,2,{2**63 + 1},-1.0,TRUE")
    (match,) = playmimic.load(tmp_path / "out")
    assert match.observation(0) in SEEN and match.action(0) in CONTROLS
    assert match.observation(0)["place"].tolist() == [1.5, 2]
    assert match.observation(0)["id"].tolist() == [2**63 + 1]
    assert match.action(0) == {"gear": -1, "fire": [1]}
    assert (match.header.game, match.spec.rate) == ("tank", 20)
    assert spec_difference(match.spec, GAME, we="", they="") is None
    assert '"place" (2 numbers) comes from x, y' in words


def test_a_given_rate_overrules_the_games(tmp_path: Path) -> None:
    bring(tmp_path, "1,2,3,0,0", rate=5)
    assert playmimic.load(tmp_path / "out")[0].spec.rate == 5


def test_a_number_outside_a_box_is_kept_with_a_note(tmp_path: Path) -> None:
    assert 'column "y" holds 12, outside' in bring(tmp_path, "1,12,3,0,0")
    assert playmimic.load(tmp_path / "out")[0].observation(0)["place"][1] == 12


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ("1,2,3,0,0", {"observation": "x,y"}, 'needs 3, in this order: 2 for "place", 1 for "id"'),
        ("1,2,3,2,0", {}, 'row 2, column "gear" holds "2".*whole numbers from -1 to 1'),
        ("1,2,3,0.5,0", {}, 'column "gear" holds "0.5"'),
        ("1,2,3,0,2", {}, 'column "fire" holds "2"'),
        ("1,2,-3,0,0", {}, 'column "id" holds "-3"'),
        ("1e60,2,3,0,0", {}, 'column "x" holds "1e60"'),
    ],
)
def test_what_does_not_fit_is_named(
    tmp_path: Path, row: str, options: dict[str, Any], message: str
) -> None:
    with pytest.raises(playmimic.InputError, match=message):
        bring(tmp_path, row, **options)


def test_a_game_with_a_picture_needs_a_column_for_it(tmp_path: Path) -> None:
    picture = channels_of(spaces.Box(0, 255, (8, 8, 3), np.uint8), "observation")
    with pytest.raises(playmimic.InputError, match='the picture "rgb"'):
        bring(tmp_path, "1,2,3,0,0", spec=Spec(observation=picture, action=GAME.action))
