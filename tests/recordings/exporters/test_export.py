import csv
import json
import subprocess
import sys
from pathlib import Path

import gymnasium
import minari
import numpy as np
import pytest

import playmimic
from playmimic.core.differences import spec_difference
from playmimic.recordings.exporters.exporting import export
from tests.command import refusal, run

pytestmark = pytest.mark.slow

HOSTILE = "=cmd|' /C calc'!A0"


@pytest.fixture(scope="module")
def demos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "demos"
    call = "--player", "racer", "--matches", 2, "--max-steps", 6, "--workers", 1
    run("record", "arena", *call, "--out", folder)
    (folder / "edits.toml").write_text(f'[players]\n"{HOSTILE}" = "*"\n')
    return folder


def test_minari_reads_an_export_and_its_import_is_the_recording(demos, tmp_path, monkeypatch):
    run("export", demos, "--to", "minari", "--out", tmp_path / "drive-v0")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    data_set, match = minari.load_dataset("drive-v0"), playmimic.load(demos)[1]
    assert (data_set.total_episodes, data_set.total_steps) == (2, 12)
    episode = data_set[1]
    assert np.array_equal(episode.observations["depth"][6], match.observation(6)["depth"])
    assert np.array_equal(episode.actions["steering"][5], match.action(5)["steering"])
    assert episode.truncations.tolist() == [False] * 5 + [True]

    run("import", tmp_path / "drive-v0", "--out", tmp_path / "again")
    again = playmimic.load(tmp_path / "again")[1]
    assert spec_difference(again.spec, match.spec, we="", they="") is None
    assert (again.spec.rate, again.spec.bounds, again.seed) == (60, match.spec.bounds, match.seed)
    assert np.array_equal(again.read_track().positions, match.read_track().positions)
    assert "is there already" in refusal("export", demos, "--to", "minari", "--out", tmp_path)

    # Minari would make the missing space by running the code that a data set names.
    about = json.loads((path := tmp_path / "drive-v0/data/metadata.json").read_text())
    path.write_text(json.dumps({key: about[key] for key in about if key != "action_space"}))
    assert "action_space" in refusal("import", tmp_path / "drive-v0", "--out", tmp_path / "no")


def test_a_csv_keeps_text_as_text_and_comes_back_with_its_pictures(demos, tmp_path):
    run("export", demos, "--to", "csv", "--out", table := tmp_path / "drive.csv")
    with table.open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert (len(rows), rows[0]["player"]) == (12, f"'{HOSTILE}")
    match = playmimic.load(demos)[1]
    seen, done = (
        ",".join(c.name for c in side) for side in (match.spec.observation, match.spec.action)
    )
    columns = "--observation", seen, "--action", done, "--match", "match", "--game", "arena"
    run("import", table, *columns, "--out", tmp_path / "again")
    again = playmimic.load(tmp_path / "again")[1].observation(3)
    for name, values in match.observation(3).items():
        assert np.abs(again[name] - values.astype(float)).mean() <= 3 * (name == "rgb")


def test_a_minari_export_may_be_named_by_a_relative_path(demos, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export(demos, "minari", Path("demos-v0"))
    assert len(minari.MinariDataset("demos-v0/data")[1]) == 6
    with pytest.raises(playmimic.InputError, match="is there already"):
        export(demos, "csv", Path())


def test_a_name_that_minari_would_split_is_refused(tmp_path):
    game = gymnasium.make("CartPole-v1")
    space = gymnasium.spaces.Dict({"m/s": game.observation_space})
    game = gymnasium.wrappers.TransformObservation(game, lambda seen: {"m/s": seen}, space)
    with playmimic.Recorder(game, tmp_path / "demos") as recorded:
        recorded.reset(seed=0)
        recorded.step(1)
    with pytest.raises(playmimic.InputError, match='"m/s"'):
        export(tmp_path / "demos", "minari", tmp_path / "demos-v0")
    assert not (tmp_path / "demos-v0").exists()


# As on a full disk, a write past this size fails.
SMALL_FILES = """
import resource, runpy, sys
resource.setrlimit(resource.RLIMIT_FSIZE, [int(sys.argv.pop())] * 2)
runpy.run_module("playmimic", run_name="__main__")
"""


@pytest.mark.parametrize(("to", "share"), [("minari", 0.7), ("minari", 0.999), ("csv", 0.5)])
def test_a_disk_that_fills_up_is_named_and_keeps_no_half_export(demos, tmp_path, to, share):
    export(demos, to, tmp_path / "whole/x")
    room = int(share * max(path.stat().st_size for path in tmp_path.rglob("*")))
    call = map(str, ("export", demos, "--to", to, "--out", out := tmp_path / "full/x", room))
    command = [sys.executable, "-Bc", SMALL_FILES, *call]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2, done.stderr
    assert f"Cannot write {out}" in done.stderr and "Traceback" not in done.stderr
    assert not any(out.parent.iterdir())
