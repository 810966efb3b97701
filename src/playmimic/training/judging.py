"""How near a network comes to the players on held-out steps, control by control."""

from typing import Literal

import numpy as np

from playmimic.agents.bots.manifest import FEWEST_JUDGED, ControlErrors, ControlQuality, Style
from playmimic.agents.bots.network import PolicyOutput
from playmimic.agents.bots.sampling import Noise, noise_shapes, sample_action
from playmimic.agents.bots.smoothing import TRAVEL_TOLERANCE
from playmimic.core.arrays import Bools, Floats, Ints
from playmimic.core.controls import Controls
from playmimic.training.batches import Batches
from playmimic.training.evolute.network import Evolute
from playmimic.training.rows import spread_rows
from playmimic.training.validation import weigh_rows

_CLEAR_MOVE = 0.1  # of the range that the players used
_FEWEST_CHANGES = 30
_ROWS_FOR_HANDS = 128


def judge_controls(
    network: Evolute, batches: Batches, rows: Ints, style: Style
) -> tuple[ControlQuality, ...]:
    if len(rows) < FEWEST_JUDGED:
        return ()
    examples, coding = batches.examples, batches.examples.coding
    controls = Controls(coding.spec)
    actions = np.concatenate([examples.axes, examples.switches], axis=1, dtype=np.float64)
    taught = examples.next_decision[rows] if style.lead else rows
    truth, last = actions[taught], actions[examples.recorded.shifted(-coding.stride)[taught]]
    played = _play(network, batches, rows, style)
    each: list[tuple[str, Literal["axis", "switch"], float, float]] = [
        (label, "axis", axis.rest, _CLEAR_MOVE * (axis.high - axis.low))
        for label, axis in zip(controls.axis_labels, coding.axes.each, strict=True)
    ]
    each += [
        (label, "switch", switch.rest, 0)
        for label, switch in zip(controls.switch_labels, coding.switches, strict=True)
    ]
    return tuple(
        _judge(*control, truth[:, place], last[:, place], played[:, place])
        for place, control in enumerate(each)
    )


def shakiness(network: Evolute, batches: Batches, style: Style) -> tuple[float, ...]:
    """How many times as far as the players' each axis would travel without steadying."""
    examples, coding = batches.examples, batches.examples.coding
    is_seen = examples.weights > 0
    rows = spread_rows(np.flatnonzero(is_seen & is_seen[examples.next_decision]), _ROWS_FOR_HANDS)
    if not (len(rows) and coding.axes.each):
        return ()
    now = _play(network, batches, rows, style, seed=1)
    then = _play(network, batches, examples.next_decision[rows], style, seed=2)
    travels = np.abs(then - now).mean(axis=0) / coding.stride
    return tuple(
        float(travel / (TRAVEL_TOLERANCE * axis.travel)) if axis.travel else 1.0
        for axis, travel in zip(coding.axes.each, travels, strict=False)
    )


def _play(network: Evolute, batches: Batches, rows: Ints, style: Style, seed: int = 0) -> Floats:
    """What the bot does on seeing each row: its axes, then its switches."""
    examples, rng = batches.examples, np.random.default_rng(seed)
    shapes = noise_shapes(examples.coding, network.noise_shape)
    weighed = (
        PolicyOutput(*one)
        for _, many in weigh_rows(network, batches, rows, style)
        for one in zip(*(part.cpu().numpy() for part in many), strict=True)
    )
    played = []
    for one, levels in zip(weighed, examples.levels[rows], strict=True):
        switches: list[Floats] = [rng.random(shape) for shape in shapes.switches]
        luck: Noise[Floats] = Noise(np.empty(0), rng.random(shapes.axes), switches)
        played.append(np.concatenate(sample_action(one, levels, examples.coding, style, luck, 1.0)))
    return np.array(played)


def _judge(
    label: str,
    kind: Literal["axis", "switch"],
    rest: float,
    clearly: float,
    truth: Floats,
    last: Floats,
    played: Floats,
) -> ControlQuality:
    shuffled = np.random.default_rng(0).permutation(played)
    idle = np.full_like(truth, rest)
    guesses = {"bot": played, "do_nothing": idle, "repeat_last": last, "chance": shuffled}

    def misses(where: Bools) -> ControlErrors:
        gaps = {name: np.abs(truth - guess)[where] for name, guess in guesses.items()}
        return ControlErrors(
            **{name: (gap if kind == "axis" else gap > 0).mean() for name, gap in gaps.items()}
        )

    changed = np.abs(truth - last) > clearly
    return ControlQuality(
        label=label,
        kind=kind,
        always=misses(np.ones(len(truth), bool)),
        at_changes=misses(changed) if changed.sum() >= _FEWEST_CHANGES else None,
        in_use_by_players=float((np.abs(truth - rest) > clearly).mean()),
        in_use_by_bot=float((np.abs(played - rest) > clearly).mean()),
    )
