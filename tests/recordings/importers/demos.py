"""Small .demo files, written byte by byte as each version of ML-Agents does."""

import io
import struct

import numpy as np
from PIL import Image


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def sized(data):
    return varint(len(data)) + data


def part(number, value):
    if isinstance(value, bytes):
        return varint(number << 3 | 2) + sized(value)
    if isinstance(value, float):
        return varint(number << 3 | 5) + struct.pack("<f", value)
    return varint(number << 3) + varint(value)


def floats(values):
    return np.array(values, "<f4").tobytes()


def png(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def sensor(values, shape=None):
    size = part(1, b"".join(map(varint, shape or np.shape(values))))
    if isinstance(values, bytes):
        return part(13, size + part(2, 1) + part(3, values))
    return part(13, size + part(4, part(1, floats(values))))


NEW_BRAIN = part(9, part(1, 1) + part(3, varint(3)))
OLD_BRAIN = part(3, varint(1)) + part(6, 1)


def new_record(sensors, axis, choice=0, reward=0.0, is_done=False):
    info = sensors + part(7, float(reward)) + part(8, int(is_done))
    return part(1, info) + part(2, part(6, floats([axis])) + part(7, varint(choice)))


def oldest_record(seen, axis, is_done=False):
    return part(1, floats(seen)) + part(4, floats([axis])) + part(8, int(is_done))


def demo(brain, records, *, was_closed=True):
    summary = (part(1, 1) + part(2, b"test") + part(3, len(records))) * was_closed
    return sized(summary).ljust(33, b"\0") + b"".join(map(sized, [brain, *records])) + summary
