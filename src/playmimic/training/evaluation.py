"""Measuring a network against the players, on recorded steps."""

import timeit
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np
import torch
from scipy.optimize import brentq
from scipy.special import expit
from torch import Tensor
from torch.nn import functional

from playmimic.agents.bots.manifest import MIN_JUDGED, ControlErrors, ControlQuality, PlayStyle
from playmimic.agents.bots.network import PolicyOutput
from playmimic.agents.bots.sampling import Noise, noise_shapes, sample_action
from playmimic.agents.bots.smoothing import TRAVEL_TOLERANCE
from playmimic.core.arrays import Bools, Floats, Ints
from playmimic.training.dataset import subsample
from playmimic.training.examples import Flags
from playmimic.training.loader import Loader, Minibatch
from playmimic.training.networks.distributions import draw_index
from playmimic.training.networks.policy import PolicyNetwork

_BATCH_SIZE = 64
_MIN_ROWS, _MAX_ROWS = 16, 1024
_QUANTILES = 16
_CLEAR_MOVE = 0.1  # of the range that the players used
_MIN_CHANGES = 30
_ROWS_FOR_SHAKINESS, _ROWS_FOR_PIVOTS = 128, 512
_MAX_USE_TO_SHARPEN = 0.4  # of the steps
_MAX_LOG_ODDS = 30.0
_MIN_ERROR_OF_ROUTE = 0.05  # in a match. One free choice, that one player in ten makes, gives 0.18.


