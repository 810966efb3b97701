import os
import re
import subprocess
import sys
from contextlib import closing

import pytest

from playmimic.connectors.programs.output import LogFile, Output


@pytest.fixture
def output():
    with closing(Output(re.compile("^FATAL"))) as opened:
        yield opened


def write(output, data):
    os.write(output.writer.fileno(), data)


def test_each_line_is_there_as_soon_as_it_is_written(output):
    for step in range(3000):
        write(output, b"step %d\n" % step)
        assert list(output.new_lines()) == [f"step {step}"]


def test_a_program_that_prints_more_than_a_buffer_holds_is_not_held_up(output):
    script = "for line in range(30_000): print(line)\nprint('FATAL: at last')"
    subprocess.run([sys.executable, "-c", script], stdout=output.writer, timeout=120)
    assert list(output.new_lines()) == [*map(str, range(30_000)), "FATAL: at last"]
    assert output.fatal_line == "FATAL: at last"


def test_a_program_that_never_stops_printing_does_not_hold_a_step_up(output):
    script = "import os\nwhile True: os.write(1, b'again\\n' * 500)"
    with subprocess.Popen([sys.executable, "-c", script], stdout=output.writer) as flood:
        try:
            while output.last_lines()[:1] != ["again"]:
                pass
            output.drain()
        finally:
            flood.kill()


def test_an_unfinished_line_waits_for_its_end_and_a_long_one_is_cut(output):
    write(output, b"\x1b[31mscore\x1b[0m 1")
    assert (list(output.new_lines()), output.last_lines()) == ([], ["score 1"])
    write(output, b"2\n" + b"x" * 5000 + b"\n")
    assert list(output.new_lines()) == ["score 12", "x" * 4096, "x" * 904]


def test_a_log_file_is_followed_from_its_end_and_through_being_made_anew(tmp_path):
    (path := tmp_path / "game.log").write_text("of an earlier match\n")
    log = LogFile(path)
    assert log.new_lines() == []
    with path.open("a") as file:
        file.write("one\ntw")
    assert log.new_lines() == ["one"]
    path.write_text("a new start, which is longer than all before it\n")
    assert log.new_lines() == ["a new start, which is longer than all before it"]
