import json
import math
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from gymnasium import spaces

import playmimic
from playmimic.core.game import Step, read_step
from playmimic.core.spaces import channels_of
from playmimic.core.spec import Spec
from playmimic.recordings import recorder
from playmimic.recordings.match import Match
from playmimic.recordings.schema import Header
from playmimic.recordings.signals import MAX_SIGNAL_LENGTH, MAX_SIGNALS
from playmimic.recordings.summary import summarise
from playmimic.recordings.writer import MatchWriter, QueuedWriter
from tests.command import REPOSITORY
from tests.recordings.toys import record

SPEC = Spec(
    observation=channels_of(spaces.Discrete(2), "observation"),
    action=channels_of(spaces.Discrete(2), "action"),
)
ROWS = [
    {"level": "cave", "cost": 0.1},
    {"level": "cave", "cost": math.nan, "log": "ドア \ud800\0"},
    {"level": "cave", "cost": np.float32(2), "log": "again"},
    {"level": "town", "cost": -math.inf, "log": "again"},
    {"level": "town"},
    {"level": "cave", "cost": 0, "log": ""},
]


def begin(folder, rows, writer_type=MatchWriter):
    writer = writer_type(folder, Header(spec=SPEC, batch="b"))
    for number, signals in enumerate(rows):
        if number:
            writer.on_action({"action": np.array(0)})
        writer.on_step(Step({"observation": np.array(0)}, signals=signals))
    return writer


def write(folder, rows, writer_type=MatchWriter):
    return Match(begin(folder, rows, writer_type).finish("finished"))


@pytest.mark.parametrize("writer_type", [MatchWriter, QueuedWriter])
def test_sparse_and_dense_signals_come_back_in_their_rows(tmp_path, writer_type):
    signals = write(tmp_path, ROWS, writer_type).read_signals()
    assert signals.names == ["level", "cost", "log"]
    assert signals.texts("level") == {row: each["level"] for row, each in enumerate(ROWS)}
    assert signals.texts("log") == {1: ROWS[1]["log"], 2: "again", 3: "again", 5: ""}
    costs = {0: 0.1, 1: math.nan, 2: 2, 3: -math.inf, 5: 0}
    np.testing.assert_equal(signals.numbers("cost"), costs)
    assert signals.numbers("level") == signals.texts("cost") == signals.texts("other") == {}


def test_a_text_that_repeats_is_stored_once_and_no_signal_takes_no_room(tmp_path):
    level = write(tmp_path / "a", [{"level": "a long name " * 10}] * 2000)
    bare = write(tmp_path / "b", [{}] * 2000)
    assert level.path.read_bytes().count(b"a long name " * 10) == 1
    assert level.path.stat().st_size <= bare.path.stat().st_size + 4096
    assert b"signals" not in bare.path.read_bytes()
    assert bare.read_signals().names == []


def test_signals_survive_a_kill(tmp_path):
    code = f"import os; from {__name__} import *; w = begin(pathlib.Path(), ROWS); os._exit(0)"
    code = f"import sys, pathlib; sys.path.insert(0, {str(REPOSITORY)!r}); {code}"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    (match,) = playmimic.load(tmp_path)
    assert match.outcome.ending == "interrupted"
    assert [*match.read_signals().texts("level").values()] == ["cave"] * 3 + ["town"] * 2


def test_a_trim_keeps_a_value_that_was_set_before_it(tmp_path):
    write(tmp_path, [{"intro": 1}, *ROWS])
    (tmp_path / "edits.toml").write_text("keep.'*' = [2, 4]")
    signals = playmimic.load(tmp_path)[0].read_signals()
    assert signals.names == ["level", "cost", "log"]
    assert signals.texts("level") == {0: "cave", 1: "cave", 2: "town"}


def test_the_recorder_stores_them(tmp_path, monkeypatch):
    def with_tick(spec, result):
        return replace(read_step(spec, result), signals={"tick": result[0][0]})

    monkeypatch.setattr(recorder, "read_step", with_tick)
    assert record(tmp_path, 3)[0].read_signals().numbers("tick") == {1: 1, 2: 2, 3: 3}


def test_a_released_file_has_none_and_a_file_with_some_keeps_its_version(tmp_path):
    (released,) = playmimic.load(REPOSITORY / "tests/kept/1/recordings")
    assert released.read_signals().names == []
    with closing(write(tmp_path, ROWS).connect()) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)


def test_a_game_is_held_to_the_limits(tmp_path):
    match = write(tmp_path / "a", [{"log": "x" * (MAX_SIGNAL_LENGTH + 1)}] * 2)
    assert match.read_signals().texts("log")[1] == "x" * MAX_SIGNAL_LENGTH
    with pytest.warns(UserWarning, match="Only 256 signals"):
        match = write(tmp_path / "b", [{str(number): 1} for number in range(MAX_SIGNALS + 1)])
    assert len(match.read_signals().names) == MAX_SIGNALS


def test_inspect_lists_them(tmp_path):
    assert "Signals: level (1), cost (1), log (1)" in summarise([write(tmp_path, ROWS)]).in_words()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (json.dumps({"log": "x" * (MAX_SIGNAL_LENGTH + 1)}), "too large to read: a signal has"),
        (json.dumps(dict.fromkeys(range(MAX_SIGNALS + 1), 1)), "too large to read: it has"),
        ("[" * 100_000, "is damaged"),
        ("7", "is damaged"),
    ],
    ids=["long", "many", "deep", "no object"],
)
def test_a_strangers_signals_are_held_to_them_too(tmp_path, text, said):
    match, data = write(tmp_path, ROWS), text.encode()
    with closing(sqlite3.connect(match.path)) as database, database:
        database.execute(
            "UPDATE steps SET signals = ?", [zlib.crc32(data).to_bytes(4, "little") + data]
        )
    with pytest.raises(playmimic.InputError, match=said):
        match.read_signals()


def test_a_damaged_signal_is_named_with_its_step(tmp_path):
    match = write(tmp_path, ROWS)
    match.path.write_bytes(match.path.read_bytes().replace(b"town", b"gown"))
    with pytest.raises(playmimic.InputError, match="signals of step 3 fail their checksum"):
        match.read_signals()
