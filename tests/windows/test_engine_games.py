from tests.command import refusal, run
from tests.connectors.test_protocol import engine
from tests.windows.runs import log_of, playtest


def test_the_engine_in_the_manual_passes_the_check(tmp_path):
    assert "It repeats" in run("check", engine(tmp_path))


def test_an_engines_lines_crash_and_silence_are_each_in_their_match(tmp_path):
    faults = (
        'seed = request.get("seed", seed)\n'
        '    if request["do"] == "step":\n'
        '        print("onward \\u2192"), os.write(1, "f\\xfcr\\n".encode("cp1252"))\n'
        "        seed == 1 and os._exit(0xC0000094 - 2**32)\n"
        "        seed == 2 and link.read(1)\n"
        '    send({"telemetry"'
    )
    game = engine(tmp_path, ('send({"telemetry"', faults), ("x = 0.0\n\n", "seed = 0\n\n"))
    call = "--player", "random", "--matches", 3, "--max-steps", 5, "--hang-seconds", 3
    _, matches = playtest(game, tmp_path / "run", *call, "--workers", 1)
    assert [match.outcome.ending for match in matches] == ["finished", "crash", "hang"]
    assert log_of(matches[0]).splitlines() == ["onward →", b"f\xfcr".decode("mbcs", "replace")] * 5
    assert "an integer division by zero (0xC0000094)" in matches[1].outcome.cause


def test_a_missing_dll_is_a_fault_of_the_setup(tmp_path):
    game = engine(tmp_path, ("import socket", "import os; os._exit(0xC0000135 - 2**32)"))
    assert "kept from starting by a missing DLL (0xC0000135)" in refusal("check", game)
