"""Packing and shrinking pictures, in the same way for training and for play."""

import numpy as np
import simplejpeg

from playmimic.core.arrays import Array
from playmimic.core.spec import Channel

_JPEG_QUALITY = 90
# In a picture this small a pixel is often a whole tile, which JPEG would smear.
_LARGEST_EXACT_PICTURE = 64 * 64
_FACTORS = (8, 4, 2)  # those by which a JPEG can be shrunk while it is decoded


def is_jpeg(channel: Channel) -> bool:
    return (
        channel.role == "rgb"
        and channel.dtype == "uint8"
        and channel.shape[2:] == (3,)
        and channel.size > 3 * _LARGEST_EXACT_PICTURE
    )


def to_jpeg(frame: Array) -> bytes:
    data: bytes = simplejpeg.encode_jpeg(frame, _JPEG_QUALITY, colorsubsampling="420")
    return data


def from_jpeg(channel: Channel, data: bytes, shrink_by: int) -> Array:
    # Decoding into a buffer of the declared size keeps a damaged header from asking for more.
    frame = np.empty(shrunk_shape(channel.shape, shrink_by), np.uint8)
    height, width, _ = frame.shape
    decoded = simplejpeg.decode_jpeg(data, min_height=height, min_width=width, buffer=frame)
    if decoded.shape != frame.shape:
        raise ValueError("a picture has the wrong size")
    return frame


def as_recorded(channel: Channel, frame: Array, shrink_by: int) -> Array:
    """A bot in play must not see fine detail that it never met in its recordings."""
    if is_jpeg(channel):
        return from_jpeg(channel, to_jpeg(frame), shrink_by)
    return thin_out(frame, shrink_by)


def thin_out(frame: Array, factor: int) -> Array:
    # Not a mean: that of a near and a far depth would be a surface that is not there.
    return frame[::factor, ::factor]


def shrink_factor(channel: Channel, least_side: int) -> int:
    """The most that keeps the longer side at `least_side`. Only pictures shrink."""
    if not channel.is_picture or channel.shape[2:] > (4,):
        return 1
    return next((f for f in _FACTORS if max(channel.shape[:2]) >= f * least_side), 1)


def shrunk_shape(shape: tuple[int, ...], factor: int) -> tuple[int, ...]:
    return (*(-(-side // factor) for side in shape[:2]), *shape[2:])
