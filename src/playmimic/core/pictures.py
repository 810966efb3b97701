"""Packing and shrinking pictures, in the same way for training and for play."""

import numpy as np
import simplejpeg

from playmimic.core.arrays import Array
from playmimic.core.errors import InputError
from playmimic.core.spec import Channel
from playmimic.core.words import brief

_JPEG_QUALITY = 90
# In a picture this small a pixel is often a whole tile, which JPEG would smear.
_MAX_LOSSLESS_PIXELS = 96 * 96
_FACTORS = (8, 4, 2)  # those by which a JPEG can be shrunk while it is decoded


def is_jpeg(channel: Channel) -> bool:
    return (
        channel.role == "rgb"
        and channel.dtype == "uint8"
        and channel.shape[2:] == (3,)
        and channel.size > 3 * _MAX_LOSSLESS_PIXELS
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
    return decimate(frame, shrink_by)


def decimate(frame: Array, factor: int) -> Array:
    # Not a mean: that of a near and a far depth would be a surface that is not there.
    return frame[::factor, ::factor]


def shrink_factor(channel: Channel, least_side: int) -> int:
    """The most that keeps the longer side at `least_side`. Only pictures shrink."""
    if not channel.is_picture or channel.shape[2:] > (4,):
        return 1
    return next((f for f in _FACTORS if max(channel.shape[:2]) >= f * least_side), 1)


def shrunk_shape(shape: tuple[int, ...], factor: int) -> tuple[int, ...]:
    return (*(-(-side // factor) for side in shape[:2]), *shape[2:])


def as_rgb(picture: Array) -> Array:
    """Any way in which games give a picture, as H x W x 3 bytes."""
    if picture.ndim not in (2, 3) or not picture.size or picture.dtype.kind not in "biuf":
        raise InputError(f"{brief(picture)} is no H x W x 3 array")
    picture = np.atleast_3d(picture)
    if picture.shape[2] > 4 >= picture.shape[0]:
        picture = picture.transpose(1, 2, 0)  # Its colours came first, as PyTorch has them.
    if picture.dtype != np.uint8:
        in_shares = picture.dtype.kind in "bf" and picture.max() <= 1
        picture = (picture * (255 if in_shares else 1)).clip(0, 255).astype(np.uint8)
    colours = picture[..., :3] if picture.shape[2] >= 3 else picture[..., [0, 0, 0]]
    return np.ascontiguousarray(colours)
