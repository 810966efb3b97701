"""What the engine has drawn, read back from OpenGL: this pystk2 leaves `render_data` empty."""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

HEIGHT, WIDTH = 150, 200
NEAREST_METRES, FARTHEST_METRES = 1.0, 256.0

_GL_UNSIGNED_BYTE, _GL_FLOAT = 0x1401, 0x1406
_GL_DEPTH_COMPONENT, _GL_RGB = 0x1902, 0x1907


def black_pictures() -> dict[str, NDArray[np.uint8]]:
    return {
        "rgb": np.zeros((HEIGHT, WIDTH, 3), np.uint8),
        "depth": np.zeros((HEIGHT, WIDTH), np.uint8),
    }


def read_pictures() -> dict[str, NDArray[np.uint8]]:
    rgb = _read(np.empty((HEIGHT, WIDTH, 3), np.uint8), _GL_RGB, _GL_UNSIGNED_BYTE)
    buffer = _read(np.empty((HEIGHT, WIDTH), np.float32), _GL_DEPTH_COMPONENT, _GL_FLOAT)
    return {"rgb": rgb, "depth": _depth_levels(buffer)}


def _depth_levels(buffer: NDArray[np.float32]) -> NDArray[np.uint8]:
    """The logarithm of the distance, so that a kart stands out from the ground near and far."""
    # The camera's planes are at 1 and about 1,000 metres, and fill the buffer's upper half.
    per_metre = 2 * (1 - buffer) + 1 / 1000
    metres = np.clip(1 / per_metre, NEAREST_METRES, FARTHEST_METRES)
    share = np.log2(metres / NEAREST_METRES) / np.log2(FARTHEST_METRES / NEAREST_METRES)
    levels: NDArray[np.uint8] = np.rint(255 * share).astype(np.uint8)
    return levels


def _read(pixels: NDArray[Any], content: int, kind: int) -> NDArray[Any]:
    _opengl().glReadPixels(0, 0, WIDTH, HEIGHT, content, kind, ctypes.c_void_p(pixels.ctypes.data))
    return pixels[::-1].copy()  # OpenGL's first row is the bottom one.


@cache
def _opengl() -> ctypes.CDLL:
    return ctypes.CDLL("libGL.so.1")
