"""One training, from recordings to networks that can be played."""

import time
import timeit
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from playmimic.agents.bots.manifest import Quality, Style, seen_channels
from playmimic.core.arrays import Array, Ints
from playmimic.core.progress import progress, remark
from playmimic.core.words import count, duration
from playmimic.training.batches import Batch, Batches, FrameSource
from playmimic.training.evolute.eyes import Eyes, view_place
from playmimic.training.evolute.network import Evolute
from playmimic.training.examples import Examples, made_watchful, make_examples, sharpened
from playmimic.training.export import to_onnx
from playmimic.training.fit_presses import press_pivots
from playmimic.training.frames import FrameReader
from playmimic.training.frozen import FeatureFile, name_of_features
from playmimic.training.hardware import choose_hardware
from playmimic.training.judging import judge_controls, shakiness
from playmimic.training.optimizers import make_optimizers
from playmimic.training.panning import Pan, find_pan
from playmimic.training.recorded import Recorded
from playmimic.training.rows import spread_rows
from playmimic.training.schedule import Schedule, planned_updates, weight_decay
from playmimic.training.settings import SMALL_CNN, Settings
from playmimic.training.styles import default_style, training_mix
from playmimic.training.trainer import Trainer
from playmimic.training.validation import held_out_error
from playmimic.training.workspace import Workspace, fingerprint_of

LAST, BEST = "last", "best on the held-out steps"
_CHECKS = 12
_CHECKS_SHARE = 0.05  # of the time
_SECONDS_TO_JUDGE = 1.0
_ROWS_TO_TIME, _FEWEST_ROWS_TO_JUDGE, _MOST_ROWS = 16, 256, 1024
_SECONDS_BETWEEN_SAVES = 10


