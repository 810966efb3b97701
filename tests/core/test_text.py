import gzip
from pathlib import Path

import pytest

from playmimic.core.errors import InputError
from playmimic.core.text import read_text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *(
            (encoding, 'out = "démos für Zoë"\n')
            for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
        ),
        ("cp1252", 'out = "Größe café €"\n'),
        ("cp1252", "# the “fast” lane\n"),
        ("cp1252", '[playtest]\nbot = "José.bot"\n'),
        ("cp1252", "x,año,steer\n" + "1.5,2,0.5\n" * 500),
        ("cp1250", "prędkość gracza,x\n" + "1,2.5\n" * 50),
        ("utf-16-le", "€,x\n" + "1,2.5\n" * 50),
        ("utf-8", "größe,x\n1," + "\0" * 100),
        ("cp1251", "матч;скорость игрока;здоровье;поворот руля\n"),
        ("cp932", "試合,プレイヤーの速度,体力,ハンドルの角度\n"),
    ],
)
def test_text_reads_the_same_in_any_encoding(tmp_path: Path, encoding: str, text: str) -> None:
    (tmp_path / "file").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_text(tmp_path / "file") == text


def test_an_accent_far_into_a_file_still_decides_its_encoding(tmp_path: Path) -> None:
    text = "1,2,3\n" * 400_000 + "café\n"
    (tmp_path / "file").write_bytes(text.encode("cp1252"))
    assert read_text(tmp_path / "file").endswith("3\ncafé\n")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"PK\x03\x04\x14\x00", "a workbook"),
        (gzip.compress(b"1,2", mtime=0), "a compressed file"),
        (bytes(range(256)), "not a text file"),
        ("1,2".encode("utf-16")[:-1], "cut short"),
    ],
)
def test_what_is_not_text_is_named(tmp_path: Path, data: bytes, cause: str) -> None:
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_text(tmp_path / "file")


def test_a_missing_file_and_a_folder_are_named(tmp_path: Path) -> None:
    with pytest.raises(InputError, match="gone does not exist"):
        read_text(tmp_path / "gone")
    with pytest.raises(InputError, match="is not a file"):
        read_text(tmp_path)
