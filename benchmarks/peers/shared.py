"""What both other libraries' trainings need. It runs in their environments, without playmimic."""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
import torch

BATCH = 64
TABLES, OUT, *_MINUTES = sys.argv[1:]
pictures, numbers, actions = (
    np.load(Path(TABLES, f"{name}.npy"), mmap_mode="c")
    for name in ("pictures", "numbers", "actions")
)


class Checkpoints:
    """Call it after each update. It saves a policy at each of the minutes, and then exits."""

    def __init__(self, policy: torch.nn.Module) -> None:
        self._policy, self._minutes, self._updates = policy, list(_MINUTES), 0
        self._began = 0.0

    def __call__(self, *_: object) -> None:
        self._began = self._began or time.process_time()  # Setting up is not counted.
        self._updates += 1
        if time.process_time() - self._began < 60 * float(self._minutes[0]):
            return
        file = Path(f"{OUT}-{self._minutes.pop(0)}.onnx")
        example = torch.from_numpy(pictures[:1]), torch.from_numpy(numbers[:1])
        with warnings.catch_warnings(action="ignore"):
            names = ["picture", "numbers"]
            torch.onnx.export(self._policy, example, file, input_names=names, dynamo=False)
        file.with_suffix(".updates").write_text(str(self._updates))
        if not self._minutes:
            sys.exit()
