import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from playmimic.report.write import write_report
from tests.command import REPOSITORY

LANE = f"{REPOSITORY}/tests/playtest/lane.py:Lane"


def ci(folder, build, *options, **variables):
    call = "sh", REPOSITORY / "examples/ci.sh", build, LANE, "--player", "walker", "--matches", "1"
    path = os.pathsep.join([str(folder / "bin"), str(Path(sys.executable).parent), os.defpath])
    environment = os.environ | variables | {"PATH": path}
    return subprocess.run(
        [*call, *options], cwd=folder, env=environment, capture_output=True, text=True
    )


def report(folder, name):
    return json.loads((folder / "playtests" / name / "report.json").read_text())


def test_a_build_without_a_baseline_fails_and_does_not_become_it(tmp_path):
    done = ci(tmp_path, "slow", "--set", "points=0.1")
    assert done.returncode == 2
    assert "no baseline" in done.stderr and "FIRST_BASELINE=true" in done.stderr
    assert not (tmp_path / "playtests").exists()


@pytest.mark.slow
def test_each_build_is_held_against_the_last_that_passed(tmp_path):
    assert ci(tmp_path, "first", FIRST_BASELINE="true").returncode == 0
    assert ci(tmp_path, "good").returncode == 0
    assert write_report(tmp_path / "playtests/latest").data.verdict is None  # Its baseline is gone.
    assert ci(tmp_path, "bad", "--set", "fault=hole", FIRST_BASELINE="true").returncode == 1
    assert report(tmp_path, "passed")["build"] == "good"
    assert report(tmp_path, "latest")["against"]["build"] == "good"


@pytest.mark.parametrize(
    ("tool", "last_word", "baseline"),
    [("cp", "copy", "first"), ("rm", "passed", "second"), ("mv", "passed", "second")],
)
def test_a_kill_in_the_swap_leaves_a_whole_baseline(tmp_path, tool, last_word, baseline):
    tools = tmp_path / "bin"
    tools.mkdir()

    def put(name, script):
        (tools / name).write_text(f"#!/bin/sh\nfor last; do :; done\n{script}\n")
        (tools / name).chmod(0o755)

    # It stands in for a playtest that passes, and prints the baseline that it was given.
    put(
        "playmimic",
        "cat playtests/passed/*; mkdir -p $last; echo $BUILD | tee $last/a >$last/b",
    )
    ci(tmp_path, "first", BUILD="first", FIRST_BASELINE="true")
    half = {"cp": 'mkdir "$last"; touch "$last/a"', "rm": 'unlink "$last/a"', "mv": ":"}[tool]
    dying = f"*/{last_word}) {half}; kill -9 $PPID;;"
    put(tool, f'case $last in {dying} *) exec {shutil.which(tool)} "$@";; esac')
    assert ci(tmp_path, "second", BUILD="second").returncode == -9
    (tools / tool).unlink()
    assert ci(tmp_path, "third", BUILD="third").stdout.split() == [baseline] * 2
