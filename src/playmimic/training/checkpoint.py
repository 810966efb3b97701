"""Saving an unfinished training beside the bot's file, so that it can be resumed exactly."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

import torch
from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.optim import Optimizer

from playmimic.core.errors import InputError
from playmimic.core.files import atomic_write, lock_folder, make_folder
from playmimic.core.progress import remark
from playmimic.core.words import duration
from playmimic.training.dataset import Dataset
from playmimic.training.settings import Settings

_README = (
    "An unfinished playmimic training. The same command carries on from here, "
    "and removes this folder when it is done.\n"
)


class TrainState(BaseModel):
    updates: int = 0
    share: float = 0.0  # of the whole schedule
    seconds: float = 0.0
    validations: int = 0
    validation_rows: int = 0
    errors: list[float] = []  # on the held-out steps, at each validation so far


@contextmanager
def training_folder(bot: Path) -> Iterator[Path]:
    """Locked while in use. Afterwards it is gone, unless training broke off and can be resumed."""
    folder = bot.absolute().with_name(f"{bot.name}.training")
    make_folder(folder)
    if not (readme := folder / "what-is-this.txt").exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is in the way of training. Move it, or change --out.")
    readme.write_text(_README, encoding="utf-8")
    is_spent = False
    try:
        with lock_folder(folder, "training"):
            try:
                yield folder
            except InputError:
                is_spent = not any(folder.glob("checkpoint*"))
                raise
            is_spent = True
    finally:
        if is_spent:  # After the lock is released, since Windows deletes no open file.
            shutil.rmtree(folder, ignore_errors=True)


def checkpoint_path(folder: Path, dataset: Dataset, settings: Settings) -> Path:
    """Its own for each set of recordings and settings, so that a mistyped call loses nothing."""
    names = [f"{match.path.name} {len(match)} {match.edit}" for match in dataset.matches]
    # Another release may build another network, which this one's checkpoint would not fit.
    parts = metadata.version("playmimic"), settings.model_dump_json(), *names
    fingerprint = hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]
    return folder / f"checkpoint-{fingerprint}.safetensors"


def save_checkpoint(
    path: Path, state: TrainState, networks: nn.Module, optimizers: Sequence[Optimizer]
) -> None:
    tensors = _live_tensors(networks, optimizers) | {"cpu_rng": torch.get_rng_state()}
    if torch.cuda.is_available():
        tensors["cuda_rng"] = torch.cuda.get_rng_state()
    copies = {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in tensors.items()}
    with atomic_write(path) as draft:
        draft.write_bytes(save(copies, {"state": state.model_dump_json()}))


def resume(path: Path, networks: nn.Module, optimizers: Sequence[Optimizer]) -> TrainState:
    """Load the checkpoint, if there is a sound one."""
    try:
        with safe_open(path, "pt") as file:
            state = TrainState.model_validate_json(file.metadata()["state"])
    except (FileNotFoundError, SafetensorError, KeyError, TypeError, ValueError):
        if any(path.parent.glob("checkpoint*")):
            problem = "is damaged" if path.exists() else "is of other recordings or settings"
            remark(f"The last unfinished training in {path.parent} {problem}, and is set aside.")
        return TrainState()
    for optimizer in optimizers:  # Each makes its tensors at its first step.
        for weights in (each for group in optimizer.param_groups for each in group["params"]):
            weights.grad = torch.zeros_like(weights)
        optimizer.step()
    saved, live = load_file(path), _live_tensors(networks, optimizers)
    for name in saved.keys() & live.keys():
        live[name].copy_(saved[name])  # in place, as the fused Adam relies on the memory layout
    torch.set_rng_state(saved["cpu_rng"].clone())
    if "cuda_rng" in saved and torch.cuda.is_available():
        torch.cuda.set_rng_state(saved["cuda_rng"])
    remark(f"Carrying on after {duration(state.seconds)} of training.")
    return state


def _live_tensors(networks: nn.Module, optimizers: Sequence[Optimizer]) -> dict[str, Tensor]:
    tensors = {name: each for name, each in networks.state_dict().items() if ".frozen." not in name}
    for optimizer in optimizers:
        for number, state in optimizer.state_dict()["state"].items():
            tensors |= {f"{type(optimizer).__name__}.{number}.{key}": state[key] for key in state}
    return tensors
