"""The training loop."""

import copy
import ctypes
import math
import platform
import time
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from pkgutil import resolve_name

import torch
from torch import Tensor, nn

from playmimic.agents.bots.manifest import PlayStyle, Quality
from playmimic.core.arrays import Ints
from playmimic.core.errors import BotError
from playmimic.core.progress import progress
from playmimic.core.words import count
from playmimic.training import NETWORKS
from playmimic.training.checkpoint import checkpoint_path, resume, save_checkpoint
from playmimic.training.dataset import Dataset
from playmimic.training.evaluation import Evaluator
from playmimic.training.examples import Examples
from playmimic.training.loader import Loader, Minibatch
from playmimic.training.networks.policy import PolicyNetwork
from playmimic.training.optimizers import Schedule, make_optimizers
from playmimic.training.panning import with_pan
from playmimic.training.settings import Settings
from playmimic.training.styles import default_style, flag_shares

_EPOCHS, _MIN_PLANNED_UPDATES = 80, 3000  # After more epochs a bot plays worse.
_WARM_UP_SHARE = 0.02
_EMA_EVERY = 4  # updates
_VALIDATIONS = 12
_VALIDATION_SHARE = 0.05  # of the time
_SECONDS_TO_EVALUATE, _MIN_ROWS_TO_EVALUATE = 1.0, 256
_SECONDS_BETWEEN_SAVES = 10


