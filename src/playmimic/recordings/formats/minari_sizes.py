"""How large a Minari episode would be in memory, found without unpacking it.

Each function gives the number of steps, and then the bytes of one part after another, so that the
caller can stop at its limit.
"""

import math
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import pyarrow as pa
from flatbuffers.table import Table
from pyarrow import dataset, parquet

_OBJECT = 128  # bytes of the Python object that Minari makes of a row
_HDF5_PART = 1 << 20  # Counting each part for so much also ends links that go round in circles.
_ROWS_AT_A_TIME = 64
_PARQUET_WIDTHS = {"BOOLEAN": 1, "INT32": 4, "FLOAT": 4}
# Places in the tables of Arrow's Message.fbs
_HEADER, _NODES, _BUFFERS, _COMPRESSION = 8, 6, 8, 10


def hdf5_sizes(path: Path, episode: str) -> Iterator[int]:
    with h5py.File(path, "r") as file:
        yield len(file[episode]["rewards"])
        yield from _hdf5_part(file[episode])


def _hdf5_part(part: Any) -> Iterator[int]:
    yield _HDF5_PART
    if isinstance(part, h5py.Group):
        for child in part.values():
            yield from _hdf5_part(child)
        return
    values = max(math.prod(part.shape or ()), math.prod(part.chunks or ()))
    yield values * (_OBJECT if part.dtype.hasobject else part.dtype.itemsize)
    if part.dtype.hasobject and part.ndim:  # Texts and pictures, whose lengths only reading shows
        for first in range(0, len(part), _ROWS_AT_A_TIME):
            yield sum(map(len, part[first : first + _ROWS_AT_A_TIME].flat))


def arrow_sizes(folder: Path) -> Iterator[int]:
    files = _files(folder, "arrow")
    yield from _steps_and_objects(files)
    for path in files.files:
        with pa.OSFile(path) as file:
            file.seek(8)  # past the name of the format
            for message in pa.ipc.MessageReader.open_stream(file):
                if message.type == "record batch":
                    yield _batch_size(message)


def _batch_size(message: Any) -> int:
    """PyArrow tells a compressed batch's size only by unpacking it."""
    about = message.metadata.to_pybytes()
    root = Table(about, struct.unpack_from("<I", about)[0])
    batch = Table(about, root.Indirect(root.Pos + root.Offset(_HEADER)))

    def pairs(field: int) -> list[tuple[int, int]]:
        start, length = batch.Vector(batch.Offset(field)), batch.VectorLen(batch.Offset(field))
        return list(struct.iter_unpack("<QQ", about[start : start + 16 * length]))

    unpacked = message.body.size
    if batch.Offset(_COMPRESSION):  # Each buffer then begins with its own size, or with -1.
        starts = (start for start, size in pairs(_BUFFERS) if size)
        unpacked += sum(max(struct.unpack_from("<q", message.body, at)[0], 0) for at in starts)
    # Nulls take no room in the file.
    return int(unpacked + 8 * sum(nulls for _, nulls in pairs(_NODES)))


def parquet_sizes(folder: Path) -> Iterator[int]:
    files = _files(folder, "parquet")
    yield from _steps_and_objects(files)
    for path in files.files:
        with parquet.ParquetFile(path) as file:
            for group in file.metadata.to_dict()["row_groups"]:
                for column in group["columns"]:
                    width = _PARQUET_WIDTHS.get(column["physical_type"], 8)
                    yield max(column["total_uncompressed_size"], width * column["num_values"])
            # A text that repeats is stored once, so only reading shows its size.
            texts = [each.path for each in file.schema if each.physical_type == "BYTE_ARRAY"]
            if texts:
                yield from (
                    batch.nbytes for batch in file.iter_batches(_ROWS_AT_A_TIME, None, texts)
                )


def _files(folder: Path, kind: str) -> Any:
    return dataset.dataset(folder, format=kind, ignore_prefixes=["_", ".", "metadata.json"])


def _steps_and_objects(files: Any) -> Iterator[int]:
    yield (rows := files.count_rows()) - 1
    yield rows * _OBJECT * sum(map(_columns_in, files.schema.types))


def _columns_in(kind: Any) -> int:
    if re.match(r"dictionary|run_end|\w*_view", str(kind)):  # One value may stand for many.
        raise ValueError(f"Minari writes no column of the type {kind}")
    return sum(_columns_in(kind.field(place).type) for place in range(kind.num_fields)) or 1
