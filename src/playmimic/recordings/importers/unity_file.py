"""A .demo file as a run of records, whichever version of Unity ML-Agents wrote it."""

import io
import math
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from playmimic.core.arrays import Array, Floats
from playmimic.core.errors import InputError
from playmimic.core.limits import MAX_STEP_BYTES, check_limit
from playmimic.core.picture_files import open_picture
from playmimic.core.progress import Advance
from playmimic.core.text import open_bytes
from playmimic.recordings.importers.source import DamagedError, EmptyError

_FIRST_MESSAGE = 33  # after a summary, which a recorder that was killed never filled in
_MAX_MESSAGE = 1 << 28
_FURTHEST_CHOICE = 255  # past its branch's declared size. Any further is damage.
_PNG = b"\x89PNG\r\n\x1a\n"

# ML-Agents' own package holds these, but needs versions of NumPy and protobuf that are years old.
_FIELDS = {
    "Summary": {"records": (3, "int32")},
    "ActionSpec": {"axes": (1, "int32"), "branches": (3, "int32 ...")},
    "Brain": {
        "old_sizes": (3, "int32 ..."),
        "old_is_continuous": (6, "bool"),
        "actions": (9, "ActionSpec"),
    },
    "Floats": {"values": (1, "float ...")},
    "Sensor": {
        "shape": (1, "int32 ..."),
        "is_png": (2, "bool"),
        "png": (3, "bytes"),
        "floats": (4, "Floats"),
        "channel_map": (5, "int32 ..."),
        "name": (8, "bytes"),
    },
    "Info": {
        "oldest_vector": (1, "float ..."),
        "oldest_pngs": (2, "bytes ..."),
        "oldest_action": (4, "float ..."),
        "reward": (7, "float"),
        "is_done": (8, "bool"),
        "is_out_of_time": (9, "bool"),
        "sensors": (13, "Sensor ..."),
    },
    "Action": {"old": (1, "float ..."), "axes": (6, "float ..."), "choices": (7, "int32 ...")},
    "Record": {"info": (1, "Info"), "action": (2, "Action")},
}


class DemoRecord(NamedTuple):
    sensors: list[tuple[str, Array]]  # by name, which may be empty
    action: Floats  # the axes, then the choices; empty where none was stored
    reward: float  # earned since the record before
    is_done: bool
    is_out_of_time: bool


class DemoFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        summary, self._records_due, brain = b"", 0, _parse("Brain", b"")
        with open_bytes(path) as file:
            with suppress(ValueError):
                summary = next(_messages(file), b"")
                self._records_due = _parse("Summary", summary).records
            file.seek(_FIRST_MESSAGE)
            with suppress(ValueError):
                brain = _parse("Brain", next(_messages(file), b""))
            self._start = file.tell()
            # Unity leaves a copy of the summary at the end, also where it recorded nothing.
            if summary and not self._records_due and file.read(2 * len(summary)) == summary:
                raise EmptyError(f"{path} is empty: Unity recorded no step in it.")
        self.has_action_spec = bool(brain.actions.axes or brain.actions.branches)
        if self.has_action_spec:
            self.axes, self.branches = brain.actions.axes, list(brain.actions.branches)
        elif brain.old_is_continuous:
            self.axes, self.branches = sum(brain.old_sizes[:1]), []
        else:
            self.axes, self.branches = 0, list(brain.old_sizes)
        is_sane = 0 <= self.axes <= 4096 and min(self.branches, default=1) > 0
        if not (is_sane and (self.axes or self.branches)):
            raise InputError(f"{path} is no Unity demonstration, or its beginning is damaged.")

    def records(self, advance: Advance | None, *, sensors: bool = True) -> Iterator[DemoRecord]:
        size, done, first_forms = self.path.stat().st_size, 0, None
        with open_bytes(self.path) as file:
            place = file.seek(self._start)
            try:
                for data in _messages(file):
                    record = self._read(data, sensors)
                    forms = [(values.shape, values.dtype) for _, values in record.sensors]
                    if forms != (first_forms := first_forms or forms):
                        raise ValueError("its observations are not those of the first")
                    yield record
                    done, place = done + 1, file.tell()
                    if advance:
                        advance(place / size, f"record {done:,}")
                    if done == self._records_due:
                        return
                if done < self._records_due:
                    raise ValueError(f"the file ends, though it should hold {self._records_due:,}")
            except ValueError as error:
                raise DamagedError(
                    f"{self.path} is damaged at record {done + 1:,}, from byte {place:,}: {error}."
                ) from error

    def _read(self, data: bytes, with_sensors: bool) -> DemoRecord:
        info, action = _info_and_action(data)
        sensors = _sensors(info) if with_sensors else []
        is_blank = not (info.sensors or info.oldest_vector or info.oldest_pngs)
        if is_blank or (with_sensors and not sensors):
            raise ValueError("it holds no observation")
        if len(action) not in (0, self.axes + len(self.branches)):
            raise ValueError(f"its action has {len(action)} values")
        for choice, size in zip(action[self.axes :], self.branches, strict=False):
            if choice % 1 or not -_FURTHEST_CHOICE <= choice <= size + _FURTHEST_CHOICE:
                raise ValueError("its action makes a choice that there is not")
        return DemoRecord(sensors, np.array(action), info.reward, info.is_done, info.is_out_of_time)


