"""Files that somebody made to do harm. Each is refused by a process with little memory."""

import json
import os
import shutil
import sqlite3
import struct
import subprocess
import sys
import zipfile
import zlib
from contextlib import closing

import pytest

import playmimic
from playmimic.recordings.run import read_plan
from tests.command import REPOSITORY

KEPT = REPOSITORY / "tests/kept/1"
LITTLE_MEMORY = """
import resource, runpy
resource.setrlimit(resource.RLIMIT_DATA, (600 << 20, 600 << 20))
runpy.run_module("playmimic", run_name="__main__")
"""


def refusal(*arguments):
    command = [sys.executable, "-c", LITTLE_MEMORY, *map(str, arguments)]
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, env=environment)
    assert done.returncode == 2, done.stderr
    return done.stderr


def recording_with(folder, change=lambda header: None, sql=""):
    path = folder / "strange.match"
    shutil.copy(next(KEPT.glob("recordings/*.match")), path)
    with closing(sqlite3.connect(path)) as database, database:
        about = dict(database.execute("SELECT name, json FROM about"))
        change(header := json.loads(about["header"]))
        database.execute("UPDATE about SET json = ? WHERE name = 'header'", [json.dumps(header)])
        database.executescript(f"DELETE FROM about WHERE name = 'checksum'; {sql}")
    return path


def huge_png(side=20_000):
    def chunk(kind, data):
        checksum = struct.pack(">I", zlib.crc32(kind + data))
        return struct.pack(">I", len(data)) + kind + data + checksum

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0))
    rows = chunk(b"IDAT", zlib.compress(bytes((1 + side // 8) * side)))
    return b"\x89PNG\r\n\x1a\n" + header + rows + chunk(b"IEND", b"")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda spec: spec["observation"][0].update(shape=[10**5, 10**5]), "bytes, and the limit"),
        (lambda spec: spec.update(observation=spec["observation"] * 200), "1,200 channels"),
        (lambda spec: spec["action"][0].update(kind="discrete", high=[1e12]), "options"),
    ],
)
@pytest.mark.slow
def test_a_recording_cannot_ask_for_any_amount_of_memory(tmp_path, change, said):
    recording_with(tmp_path, lambda header: change(header["spec"]))
    assert said in refusal("inspect", tmp_path)


def test_a_recording_holds_no_program_and_names_no_other_folder(tmp_path):
    endless = (
        "WITH RECURSIVE n(step) AS (SELECT 0 UNION ALL SELECT step + 1 FROM n) SELECT * FROM n"
    )
    recording_with(tmp_path, sql=f"DROP TABLE steps; CREATE VIEW steps AS {endless}")
    with pytest.raises(playmimic.InputError, match="more than plain tables"):
        playmimic.load(tmp_path)
    recording_with(tmp_path, lambda header: header.update(batch="../elsewhere"))
    with pytest.raises(playmimic.InputError, match="header cannot be read"):
        playmimic.load(tmp_path)
    plan = json.loads((KEPT / "run/run.json").read_text())
    (tmp_path / "run.json").write_text(json.dumps(plan | {"batch": "../elsewhere"}))
    with pytest.raises(playmimic.InputError, match="damaged"):
        read_plan(tmp_path)


def test_a_link_that_looks_unsealed_is_not_written_through(tmp_path):
    (demos := tmp_path / "demos").mkdir()
    mine = recording_with(tmp_path, sql="DELETE FROM about WHERE name = 'outcome'")
    before = mine.read_bytes()
    (demos / "theirs.recording").symlink_to(mine)
    assert playmimic.load(demos) == []
    assert mine.read_bytes() == before


@pytest.mark.slow
def test_a_bot_that_unpacks_to_a_gigabyte_is_refused(tmp_path):
    with zipfile.ZipFile(KEPT / "driver.bot") as real:
        manifest = real.read("manifest.json")
    with zipfile.ZipFile(tmp_path / "x.bot", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bot:
        bot.writestr("manifest.json", manifest)
        with bot.open("network.onnx", "w") as network:
            for _ in range(64):
                network.write(bytes(1 << 24))
    assert "network.onnx has 1,073,741,824 bytes" in refusal("inspect", tmp_path / "x.bot")


@pytest.mark.parametrize("side", [12_000, 20_000])
def test_a_tables_picture_is_measured_before_it_is_unpacked(tmp_path, side):
    (tmp_path / "huge.png").write_bytes(huge_png(side))
    (tmp_path / "log.csv").write_text("picture,steer\nhuge.png,0.5\nhuge.png,1\n")
    columns = "--observation", "picture", "--action", "steer"
    assert "pixels" in refusal("import", tmp_path / "log.csv", *columns, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()
