"""Sharpening a button without changing how much it is used."""

import numpy as np
import torch
from scipy import optimize
from scipy.special import expit

from playmimic.agents.bots.manifest import Style
from playmimic.core.arrays import Floats
from playmimic.core.controls import Controls
from playmimic.training.batches import Batches
from playmimic.training.evolute.network import Evolute
from playmimic.training.validation import weigh_rows

_ROWS = 512
_MOST_USE = 0.4  # of the steps
_FURTHEST = 30.0  # log odds


def press_pivots(network: Evolute, batches: Batches, style: Style) -> tuple[float | None, ...]:
    """For each button, the log odds above which sharpening makes a press likelier.

    About even odds, it would silence a rare button. About these, it moves presses from the
    moments where the network has doubts to those where it has the least.
    """
    examples = batches.examples
    is_pressed = examples.switches > 0
    shares = is_pressed.mean(axis=0)
    is_sharpened = Controls(examples.coding.spec).is_button & (shares > 0) & (shares < _MOST_USE)
    # A button that moves the player must not wait for a surer moment.
    recoveries, axes = examples.coding.recoveries, len(examples.coding.axes.each)
    for control, _, _ in recoveries.pushes if recoveries else ():
        is_sharpened &= np.arange(len(shares)) != control - axes
    if not is_sharpened.any():
        return ()
    # Most of a rare button's chance lies in the few rows like those in which it was pressed.
    often = 1 + (is_pressed[:, is_sharpened] / shares[is_sharpened]).mean(axis=1)
    chances = often * (examples.weights > 0)
    rows = np.sort(np.random.default_rng(0).choice(len(often), _ROWS, p=chances / chances.sum()))
    logits = torch.cat([weighed.logits for _, weighed in weigh_rows(network, batches, rows, style)])
    odds = (logits[..., 1] - logits[..., 0]).clamp(-_FURTHEST, _FURTHEST).cpu().double().numpy()
    return tuple(
        _pivot(column, 1 / often[rows], style.press_temperature) if is_wanted else None
        for column, is_wanted in zip(odds.T, is_sharpened, strict=True)
    )


def _pivot(odds: Floats, weights: Floats, temperature: float) -> float:
    def excess(pivot: float) -> float:
        return float(weights @ (expit(pivot + (odds - pivot) / temperature) - expit(odds)))

    return float(optimize.brentq(excess, odds.min() - 1, odds.max() + 1))