class Trainer:
    """Carries on from its checkpoint in `folder`, if there is one."""

    def __init__(self, dataset: Dataset, settings: Settings, folder: Path) -> None:
        has_pictures = bool(dataset.frame_channels)
        device, self.batch_size, self.threads = _set_up_hardware(has_pictures)
        if settings.fine_tune is None:
            settings = settings.model_copy(update={"fine_tune": device.type == "cuda"})
        self.settings = settings
        self.examples = with_pan(Examples(dataset, settings), settings)
        self._style = default_style(self.examples, settings)
        self.loader = Loader(self.examples, settings, device)

        torch.manual_seed(settings.seed)
        network_type: type[PolicyNetwork] = resolve_name(NETWORKS[settings.method])
        self.network = network = network_type(self.examples, settings).to(device)
        # An exponential moving average (EMA) of the weights plays more steadily than the last
        # ones. `best` is that average as it was at its least held-out error.
        self.average, self.best = (
            copy.deepcopy(network, {id(network.frozen): network.frozen}).eval() for _ in range(2)
        )
        self._networks = nn.ModuleList([network, self.average, self.best])
        self._live, self._averaged = _ema_tensors(network), _ema_tensors(self.average)
        self._parameters = [each for each in network.parameters() if each.requires_grad]
        self._batch_norms = [each for each in network.modules() if isinstance(each, nn.BatchNorm2d)]

        rows = self.examples.weights.sum()
        planned = max(_MIN_PLANNED_UPDATES, round(_EPOCHS * rows / self.batch_size))
        self._planned = settings.updates or planned
        # Muon halves the updates that a CNN needs, but would double the cost of one without.
        self._optimizers = make_optimizers(network, muon=settings.muon and has_pictures)
        self._path = checkpoint_path(folder, dataset, settings)
        self.state = resume(self._path, self._networks, self._optimizers)

    def fit(self, deadline: float, cache: Path | None = None) -> PlayStyle:
        """Train until the plan is done or time is up, and give the style to play by."""
        state, saved = self.state, time.monotonic()
        began = saved - state.seconds
        # The frozen backbones share half of the time at most.
        for index, backbone in (frozen := self.network.frozen).items():
            until = (now := time.monotonic()) + (deadline - now) / (2 * len(frozen))
            folder = cache or self._path.parent
            self.loader.precompute(int(index), backbone, folder, until, resumed=state.updates > 0)
        evaluator = Evaluator(self.average, self.loader, self._style)
        self.seconds_to_evaluate = _MIN_ROWS_TO_EVALUATE * evaluator.seconds_a_row()
        deadline -= self.seconds_to_evaluate
        schedule = Schedule(self._planned, state.updates, deadline)

        title = f"Training on the {'GPU' if self.loader.device.type == 'cuda' else 'CPU'}"
        with progress(title) as advance, closing(self.batches(state.updates)) as batches:
            while state.share < 1:
                self.update(next(batches)[1], schedule.updates_left(state.updates))
                state.seconds = time.monotonic() - began
                if int(state.share * _VALIDATIONS) > state.validations:
                    state.validations = int(state.share * _VALIDATIONS)
                    if time.monotonic() <= deadline + _SECONDS_TO_EVALUATE:
                        self._validate(evaluator)
                if state.share == 1 or time.monotonic() - saved > _SECONDS_BETWEEN_SAVES:
                    save_checkpoint(self._path, state, self._networks, self._optimizers)
                    saved = time.monotonic()
                advance(state.share, count(state.updates, "update"))
        return evaluator.calibrated_style()

    def batches(self, first: int) -> Generator[tuple[Ints, Minibatch]]:
        shares = flag_shares(self._style, self.settings)
        return self.loader.stream(first, self.batch_size, shares, self.threads)

    def update(self, batch: Minibatch, updates_left: float) -> None:
        """Learn from one batch, and move along the schedule so as to end after `updates_left`."""
        state = self.state
        state.updates += 1
        state.share = 1.0 if updates_left <= 1 else state.share + (1 - state.share) / updates_left
        warm_up = min(1, state.share / _WARM_UP_SHARE)
        rate = warm_up * (0.51 + 0.49 * math.cos(math.pi * state.share))
        for batch_norm in self._batch_norms:
            # A plain mean at first, or the initial variance of 1 would drown a small one.
            batch_norm.momentum = max(0.1, 1 / state.updates)

        self.descend(self.network.loss(*batch).mean(), rate)
        if state.updates % _EMA_EVERY == 0 or state.share == 1:
            # It spans about the last twentieth of the updates so far.
            weight = min(1.0, 20 * _EMA_EVERY / state.updates)
            torch._foreach_lerp_(self._averaged, self._live, weight)

    def descend(self, loss: Tensor, rate: float) -> None:
        """`rate` is a share of the full learning rate."""
        self.network.zero_grad()
        torch.autograd.backward(loss)
        if not nn.utils.clip_grad_norm_(self._parameters, 5.0, foreach=True).isfinite():
            raise BotError(
                f"Training broke down at update {self.state.updates}: its gradient is not finite."
            )
        for optimizer in self._optimizers:
            for group in optimizer.param_groups:
                group["lr"] = self.settings.learning_rate * rate * group["lr_scale"]
            optimizer.step()

    def _validate(self, evaluator: Evaluator) -> None:
        state = self.state
        if not state.validation_rows:  # The same every time, so that the errors can be compared.
            state.validation_rows = evaluator.affordable_rows(_VALIDATION_SHARE * state.seconds)
        if not len(rows := evaluator.held_out(state.validation_rows)):
            return
        error = evaluator.error(rows)
        if error < min(state.errors, default=math.inf):
            self.best.load_state_dict(self.average.state_dict())
        state.errors.append(error)

    @property
    def candidates(self) -> list[PolicyNetwork]:
        """The last comes first: a close fit plays better than its held-out error says."""
        errors = self.state.errors
        return [self.average, self.best] if errors and min(errors) < errors[-1] else [self.average]

    def evaluate(self, network: PolicyNetwork, style: PlayStyle) -> Quality:
        seconds = _SECONDS_TO_EVALUATE + self.state.seconds * _VALIDATION_SHARE / _VALIDATIONS
        evaluator = Evaluator(network, self.loader, style)
        rows = evaluator.held_out(max(evaluator.affordable_rows(seconds), _MIN_ROWS_TO_EVALUATE))
        return Quality(
            updates=self.state.updates,
            held_out_matches=self.examples.held_out_matches,
            held_out_steps=int(self.examples.held_out.sum()),
            judged_steps=len(rows),
            controls=tuple(evaluator.control_quality(rows)),
        )


def _ema_tensors(network: PolicyNetwork) -> list[torch.Tensor]:
    state = network.state_dict().items()
    return [each for name, each in state if each.is_floating_point() and "frozen." not in name]


def _set_up_hardware(has_pictures: bool) -> tuple[torch.device, int, int]:
    """The device, the batch size, and the number of threads that prefetch batches."""
    cores = torch.get_num_threads()
    if torch.cuda.is_available():
        return torch.device("cuda"), 256, min(8, max(1, cores - 1)) if has_pictures else 1
    # The gradients of unlikely components underflow, and Intel's CPUs crawl on such numbers.
    torch.set_flush_denormal(True)
    if not has_pictures:
        # The layers are too small to share out, and threads that wait for a busy core crawl.
        torch.set_num_threads(1)
        return torch.device("cpu"), 256, 0
    if platform.libc_ver()[0] == "glibc":
        # It hands each large tensor back to the system, and faulting it in again costs a tenth.
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 256 << 20)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)
    threads = max(1, cores // 4)
    torch.set_num_threads(max(1, cores - threads))
    return torch.device("cpu"), 64, threads