class Training:
    """Call `run`, then `export` and `judge` any of the `checkpoints`."""

    def __init__(self, recorded: Recorded, settings: Settings, workspace: Workspace) -> None:
        has_pictures = bool(seen_channels(recorded.spec, settings.without, frames=True))
        self._hardware = hardware = choose_hardware(has_pictures=has_pictures)
        if settings.fine_tune is None:
            settings = settings.model_copy(update={"fine_tune": hardware.is_gpu})
        self.settings, self._workspace = settings, workspace
        reader = FrameReader(recorded, hardware.readers + 1)
        examples, pan = _with_pan(make_examples(recorded, settings), reader, settings)
        self.examples, self.style = examples, default_style(examples, settings)
        self._readers: list[FrameSource] = [
            partial(reader.read, channel, examples.coding.shrink_by[channel.name])
            for channel in examples.coding.frame_channels
        ]
        some_rows = spread_rows(np.arange(len(examples.weights)), 64)
        self._samples = [read(some_rows) for read in self._readers]
        torch.manual_seed(settings.seed)
        eyes = Eyes(examples.coding.frame_channels, self._samples, pan, settings)
        network = Evolute(examples, eyes, settings).to(hardware.device)
        optimizers = make_optimizers(
            network,
            weight_decay(examples, settings, hardware.batch),
            muon=settings.muon and has_pictures,
        )
        fingerprint = fingerprint_of(recorded, settings)
        self.trainer = Trainer(network, optimizers, settings.learning_rate, fingerprint)
        if workspace.can_resume(fingerprint):
            self.trainer.restore(workspace.checkpoint)
            remark(f"Carrying on after {duration(self.trainer.standing.seconds)} of training.")

    @property
    def seconds(self) -> float:
        return self.trainer.standing.seconds

    @property
    def updates(self) -> int:
        return self.trainer.standing.updates

    @property
    def checkpoints(self) -> list[str]:
        """The one to use by default comes first."""
        errors = self.trainer.standing.errors
        # A network that fits its recordings closely plays better than its held-out error says.
        return [LAST, BEST] if errors and min(errors) < errors[-1] else [LAST]

    def run(self, deadline: float) -> None:
        """Train until the plan is done, or only `seconds_to_judge` are left before `deadline`."""
        trainer, hardware = self.trainer, self._hardware
        began = time.monotonic() - trainer.standing.seconds
        self.prepare(deadline)
        self.seconds_to_judge = _FEWEST_ROWS_TO_JUDGE * self._seconds_a_row()
        deadline -= self.seconds_to_judge
        done = trainer.standing.updates
        schedule = Schedule(
            planned_updates(self.examples, self.settings, hardware.batch), done, deadline
        )
        batches = self.stream()
        saved = time.monotonic()
        with progress(f"Training on the {hardware.name}") as advance, closing(batches):
            while trainer.standing.share < 1:
                trainer.update(next(batches), schedule.updates_left(trainer.standing.updates))
                trainer.note(seconds=time.monotonic() - began)
                standing = trainer.standing
                if standing.share * _CHECKS >= standing.checks + 1:
                    self._check(is_late=time.monotonic() > deadline + _SECONDS_TO_JUDGE)
                if standing.share == 1 or time.monotonic() - saved > _SECONDS_BETWEEN_SAVES:
                    trainer.save(self._workspace.checkpoint)
                    saved = time.monotonic()
                advance(standing.share, count(standing.updates, "update"))
        if self.style.press_temperature != 1:
            pivots = press_pivots(trainer.average, self._batches, self.style)
            self.style = self.style.model_copy(update={"press_pivots": pivots})
        if self.style.steady_hands:
            shaky = shakiness(trainer.average, self._batches, self.style)
            self.style = self.style.model_copy(update={"shakiness": shaky})

    def stream(self) -> Generator[Batch]:
        """The batches of the updates to come, once `prepare` has been called."""
        return self._batches.stream(
            first=self.updates,
            size=self._hardware.batch,
            mix=training_mix(self.style, self.settings),
            seed=self.settings.seed,
            threads=self._hardware.readers,
        )

    def export(self, checkpoint: str) -> bytes:
        return to_onnx(self.trainer.recall(checkpoint), self._samples)

    def judge(self, checkpoint: str, style: Style) -> Quality:
        seconds = _SECONDS_TO_JUDGE + self.seconds * _CHECKS_SHARE / _CHECKS
        rows = spread_rows(self._held_out, self._affordable_rows(seconds, _FEWEST_ROWS_TO_JUDGE))
        return Quality(
            updates=self.updates,
            held_out_matches=self.examples.held_out_matches,
            held_out_steps=int(self.examples.held_out.sum()),
            judged_steps=len(rows),
            controls=judge_controls(self.trainer.recall(checkpoint), self._batches, rows, style),
        )

    def prepare(self, deadline: float) -> Batches:
        """Pass the pictures through a frozen backbone, in half of the time at most."""
        examples, sources = self.examples, list(self._readers)
        usable = np.ones(len(examples.weights), bool)
        # The pictures between two decisions are near copies, and not worth a backbone's time.
        at_decisions = examples.recorded.step_of % examples.coding.stride == 0
        places = [int(place) for place in self.trainer.network.frozen]
        for place in places:
            name = name_of_features(examples, self.settings.encoder, self._samples[place])
            features = FeatureFile(
                self._workspace.cache / name, at_decisions, partial(self._digest, place)
            )
            if not (self.trainer.standing.updates and features.filled):
                now = time.monotonic()
                features.fill(now + (deadline - now) / (2 * len(places)))
            usable &= features.place_of < features.filled
            sources[place] = features
        examples = replace(examples, weights=examples.weights * usable)
        self._batches = Batches(examples, sources, self._hardware.device)
        self._held_out = np.flatnonzero(examples.held_out & usable)
        return self._batches

    def _affordable_rows(self, seconds: float, fewest: int = _ROWS_TO_TIME) -> int:
        return int(np.clip(seconds / (self._seconds_a_row() + 1e-9), fewest, _MOST_ROWS))

    def _seconds_a_row(self) -> float:
        """With a search or a large backbone, a held-out row takes hundreds of times as long."""
        probe = self._held_out[:_ROWS_TO_TIME]
        if not len(probe):
            return 0
        once = partial(held_out_error, self.trainer.average, self._batches, probe, self.style)
        return min(timeit.repeat(once, number=1, repeat=2)) / len(probe)  # The first warms up.

    @torch.no_grad()
    def _digest(self, place: int, rows: Ints) -> Array:
        frames = torch.from_numpy(self._readers[place](rows)).to(self._hardware.device)
        return self.trainer.network.digest(place, frames).cpu().numpy()

    def _check(self, *, is_late: bool) -> None:
        trainer = self.trainer
        trainer.keep(LAST)
        trainer.note(checks=int(trainer.standing.share * _CHECKS))
        if is_late or not len(self._held_out):
            return
        if not trainer.standing.checked_rows:
            trainer.note(checked_rows=self._affordable_rows(_CHECKS_SHARE * self.seconds))
        rows = spread_rows(self._held_out, trainer.standing.checked_rows)
        error = held_out_error(trainer.average, self._batches, rows, self.style)
        if error < min(trainer.standing.errors, default=np.inf):
            trainer.keep(BEST)
        trainer.note(errors=(*trainer.standing.errors, error))


def _with_pan(
    examples: Examples, reader: FrameReader, settings: Settings
) -> tuple[Examples, Pan | None]:
    channels = examples.coding.frame_channels
    place = view_place(channels)
    if place is None or not (settings.pointer and settings.encoder == SMALL_CNN):
        return examples, None
    view = channels[place]
    sharp = sharpened(examples, view)
    pan = find_pan(examples, partial(reader.read, view, sharp.coding.shrink_by[view.name]))
    return made_watchful(sharp, lead=bool(settings.lead)) if pan else examples, pan
