"""Reading a Minari data set, through Minari itself. It holds an episode in memory."""

import io
import math
import re
import struct
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pyarrow as pa
from flatbuffers.table import Table
from gymnasium import spaces
from minari.dataset.minari_storage import MinariStorage, is_image_space
from minari.serialization import deserialize_space
from pyarrow import dataset, parquet

from playmimic.core.arrays import Array
from playmimic.core.errors import InputError, describe
from playmimic.core.game import Step
from playmimic.core.limits import MAX_EPISODE_BYTES, MAX_EPISODE_STEPS, LimitError, check_limit
from playmimic.core.picture_files import open_picture
from playmimic.core.progress import Advance
from playmimic.core.spaces import channels_of
from playmimic.core.spec import Channel, Channels, Spec, text_to_array
from playmimic.core.words import count
from playmimic.recordings.importers.source import DamagedError, Episode, Source, Transition

OURS = "playmimic"  # the key of what Minari has no place for
HDF5_FILE = "main_data.hdf5"
_OBJECT = 128  # bytes of the Python object that Minari makes of a row
_HDF5_PART = 1 << 20  # Counting each part for so much also ends links that go round in circles.
_ROWS_AT_A_TIME = 64
_PARQUET_WIDTHS = {"BOOLEAN": 1, "INT32": 4, "FLOAT": 4}
# Places in the tables of Arrow's Message.fbs
_HEADER, _NODES, _BUFFERS, _COMPRESSION = 8, 6, 8, 10

_Rows = dict[Channel, Any]  # for each, an array, or a list of texts or of JPEG files


def open_minari(data: Path, advance: Advance) -> Source:
    try:
        about = MinariStorage.read_raw_metadata(data)
        # For a space that is missing, Minari would run whatever code the data set names.
        seen, done = map(deserialize_space, (about["observation_space"], about["action_space"]))
        spec = Spec(
            **about.get(OURS, {}),
            observation=channels_of(seen, "observation"),
            action=channels_of(done, "action"),
        )
        stored = _with_jpeg_packed(seen) if _has_jpeg(about) else seen
        storage = type(MinariStorage.read(data))(data, stored, done, jpeg_encoding=False)
        episodes = int(storage.total_episodes)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"The Minari data set {data} cannot be read: {describe(error)}") from error
    return Source(data, spec, _episodes(storage, episodes, spec, advance))


def _has_jpeg(about: dict[str, Any]) -> bool:
    """Minari itself takes the raw pictures of its versions before 0.5.3 for JPEG."""
    version = [int(part) for part in re.findall(r"\d+", str(about.get("minari_version")))]
    return bool(about.get("jpeg_encoding", not version or version >= [0, 5, 3]))


class _Jpeg(spaces.Space[Any]):
    """Minari gives the values of a space that it does not know as they are stored."""


def _with_jpeg_packed(space: Any) -> Any:
    """Pictures are unpacked one at a time, since all of them take many times the memory."""
    if isinstance(space, spaces.Dict):
        return spaces.Dict([(key, _with_jpeg_packed(part)) for key, part in space.items()])
    if isinstance(space, spaces.Tuple):
        return spaces.Tuple(map(_with_jpeg_packed, space))
    return _Jpeg() if is_image_space(space) else space


