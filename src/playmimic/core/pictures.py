"""Making pictures smaller, in the same way for training and for play."""

import numpy as np
from PIL import Image

from playmimic.core.arrays import Array
from playmimic.core.spec import Channel

_FACTORS = (8, 4, 2)  # those by which a JPEG can be shrunk while it is decoded


def shrink_factor(channel: Channel, least_side: int) -> int:
    """The most that keeps the longer side at `least_side`. Only pictures shrink."""
    if not channel.is_picture or channel.shape[2:] > (4,):
        return 1
    return next((f for f in _FACTORS if max(channel.shape[:2]) >= f * least_side), 1)


def shrunk_shape(shape: tuple[int, ...], factor: int) -> tuple[int, ...]:
    return (*(-(-side // factor) for side in shape[:2]), *shape[2:])


def shrink(frame: Array, factor: int) -> Array:
    if factor > 1 and frame.dtype == np.uint8 and frame.shape[2:] == (3,):
        return np.asarray(Image.fromarray(frame).reduce(factor))
    # The mean of a near and a far depth would be a surface that is not there.
    return frame[::factor, ::factor]
