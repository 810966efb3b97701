"""Running a bot's network with ONNX Runtime, within limits. A few bytes can ask for any amount."""

import math
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import psutil

from playmimic.core.arrays import Array, Values
from playmimic.core.limits import MAX_STEP_BYTES, LimitError, check_limit

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

onnxruntime.disable_telemetry_events()  # The variable does not reach its events on Windows.

_MAX_WORKING_MEMORY = 1 << 30  # beside its weights
_COPIES_OF_WEIGHTS = 4  # that ONNX Runtime may hold while it loads them
_MAX_FOLDED = 16 << 20
_OUT_OF_MEMORY = "Available memory of", "Failed to allocate", "bad_alloc", "bad allocation"
_SECONDS_TO_TRY = 60
_cap_lock = threading.Lock()  # Two threads at once would restore each other's cap.
_T = TypeVar("_T")


class PolicyOutput(NamedTuple, Generic[_T]):
    """A distribution over actions: logits for the switches, and weighted candidates for axes."""

    logits: _T  # switches x options
    shifts: _T  # candidates x switches x options: added to the logits where that one is chosen
    offsets: _T  # candidates x axes
    notches: _T  # candidates x axes
    log_p: _T  # candidates: minus the energy
    log_q: _T  # candidates: the density that they were drawn from


def as_input(values: Array) -> Array:
    """Every type of number but a picture's usual one enters the network as float32."""
    return values if values.dtype == np.uint8 else values.astype(np.float32, copy=False)


class OnnxNetwork:
    """The graph declares its inputs and outputs by name. It keeps nothing between two runs."""

    def __init__(self, model: bytes) -> None:
        with _out_of_memory_as_limit():
            self._session = onnxruntime.InferenceSession(
                model, _session_options(), ["CPUExecutionProvider"], enable_fallback=False
            )
        self._run_options = onnxruntime.RunOptions()
        self.inputs = _shapes(self._session.get_inputs())
        self._outputs = _shapes(self._session.get_outputs())
        self._carried = {f"next_{name}": name for name in self.inputs if name.startswith("state.")}
        if unknown := self._outputs.keys() - {*PolicyOutput._fields, *self._carried}:
            raise ValueError(f'its network has the unknown output "{min(unknown)}"')
        if missing := self._carried.keys() - self._outputs.keys():
            raise ValueError(f'its network lacks the output "{min(missing)}"')
        state_size = sum(math.prod(self.inputs[name]) for name in self._carried.values())
        check_limit(MAX_STEP_BYTES, 4 * state_size, "bytes of state", "its network")
        # One that draws nothing may still give several candidates to draw from.
        candidates = self._outputs.get("offsets", (1, 1))[1]
        self.noise_shape = self.inputs.get("noise", (1, candidates, 1))

    def initial_state(self) -> Values:
        return {name: np.zeros(self.inputs[name], np.float32) for name in self._carried.values()}

    def run(self, offered: Values) -> tuple[PolicyOutput[Array], Values]:
        """The output, without its batch dimension of 1, and the state for the next run."""
        inputs = {name: offered[name] for name in self.inputs}
        with _out_of_memory_as_limit():
            arrays = self._session.run(None, inputs, self._run_options)
        outputs = dict(zip(self._outputs, arrays, strict=True))
        state = {name: outputs.pop(source) for source, name in self._carried.items()}
        return _completed({name: array[0] for name, array in outputs.items()}), state

    @contextmanager
    def time_limit(self) -> Iterator[None]:
        """A graph may loop for ever."""
        timer = threading.Timer(_SECONDS_TO_TRY, setattr, (self._run_options, "terminate", True))
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            if self._run_options.terminate:
                raise ValueError(f"its network gives no answer in {_SECONDS_TO_TRY} seconds")


def _shapes(declared: Sequence[onnxruntime.NodeArg]) -> dict[str, tuple[int, ...]]:
    """A dimension that is left open, such as the batch, is 1."""
    return {
        each.name: tuple(n if isinstance(n, int) else 1 for n in each.shape) for each in declared
    }


def _completed(given: Values) -> PolicyOutput[Array]:
    """What a network leaves out is zero."""
    if len(given) == len(PolicyOutput._fields):
        return PolicyOutput(**given)
    logits, offsets = given.get("logits", np.zeros((0, 1))), given.get("offsets", np.zeros((1, 0)))
    shifts, even = np.zeros((len(offsets), *logits.shape)), np.zeros(len(offsets))
    zeros = PolicyOutput(logits, shifts, offsets, np.zeros(offsets.shape, int), even, even)
    return zeros._replace(**given)


def _session_options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    # Playtests use the cores by playing several matches at once.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    # Only an arena that is registered for sharing can be given a limit.
    memory = onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    )
    with suppress(RuntimeError):  # Older releases keep the first, which all networks then share.
        arena = onnxruntime.OrtArenaCfg({"max_mem": _MAX_WORKING_MEMORY})
        onnxruntime.create_and_register_allocator(memory, arena)
    options.add_session_config_entry("session.use_env_allocators", "1")
    # Constants are worked out while it loads, outside the arena. Large ones are left for later.
    options.add_session_config_entry(
        "optimization.constant_folding_max_output_size_in_bytes", str(_MAX_FOLDED)
    )
    return options


@contextmanager
def _out_of_memory_as_limit() -> Iterator[None]:
    """ONNX Runtime has no class of error for running out of memory."""
    try:
        yield
    except Exception as error:
        if isinstance(error, MemoryError) or any(words in str(error) for words in _OUT_OF_MEMORY):
            raise LimitError(
                f"its network asks for more memory than the limit of {_MAX_WORKING_MEMORY >> 30} "
                "GiB, or than is free"
            ) from error
        raise


@contextmanager
def capped_for_loading(model_bytes: int) -> Iterator[None]:
    """Loading allocates outside ONNX Runtime's arena, such as for sparse weights."""
    if sys.platform != "linux":
        yield
        return
    process = psutil.Process()
    with _cap_lock:
        soft, hard = process.rlimit(psutil.RLIMIT_DATA)
        cap = process.memory_info().data + _MAX_WORKING_MEMORY + _COPIES_OF_WEIGHTS * model_bytes
        process.rlimit(psutil.RLIMIT_DATA, (cap if soft < 0 else min(cap, soft), hard))
        try:
            yield
        finally:
            process.rlimit(psutil.RLIMIT_DATA, (soft, hard))
