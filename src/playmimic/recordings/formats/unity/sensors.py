"""A record's observations, as arrays with any colours last."""

import io
import math
import struct
from typing import Any

import numpy as np

from playmimic.core.arrays import Array
from playmimic.core.limits import MAX_STEP_BYTES, check_limit
from playmimic.core.picture_files import open_picture

_PNG = b"\x89PNG\r\n\x1a\n"


def read_sensors(info: Any) -> list[tuple[str, Array]]:
    """Raises ValueError where one is damaged."""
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