def _episodes(storage: Any, episodes: int, spec: Spec, advance: Advance) -> Iterator[Episode]:
    for number in range(episodes):
        advance(number / episodes, f"episode {number:,}")
        where = f"Episode {number} of {storage.data_path}"
        try:
            _check_episode_size(storage, number)
            (episode,) = storage.get_episodes([number])
            (about,) = storage.get_episode_metadata([number])
            seen = _rows(spec.observation, storage.observation_space, episode["observations"])
            done = _rows(spec.action, storage.action_space, episode["actions"])
        except LimitError as error:
            raise InputError(f"{where} is too large to import: {error}.") from error
        except MemoryError as error:
            raise InputError(f"{where} is too large for this machine's memory.") from error
        except Exception as error:
            raise DamagedError(f"{where} cannot be read ({describe(error)}).") from error
        steps = len(episode["rewards"])
        if steps < about.get("total_steps", steps):
            raise InputError(
                f"{where} has {about['total_steps']:,} steps, of which Minari reads only "
                f"{steps:,}. Before 0.6 it cuts long Arrow episodes short: pip install -U minari"
            )
        for side, due in (seen, steps + 1), (done, steps):
            if odd := next((channel for channel in side if len(side[channel]) != due), None):
                raise InputError(
                    f'{where} has {count(steps, "step")} and {len(side[odd]):,} of "{odd.name}", '
                    "so it cannot be told which belong together."
                )
        yield Episode(_transitions(episode, seen, done, where), about.get("seed"))


def _rows(channels: Channels, space: Any, whole: Any) -> _Rows:
    rows: _Rows = {}
    for channel in channels:
        part, leaf = whole, space
        for key in channel.path:
            part, leaf = part[key], leaf[key]
        if channel.is_text or isinstance(leaf, _Jpeg):
            rows[channel] = list(part)
        else:
            rows[channel] = np.asarray(part, channel.dtype).reshape(-1, *channel.shape)
    return rows


def _value(channel: Channel, rows: Any, t: int) -> Array:
    if not isinstance(rows, list):
        return np.asarray(rows[t, ...])
    if channel.is_text:
        return text_to_array(rows[t])
    mode = "RGB" if channel.shape[2:] == (3,) else "L"
    return np.array(open_picture(io.BytesIO(rows[t]), ("JPEG",), mode)).reshape(channel.shape)


def _places(stored: Any) -> Array:
    """Minari gives a tuple (x, y) back as a dict: of columns from HDF5, of each row from Arrow."""
    if isinstance(stored, dict):
        return np.array([stored[key] for key in sorted(stored)]).T
    rows = np.asarray(stored)
    is_dicts = rows.ndim == 1 and all(isinstance(row, dict) for row in rows)
    return np.array([_places(row) for row in rows]) if is_dicts else rows


def _transitions(episode: Any, seen: _Rows, done: _Rows, where: str) -> Iterator[Transition]:
    steps = len(episode["rewards"])
    places = _places((episode["infos"] or {}).get("position"))
    has_places = places.shape == (steps + 1, 2) and places.dtype.kind in "iuf"
    for t in range(steps + 1 if steps else 0):
        try:
            values = {channel.name: _value(channel, rows, t) for channel, rows in seen.items()}
        except (OSError, ValueError, TypeError, AttributeError) as error:
            raise DamagedError(f"{where} is damaged at step {t:,}.") from error
        is_known = has_places and np.isfinite(places[t]).all()
        step = Step(
            values,
            reward=float(episode["rewards"][t - 1]) if t else 0.0,
            position=(float(places[t][0]), float(places[t][1])) if is_known else None,
            terminated=t == steps and bool(episode["terminations"][-1]),
            truncated=t == steps and bool(episode["truncations"][-1]),
        )
        yield step, {c.name: rows[t, ...] for c, rows in done.items()} if t < steps else None


def _check_episode_size(storage: Any, number: int) -> None:
    """Measures it without unpacking it."""
    if storage.FORMAT == "hdf5":
        with h5py.File(storage.data_path / HDF5_FILE, "r") as file:
            episode = file[f"episode_{number}"]
            _check_limits(len(episode["rewards"]), _hdf5_sizes(episode))
    else:
        folder, others = storage.data_path / str(number), ["_", ".", "metadata.json"]
        files = dataset.dataset(folder, format=storage.FORMAT, ignore_prefixes=others)
        _check_limits((rows := files.count_rows()) - 1, _table_sizes(files, rows, storage.FORMAT))


def _check_limits(steps: int, sizes: Iterator[int]) -> None:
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
