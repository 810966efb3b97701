import json
import re
import sys

import pytest

import playmimic
from tests.command import REPOSITORY, refusal, run, start
from tests.connectors.configs import write_config

pytestmark = pytest.mark.slow


def engine(folder, *changes, **keys):
    """The one in docs/reference/protocol.md, with each change made to its text."""
    page = (REPOSITORY / "docs/reference/protocol.md").read_text()
    text = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    for old, new in changes:
        assert text.count(old) == 1
        text = text.replace(old, new)
    (folder / "engine.py").write_text(text)
    usual = {"command": [sys.executable, "engine.py"], "display": False, "start_seconds": 60}
    return write_config(folder, "engine", **usual | keys)


def test_the_engine_in_the_manual_passes_the_check(tmp_path):
    assert "It repeats" in run("check", engine(tmp_path))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (('"protocol": 1', '"protocol": 2'), "speaks version 2 of the protocol"),
        (('os.environ["PLAYMIMIC_TOKEN"]', '"a guess"'), "no hello with PLAYMIMIC_TOKEN|status 1"),
        (("import socket", "import time; time.sleep(100)"), "did not connect in 3 seconds"),
        (("send(hello)", "print('SCRIPT ERROR: early'); send(hello)"), "^Error: The game printed"),
        (('"kind": "axis"', '"kind": "wheel"'), '"controls.0.kind" is wrong'),
    ],
)
def test_an_engine_that_cannot_be_played_is_refused_with_the_cause(tmp_path, change, message):
    game = engine(tmp_path, change, start_seconds=3 if "connect" in message else 60, fatal="SCRIPT")
    assert re.search(message, refusal("check", game))


def test_a_stranger_on_the_port_does_not_spoil_the_launch(tmp_path):
    knock = "socket.create_connection(address).sendall(b'GET / HTTP/1.1')\nlink = "
    assert "No fault" in run("check", engine(tmp_path, ("link = ", knock)))


def test_an_exit_a_silence_and_a_message_over_the_limit_each_end_one_match(tmp_path):
    faults = (
        'seed = request.get("seed", seed)\n'
        '    if request["do"] == "step":\n'
        "        seed == 0 and os._exit(5)\n"
        "        seed == 1 and link.read(1)\n"
        "        seed == 2 and send({'x': 'x' * 2**20})\n"
        "    send({"
    )
    game = engine(
        tmp_path, ('send({"telemetry"', faults + '"telemetry"'), ("x = 0.0\n\n", "seed = 0\n\n")
    )
    call = "--player", "random", "--matches", 4, "--hang-seconds", 2, "--out", tmp_path / "run"
    run("playtest", game, *call, status=1)
    report = json.loads((tmp_path / "run/report.json").read_text())
    assert [match["ending"] for match in report["matches"]] == [
        "crash",
        "hang",
        "crash",
        "finished",
    ]
    causes = " ".join(finding["cause"] for finding in report["findings"] if finding["cause"])
    assert "status 5" in causes
    assert "The most is 1,048,576" in causes


@pytest.mark.parametrize(
    ("fault", "ending"),
    [("os.abort()", "crash"), ("link.read(1)", "hang"), ("send({'error': 'no door'})", "crash")],
)
def test_a_faults_log_holds_what_was_printed_in_its_match_alone(tmp_path, fault, ending):
    lines = (
        'seed = request.get("seed", seed)\n'
        '    print("in match", seed)\n'
        f"    seed == 1 and x and {fault}\n"
        "    send({"
    )
    opening = "x = 0.0\n\n", 'seed = 0\nprint("in match -1")\n\n'
    game = engine(tmp_path, ('send({"telemetry"', lines + '"telemetry"'), opening)
    call = "--player", "random", "--matches", 2, "--workers", 1, "--hang-seconds", 2
    run("record", game, *call, "--out", tmp_path)
    outcome = playmimic.load(tmp_path)[1].outcome
    assert outcome.ending == ending
    assert set(re.findall(r"in match (.+)", outcome.log)) == {"1"}


def test_an_engine_that_asks_for_it_is_restarted_and_may_crash_in_that(tmp_path):
    launch = (
        'os.path.exists("started") and os.abort()\n'
        'open("started", "w").close()\n'
        'hello["restart"] = True\n'
        "send(hello)"
    )
    call = "--player", "random", "--matches", 2, "--workers", 1, "--out", tmp_path / "run"
    with start("record", engine(tmp_path, ("send(hello)", launch)), *call) as process:
        assert "seed 1: The game was ended by signal 6" in process.communicate()[1]
    assert process.returncode == 0
