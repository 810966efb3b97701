"""Running a bot's network with ONNX Runtime."""

import os
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from playmimic.core.arrays import Array, Floats

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

onnxruntime.disable_telemetry_events()  # The variable does not reach its events on Windows.

_T = TypeVar("_T")


class Weighed(NamedTuple, Generic[_T]):
    """What a network gives for each observation: its options, and how likely each is."""

    logits: _T  # switches x options
    shifts: _T  # candidates x switches x options: added to the logits where that one is chosen
    offsets: _T  # candidates x axes
    notches: _T  # candidates x axes
    log_p: _T  # candidates: minus the energy
    log_q: _T  # candidates: the density that they were drawn from


def input_names(frames: int) -> list[str]:
    return ["numbers", "noise", *(f"frame_{place}" for place in range(frames))]


def as_input(frames: Array) -> Array:
    """Frames of every type of number but the usual one enter the network as float32."""
    return frames if frames.dtype == np.uint8 else frames.astype(np.float32, copy=False)


class OnnxNetwork:
    def __init__(self, model: bytes) -> None:
        options = onnxruntime.SessionOptions()
        # Playtests use the cores by playing several matches at once.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        if (outputs := [each.name for each in self._session.get_outputs()]) != [*Weighed._fields]:
            raise ValueError(f"its network gives {', '.join(outputs)}")
        self._shapes = {given.name: given.shape for given in self._session.get_inputs()}
        self.noise_shape = tuple(self._shapes.get("noise", (1, 1, 1)))

    def __call__(self, numbers: Floats, noise: Floats, frames: Sequence[Array]) -> Weighed[Array]:
        """Weigh one observation. Every input has a first dimension of 1; no output does."""
        inputs = zip(
            input_names(len(frames)), (numbers, noise, *map(as_input, frames)), strict=True
        )
        outputs = self._session.run(None, {n: array for n, array in inputs if n in self._shapes})
        return Weighed(*(output[0] for output in outputs))
