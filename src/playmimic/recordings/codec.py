"""Arrays to bytes and back."""

import threading
import zlib

import numpy as np
import zstandard

from playmimic.core.arrays import Array, Values
from playmimic.core.limits import MAX_STEP_BYTES, check_limit
from playmimic.core.pictures import decimate, from_jpeg, is_jpeg, to_jpeg
from playmimic.core.spec import Channel, Channels, Spec, array_to_text


class _Zstd(threading.local):
    # Contexts are slow to make, and not safe to share between threads.
    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=3)
        self.decompressor = zstandard.ZstdDecompressor()


_zstd = _Zstd()


def number_channels(spec: Spec) -> Channels:
    """The channels stored in a step's own row. The others are stored as frames."""
    return tuple(channel for channel in spec.observation if channel.role == "numbers")


def checksum(*blobs: bytes | None) -> int:
    return zlib.crc32(b"".join(filter(None, blobs)))


def about_checksum(about: dict[str, str]) -> str:
    return str(checksum(about.get("header", "").encode(), about.get("outcome", "").encode()))


def pack(channels: Channels, values: Values) -> bytes:
    return b"".join(values[c.name].astype(_stored_type(c), copy=False).tobytes() for c in channels)


def unpack(channels: Channels, rows: list[bytes]) -> Values:
    """Many packed rows at once, as one array for each channel with a row in each place."""
    if not channels:
        return {}
    layout = np.dtype([(each.name, _stored_type(each), each.shape) for each in channels])
    table = np.frombuffer(b"".join(rows), dtype=layout).reshape(len(rows))
    return {channel.name: table[channel.name].astype(channel.dtype) for channel in channels}


def encode_frame(channel: Channel, frame: Array) -> bytes:
    if is_jpeg(channel):
        return to_jpeg(frame)
    return _zstd.compressor.compress(pack((channel,), {channel.name: frame}))


def decode_frame(channel: Channel, data: bytes, shrink_by: int = 1) -> Array:
    """Raises ValueError where the data is not a frame of this channel."""
    if is_jpeg(channel):
        return from_jpeg(channel, data, shrink_by)
    try:
        if channel.is_text:
            check_limit(MAX_STEP_BYTES, zstandard.frame_content_size(data), "bytes", "a text")
            text = np.frombuffer(_zstd.decompressor.decompress(data), np.uint8)
            array_to_text(text)  # Raises where it is no UTF-8.
            return text
        frame = np.empty(channel.shape, _stored_type(channel))
        with _zstd.decompressor.stream_reader(data) as reader:
            if reader.readinto(frame.data.cast("B")) != frame.nbytes:
                raise ValueError("a picture is cut short")
        return decimate(frame, shrink_by)
    except zstandard.ZstdError as error:
        noun = "text" if channel.is_text else "picture"
        raise ValueError(f"a {noun} cannot be unpacked") from error


def _stored_type(channel: Channel) -> np.dtype[np.generic]:
    return np.dtype(channel.dtype).newbyteorder("<")