@dataclass(frozen=True)
class Evaluator:
    network: PolicyNetwork
    loader: Loader
    style: PlayStyle

    def held_out(self, most: int) -> Ints:
        return subsample(np.flatnonzero(self.loader.examples.held_out & self.loader.usable), most)

    def seconds_a_row(self) -> float:
        """With a search or a large backbone, a row takes hundreds of times as long."""
        if not len(rows := self.held_out(_MIN_ROWS)):
            return 0
        # Twice, since the first warms up.
        return min(timeit.repeat(lambda: self.error(rows), number=1, repeat=2)) / len(rows)

    def affordable_rows(self, seconds: float) -> int:
        return int(np.clip(seconds / (self.seconds_a_row() + 1e-9), _MIN_ROWS, _MAX_ROWS))

    def error(self, rows: Ints) -> float:
        """The Brier score of the switches plus the ranked probability score of the axes.

        Both are least for the true distribution, as the loss is. Unlike the loss, they are not
        ruled by the few steps where the network was sure and wrong, which cost little in play.
        """
        total = 0.0
        for batch, output in self._predict(rows):
            if batch.switches.numel():
                taken = functional.one_hot(batch.switches, output.logits.shape[2])
                total += float((output.logits.softmax(-1) - taken).square().sum())
            if batch.axes.offsets.numel():
                chances = (output.log_p - output.log_q).softmax(-1)
                quantiles = (torch.arange(_QUANTILES, device=chances.device) + 0.5) / _QUANTILES
                drawn = draw_index(chances[:, None], quantiles.expand(len(chances), -1))
                offsets = output.offsets.take_along_dim(drawn[..., None], dim=1)
                miss = (offsets - batch.axes.offsets).abs().mean(dim=1)
                spread = (offsets - offsets.roll(_QUANTILES // 2, dims=1)).abs().mean(dim=1)
                total += float((miss - spread / 2).sum())
        return total / len(rows)

    def control_quality(self, rows: Ints) -> Iterator[ControlQuality]:
        """The bot's error on each control, beside three baselines'."""
        if len(rows) < MIN_JUDGED:
            return
        examples, coding = self.loader.examples, self.loader.examples.coding
        actions = np.hstack([examples.axes, examples.switches])
        targets = examples.next_decision[rows] if self.style.lead else rows
        truth, played = actions[targets], self._actions(rows)
        guesses = {
            "bot": played,
            "do_nothing": coding.rests,
            "repeat_last": actions[examples.dataset.shifted(-coding.stride)[targets]],
            "chance": np.random.default_rng(0).permutation(played),
        }
        # A switch is either right or wrong, however far apart its options are numbered.
        worst = [np.inf] * len(coding.axes.each) + [1] * len(coding.switches)
        gaps = {name: np.abs(truth - guess).clip(max=worst) for name, guess in guesses.items()}
        labels = examples.dataset.controls.axis_labels + examples.dataset.controls.switch_labels

        def errors(index: int, where: Bools | slice) -> ControlErrors:
            return ControlErrors(**{name: gap[where, index].mean() for name, gap in gaps.items()})

        for index, (label, axis) in enumerate(zip_longest(labels, coding.axes.each)):
            clearly = _CLEAR_MOVE * (axis.high - axis.low) if axis else 0
            changed = gaps["repeat_last"][:, index] > clearly
            yield ControlQuality(
                label=label,
                kind="axis" if axis else "switch",
                always=errors(index, slice(None)),
                at_changes=errors(index, changed) if changed.sum() >= _MIN_CHANGES else None,
                in_use_by_players=np.mean(gaps["do_nothing"][:, index] > clearly),
                in_use_by_bot=np.mean(abs(played[:, index] - coding.rests[index]) > clearly),
            )

    def calibrated_style(self) -> PlayStyle:
        """With the parts that can only be measured on a trained network."""
        pivots = self._press_pivots() if self.style.press_temperature != 1 else ()
        takes_route = self.style.takes_route and self._needs_route()
        style = self.style.model_copy(update={"press_pivots": pivots, "takes_route": takes_route})
        shakiness = Evaluator(self.network, self.loader, style)._shakiness()
        return style.model_copy(update={"shakiness": shakiness})

    def _needs_route(self) -> bool:
        """Not if the network sees why the players parted ways: it would obey a route instead."""
        examples = self.loader.examples
        at_forks = examples.at_route & self.loader.usable
        rows = subsample(np.flatnonzero(at_forks), _MAX_ROWS)
        without = replace(self, style=self.style.model_copy(update={"takes_route": False}))
        decisions = at_forks.sum() / examples.coding.stride / len(examples.dataset.matches)
        saved = decisions * (without.error(rows) - self.error(rows))
        return bool(saved > _MIN_ERROR_OF_ROUTE)

    def _press_pivots(self) -> tuple[float | None, ...]:
        """For each button, the log odds about which sharpening leaves its rate of use the same.

        About even odds, it would silence a rare button. About these, it moves presses from the
        moments where the network has doubts to those where it has the least.
        """
        examples, coding = self.loader.examples, self.loader.examples.coding
        is_pressed = examples.switches > 0
        use = is_pressed.mean(axis=0)
        sharpen = examples.dataset.controls.is_button & (use > 0) & (use < _MAX_USE_TO_SHARPEN)
        # A button that moves the player must not wait for a surer moment.
        moving = [push[0] for push in coding.recoveries.pushes] if coding.recoveries else []
        sharpen &= ~np.isin(np.arange(len(use)) + len(coding.axes.each), moving)
        if not sharpen.any():
            return ()
        # Importance sampling: most of a rare button's chance lies in a few rows.
        importance = 1 + (is_pressed[:, sharpen] / use[sharpen]).mean(axis=1)
        p = importance * (examples.weights > 0) * self.loader.usable
        rows = np.sort(np.random.default_rng(0).choice(len(p), _ROWS_FOR_PIVOTS, p=p / p.sum()))
        logits = torch.cat([output.logits for _, output in self._predict(rows)]).cpu()
        odds = (logits[..., 1] - logits[..., 0]).clamp(-_MAX_LOG_ODDS, _MAX_LOG_ODDS)

        def excess(pivot: float, column: Floats) -> float:
            sharpened = pivot + (column - pivot) / self.style.press_temperature
            return float(1 / importance[rows] @ (expit(sharpened) - expit(column)))

        return tuple(
            brentq(excess, column.min() - 1, column.max() + 1, (column,)) if is_wanted else None
            for column, is_wanted in zip(odds.double().numpy().T, sharpen, strict=True)
        )

    def _shakiness(self) -> tuple[float, ...]:
        """How many times as far as the players' each axis would travel without smoothing."""
        examples, coding = self.loader.examples, self.loader.examples.coding
        is_seen = (examples.weights > 0) & self.loader.usable
        pairs = np.flatnonzero(is_seen & is_seen[examples.next_decision])
        if not (self.style.steady_hands and len(pairs) and coding.axes.each):
            return ()
        rows = subsample(pairs, _ROWS_FOR_SHAKINESS)
        now, then = self._actions(rows, seed=1), self._actions(examples.next_decision[rows], seed=2)
        travels = np.abs(then - now).mean(axis=0) / coding.stride
        return tuple(
            float(travel / (TRAVEL_TOLERANCE * axis.travel)) if axis.travel else 1.0
            for axis, travel in zip(coding.axes.each, travels, strict=False)
        )

    def _actions(self, rows: Ints, seed: int = 0) -> Floats:
        """What the bot does on seeing each row: its axes, then its switches."""
        examples, rng = self.loader.examples, np.random.default_rng(seed)
        shapes = noise_shapes(examples.coding, self.network.noise_shape)
        outputs = (
            PolicyOutput(*one)
            for _, many in self._predict(rows)
            for one in zip(*(part.cpu().numpy() for part in many), strict=True)
        )
        actions = []
        for output, levels in zip(outputs, examples.levels[rows], strict=True):
            switches: list[Floats] = [rng.random(shape) for shape in shapes.switches]
            noise: Noise[Floats] = Noise(np.empty(0), rng.random(shapes.axes), switches)
            action = sample_action(output, levels, examples.coding, self.style, noise, 1.0)
            actions.append(np.concatenate(action))
        return np.array(actions)

    @torch.no_grad()
    def _predict(self, rows: Ints) -> Iterator[tuple[Minibatch, PolicyOutput[Tensor]]]:
        # Its own generator, so that when and whether it runs does not change the training.
        generator = torch.Generator().manual_seed(0)
        flags = self.style.history, self.style.lead, self.style.takes_route
        for some in np.split(rows, range(_BATCH_SIZE, len(rows), _BATCH_SIZE)):
            batch = self.loader.batch(some, Flags(*(np.full(len(some), on) for on in flags)))
            noise = torch.rand(len(some), *self.network.noise_shape, generator=generator)
            noise = noise.to(self.loader.device)
            yield batch, self.network.predict(batch.numbers, noise, batch.frames)
