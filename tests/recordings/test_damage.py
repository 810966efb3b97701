import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import playmimic
from playmimic.recordings.summary import summarise
from tests.recordings.toys import film, pairs, record, ticks


def flip_bit(data: bytes, place: int) -> bytes:
    return data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]


def refusal(path: Path) -> str:
    """The message from reading all of a file, which must be left as it was."""
    before = path.read_bytes()
    with pytest.raises(playmimic.InputError) as raised:
        summarise(playmimic.load(path.parent))
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]
    assert path.name in str(raised.value) and "\n" not in str(raised.value)
    return str(raised.value)


DAMAGE: dict[str, Callable[[bytes], bytes]] = {
    "emptied": lambda data: b"",
    "cut in half": lambda data: data[: len(data) // 2],
    "cut by a few bytes": lambda data: data[:-100],
    "overwritten with text": lambda data: b"not a recording\n" * 500,
    "overwritten with zeros": lambda data: data[:-4096] + bytes(4096),
    "a bit of a step": lambda data: flip_bit(data, data.index(np.float64(277).tobytes())),
    "a bit of the header": lambda data: flip_bit(data, data.index(b'{"spec"')),
    "a bit of the rate": lambda data: flip_bit(data, data.index(b'"rate":10') + 8),
    "a bit of the count of steps": lambda data: flip_bit(data, data.index(b'"steps":300') + 8),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_file_is_named(tmp_path: Path, damage: Callable[[bytes], bytes]) -> None:
    (match,) = record(tmp_path, 300)
    match.path.write_bytes(damage(match.path.read_bytes()))
    assert "is damaged" in refusal(match.path)


def test_a_flipped_bit_in_a_picture_is_named_with_its_step(tmp_path: Path) -> None:
    (match,) = record(tmp_path, 2, game=film(2))
    with closing(match.connect()) as database:
        (picture,) = database.execute("SELECT data FROM frames WHERE step = 1").fetchone()
    data = match.path.read_bytes()
    match.path.write_bytes(flip_bit(data, data.index(picture) + len(picture) - 20))
    assert "the picture of step 1" in refusal(match.path)


def test_a_picture_lost_from_the_index_is_not_taken_for_one_never_kept(tmp_path: Path) -> None:
    (match,) = record(tmp_path, 5, game=film(5))
    entry = bytes([4, 1, 8, 1, 4, 5])  # SQLite's record for step 4, channel 0, row 5
    data = match.path.read_bytes()
    match.path.write_bytes(flip_bit(data, data.rindex(entry) + 4))
    assert "is damaged" in refusal(match.path)


def test_a_newer_format_asks_for_a_newer_playmimic(tmp_path: Path) -> None:
    (match,) = record(tmp_path, 2)
    with closing(sqlite3.connect(match.path)) as database:
        database.execute("PRAGMA user_version = 99")
    assert "version 99" in (message := refusal(match.path)) and "newer playmimic" in message


def test_another_programs_database_is_not_a_recording(tmp_path: Path) -> None:
    with closing(sqlite3.connect(tmp_path / "scores.match")) as database:
        database.execute("CREATE TABLE scores (points)")
    assert "not a playmimic recording" in refusal(tmp_path / "scores.match")


def test_a_damaged_unfinished_match_does_not_hide_the_rest(tmp_path: Path) -> None:
    record(tmp_path, 2)
    stray = tmp_path / "stray.recording"
    stray.write_bytes(b"noise" * 999)
    with pytest.warns(UserWarning, match="stray.recording"):
        assert [pairs(match) for match in playmimic.load(tmp_path)] == [ticks(2)]
    assert stray.read_bytes() == b"noise" * 999


def test_other_files_in_the_folder_are_passed_over(tmp_path: Path) -> None:
    (match,) = record(tmp_path, 2)
    (tmp_path / f"._{match.path.name}").write_bytes(b"Finder")
    (tmp_path / "notes.txt").write_text("Tuesday")
    assert len(playmimic.load(tmp_path)) == 1
