"""Running a bot's network with ONNX Runtime."""

import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from playmimic.agents.bots.memory import MOST_WORKING_MEMORY, shortage_as_limit
from playmimic.core.arrays import Array, Floats

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

onnxruntime.disable_telemetry_events()  # The variable does not reach its events on Windows.

_SECONDS_TO_TRY = 60
_LARGEST_FOLDED = 16 << 20
_T = TypeVar("_T")


class PolicyOutput(NamedTuple, Generic[_T]):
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
        _use_bounded_arena(options)
        with shortage_as_limit():
            self._session = onnxruntime.InferenceSession(
                model, options, ["CPUExecutionProvider"], enable_fallback=False
            )
        self._run_options = onnxruntime.RunOptions()
        if (outputs := [each.name for each in self._session.get_outputs()]) != [
            *PolicyOutput._fields
        ]:
            raise ValueError(f"its network gives {', '.join(outputs)}")
        self._shapes = {given.name: given.shape for given in self._session.get_inputs()}
        self.noise_shape = tuple(self._shapes.get("noise", (1, 1, 1)))

    def __call__(
        self, numbers: Floats, noise: Floats, frames: Sequence[Array]
    ) -> PolicyOutput[Array]:
        """Weigh one observation. Every input has a first dimension of 1; no output does."""
        inputs = zip(
            input_names(len(frames)), (numbers, noise, *map(as_input, frames)), strict=True
        )
        wanted = {name: array for name, array in inputs if name in self._shapes}
        with shortage_as_limit():
            outputs = self._session.run(None, wanted, self._run_options)
        return PolicyOutput(*(output[0] for output in outputs))

    def try_once(self, numbers: Floats, frames: Sequence[Array]) -> None:
        """Some shapes are known only when it runs, and a graph may loop for ever."""
        timer = threading.Timer(_SECONDS_TO_TRY, setattr, (self._run_options, "terminate", True))
        timer.start()
        try:
            self(numbers, np.full(self.noise_shape, 0.5, np.float32), frames)
        finally:
            timer.cancel()
            if self._run_options.terminate:
                raise ValueError(f"its network gives no answer in {_SECONDS_TO_TRY} seconds")


def _use_bounded_arena(options: onnxruntime.SessionOptions) -> None:
    """Only an arena that is registered for sharing can be given a limit."""
    memory = onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    )
    with suppress(RuntimeError):  # Older releases keep the first, which all networks then share.
        onnxruntime.create_and_register_allocator(
            memory, onnxruntime.OrtArenaCfg({"max_mem": MOST_WORKING_MEMORY})
        )
    options.add_session_config_entry("session.use_env_allocators", "1")
    # Constants are worked out while it loads, outside the arena. Large ones are left for later.
    options.add_session_config_entry(
        "optimization.constant_folding_max_output_size_in_bytes", str(_LARGEST_FOLDED)
    )
