"""Measuring a Minari episode without unpacking it."""

import math
import re
import struct
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import h5py
import pyarrow as pa
from flatbuffers.table import Table
from pyarrow import dataset, parquet

from playmimic.core.limits import MAX_EPISODE_BYTES, MAX_EPISODE_STEPS, check_limit

HDF5_FILE = "main_data.hdf5"
_OBJECT = 128  # bytes of the Python object that Minari makes of a row
_HDF5_PART = 1 << 20  # Counting each part for so much also ends links that go round in circles.
_ROWS_AT_A_TIME = 64
_PARQUET_WIDTHS = {"BOOLEAN": 1, "INT32": 4, "FLOAT": 4}
# Places in the tables of Arrow's Message.fbs
_HEADER, _NODES, _BUFFERS, _COMPRESSION = 8, 6, 8, 10


def hold_episode_to_limits(storage: Any, number: int) -> None:
    if storage.FORMAT == "hdf5":
        with h5py.File(storage.data_path / HDF5_FILE, "r") as file:
            episode = file[f"episode_{number}"]
            _hold_to_limits(len(episode["rewards"]), _hdf5_sizes(episode))
    else:
        folder, others = storage.data_path / str(number), ["_", ".", "metadata.json"]
        files = dataset.dataset(folder, format=storage.FORMAT, ignore_prefixes=others)
        _hold_to_limits((rows := files.count_rows()) - 1, _table_sizes(files, rows, storage.FORMAT))


def _hold_to_limits(steps: int, sizes: Iterator[int]) -> None:
    """The sizes come part by part, so that measuring stops at the limit."""
    check_limit(MAX_EPISODE_STEPS, steps, "steps")
    for size in accumulate(sizes):
        check_limit(MAX_EPISODE_BYTES, size, "bytes or more when unpacked")


def _hdf5_sizes(part: Any) -> Iterator[int]:
    yield _HDF5_PART
    if isinstance(part, h5py.Group):
        for child in part.values():
            yield from _hdf5_sizes(child)
        return
    values = max(math.prod(part.shape or ()), math.prod(part.chunks or ()))
    yield values * (_OBJECT if part.dtype.hasobject else part.dtype.itemsize)
    if part.dtype.hasobject and part.ndim:  # Texts and pictures, whose lengths only reading shows
        for first in range(0, len(part), _ROWS_AT_A_TIME):
            yield sum(map(len, part[first : first + _ROWS_AT_A_TIME].flat))


def _table_sizes(files: Any, rows: int, kind: str) -> Iterator[int]:
    yield rows * _OBJECT * sum(map(_columns_in, files.schema.types))
    for path in files.files:
        yield from _arrow_sizes(path) if kind == "arrow" else _parquet_sizes(path)


def _arrow_sizes(path: str) -> Iterator[int]:
    with pa.OSFile(path) as file:
        file.seek(8)  # past the name of the format
        messages = pa.ipc.MessageReader.open_stream(file)
        yield from (_batch_size(each) for each in messages if each.type == "record batch")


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


def _parquet_sizes(path: str) -> Iterator[int]:
    with parquet.ParquetFile(path) as file:
        for group in file.metadata.to_dict()["row_groups"]:
            for column in group["columns"]:
                width = _PARQUET_WIDTHS.get(column["physical_type"], 8)
                yield max(column["total_uncompressed_size"], width * column["num_values"])
        # A text that repeats is stored once, so only reading shows its size.
        if texts := [each.path for each in file.schema if each.physical_type == "BYTE_ARRAY"]:
            yield from (batch.nbytes for batch in file.iter_batches(_ROWS_AT_A_TIME, None, texts))


def _columns_in(kind: Any) -> int:
    if re.match(r"dictionary|run_end|\w*_view", str(kind)):  # One value may stand for many.
        raise ValueError(f"Minari writes no column of the type {kind}")
    return sum(_columns_in(kind.field(place).type) for place in range(kind.num_fields)) or 1