def _info_and_action(data: bytes) -> tuple[Any, list[float]]:
    with suppress(ValueError):
        if (record := _parse("Record", data)).info.sensors:
            action = record.action
            return record.info, [*action.axes, *action.choices] or list(action.old)
    # Up to ML-Agents 0.11, the action was part of the observation's message.
    info = _parse("Info", data)
    return info, list(info.oldest_action)


def _sensors(info: Any) -> list[tuple[str, Array]]:
    """With any colours last. Raises ValueError where one is damaged."""
    pngs = b"".join([*(each.png for each in info.sensors), *info.oldest_pngs]).split(_PNG)[1:]
    # A PNG begins with its width and height.
    pixels = sum(math.prod(struct.unpack(">II", png[8:16])) for png in pngs if len(png) >= 16)
    check_limit(MAX_STEP_BYTES, 3 * pixels, "bytes", "one observation")
    sensors = [(each.name.decode(errors="replace"), _values(each)) for each in info.sensors]
    sensors += [("", _decoded(png)) for png in info.oldest_pngs]
    sensors += [("", np.array(info.oldest_vector, np.float32))]
    return [(name, values) for name, values in sensors if values.size]


def _values(sensor: Any) -> Array:
    shape = tuple(sensor.shape)
    if sensor.is_png:
        return _picture(sensor.png, shape, list(sensor.channel_map))
    if min(shape, default=-1) < 0 or math.prod(shape) != len(sensor.floats.values):
        raise ValueError("an observation has the wrong size")
    values = np.array(sensor.floats.values, np.float32).reshape(shape)
    # From version 3 of the package on, the colours come first.
    return values.transpose(1, 2, 0) if len(shape) == 3 and shape[0] <= 4 < shape[2] else values


def _picture(data: bytes, shape: tuple[int, ...], channel_map: list[int]) -> Array:
    """More than three channels come as several PNGs in a row, and grey as three equal ones."""
    if len(shape) != 3 or not data.startswith(_PNG):
        raise ValueError("a picture cannot be decoded")
    layers = np.concatenate([_decoded(_PNG + part) for part in data.split(_PNG)[1:]], axis=2)
    channels = shape[2] if shape[:2] == layers.shape[:2] else shape[0]
    if not 0 < channels <= layers.shape[2]:
        raise ValueError("a picture has the wrong size")
    if len(channel_map) != layers.shape[2] or not {*channel_map} >= {*range(channels)}:
        channel_map = [0] * layers.shape[2] if channels == 1 else [*range(layers.shape[2])]
    means = [layers[..., np.equal(channel_map, each)].mean(axis=2) for each in range(channels)]
    return np.stack(means, axis=2).round().astype(np.uint8)


def _decoded(png: bytes) -> Array:
    try:
        return np.array(open_picture(io.BytesIO(png), ("PNG",)))
    except OSError as error:
        raise ValueError("a picture cannot be decoded") from error


def _messages(file: BinaryIO) -> Iterator[bytes]:
    """From where the file stands, each behind its length as a varint."""
    while byte := file.read(1):
        length, shift = byte[0] & 0x7F, 0
        while byte >= b"\x80" and shift < 63:
            byte, shift = file.read(1), shift + 7
            length |= (int.from_bytes(byte) & 0x7F) << shift
        if length > _MAX_MESSAGE:
            raise ValueError("its length is impossible")
        if not byte or len(data := file.read(length)) < length:
            raise ValueError("the file ends inside it")
        yield data


def _parse(kind: str, data: bytes) -> Any:
    try:
        return _class_of(kind).FromString(data)
    except DecodeError as error:
        raise ValueError("it cannot be decoded") from error


@cache
def _class_of(kind: str) -> Any:
    field_class = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="demo.proto", syntax="proto3")
    for name, fields in _FIELDS.items():
        message = file.message_type.add(name=name)
        for title, (number, declared) in fields.items():
            type_name, _, repeats = declared.partition(" ")
            label = field_class.LABEL_REPEATED if repeats else field_class.LABEL_OPTIONAL
            field = message.field.add(name=title, number=number, label=label)
            if type_name in _FIELDS:
                field.type, field.type_name = field_class.TYPE_MESSAGE, type_name
            else:
                field.type = getattr(field_class, f"TYPE_{type_name.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(file.SerializeToString())
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(kind))
