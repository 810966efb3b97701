"""Drawing an action from a network's output."""

import math
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from playmimic.agents.bots.manifest import Coding, PlayStyle
from playmimic.agents.bots.network import PolicyOutput
from playmimic.core.arrays import Array, Floats, Ints
from playmimic.core.controls import Controls

_T = TypeVar("_T")


class Noise(NamedTuple, Generic[_T]):
    """The uniform random numbers that one decision takes."""

    candidates: _T  # The network draws them with it.
    axes: _T
    switches: list[_T]  # for each group of mutually exclusive switches


def noise_shapes(coding: Coding, network_noise: tuple[int, ...]) -> Noise[tuple[int, ...]]:
    options = int(Controls(coding.spec).option_counts.max(initial=1))
    switches: list[tuple[int, ...]] = [(2, len(group) * options + 1) for group in coding.rivals]
    return Noise(network_noise, (2, network_noise[-2]), switches)


def sample_action(
    output: PolicyOutput[Array],
    levels: Floats,
    coding: Coding,
    style: PlayStyle,
    noise: Noise[Floats],
    temperature_cap: float | None = None,
) -> tuple[list[float], list[int]]:
    """One row of axes and one of switches.

    `temperature_cap` is for the axes of a bot that is under way. One that is waiting sets off by
    the temperature of whether to act at all, and is sharpened no further.
    """
    if not coding.axes.each:
        return [], _sample_switches(output.logits, coding, style, noise.switches)
    temperatures, logits = (style.rest_temperature, style.axis_temperature), output.logits
    if temperature_cap is not None:
        logits = _sharpen_presses(logits, style)
        lowest = min(*temperatures, temperature_cap)
        temperatures = lowest, lowest
    groups = _group_by_notches(output.notches)
    chosen = _resample(output.log_p, output.log_q, groups, temperatures, noise.axes)
    axes = coding.axes.decode(output.offsets[chosen], output.notches[chosen], levels).tolist()
    return axes, _sample_switches(logits + output.shifts[chosen], coding, style, noise.switches)


def _resample(
    log_p: Floats, log_q: Floats, groups: Array, temperatures: tuple[float, float], noise: Floats
) -> int:
    """Importance resampling: draw by the model's density p, of candidates that came from q.

    It takes two steps, a group and then a member, each with its own temperature. Resting and
    acting are different groups: a player who moves off once in 60 steps must not be sharpened
    into one who moves off once in 3,600.

    `noise` has two rows. The same noise and a like p give a like candidate.
    """
    between, within = temperatures
    if between == within == 0:
        return int(log_p.argmax())
    first, second = -np.log(-np.log(np.maximum(noise[:, : len(log_p)], 1e-12)))
    weights = log_p - log_q
    weights = weights - weights.max()
    log_masses = np.log(np.bincount(groups, np.exp(weights, dtype=np.float64))[groups] + 1e-300)
    # Gumbel-max draws, multiplied through by the temperature so that 0 is allowed. The best of a
    # group's members, less its mass, is itself a Gumbel number: the group's own.
    scores = log_masses + between * (np.maximum(weights, -1e30) - log_masses + first)
    is_member = groups == groups[scores.argmax()]
    return int(np.where(is_member, log_p + within * (second - log_q), -np.inf).argmax())


def _sharpen_presses(logits: Floats, style: PlayStyle) -> Floats:
    logits = logits.copy()
    for switch, pivot in enumerate(style.press_pivots):
        if pivot is not None:
            up, down = logits[switch, :2].tolist()
            logits[switch, 1] = up + pivot + (down - up - pivot) / style.press_temperature
    return logits


def _sample_switches(
    logits: Floats, coding: Coding, style: PlayStyle, noises: list[Floats]
) -> list[int]:
    """One draw for each exclusive group, or a bot would walk off while it picks up.

    As for the axes, whether to act is drawn first. On so few values, plain Python beats NumPy.
    """
    taken, rows = [switch.rest for switch in coding.switches], logits.tolist()
    between, within = style.rest_temperature, style.choice_temperature
    for group, noise in zip(coding.rivals, noises, strict=True):
        chances, resting = [], 1.0
        for switch in group:
            own = _softmax(rows[switch])
            resting -= 1 - own[taken[switch]]
            own[taken[switch]] = 0
            chances += own
        log_p = {way: math.log(chance) for way, chance in enumerate(chances) if chance}
        if not log_p:
            continue
        first, second = noise.tolist()
        log_mass = math.log(sum(chances))
        best = max(each + _gumbel(first[way]) for way, each in log_p.items())
        acts = log_mass + between * (best - log_mass) if between or within else max(log_p.values())
        if resting <= 0 or acts >= math.log(resting) + between * _gumbel(first[-1]):
            _, way = max(
                (each + within * _gumbel(second[way]), -way) for way, each in log_p.items()
            )
            member, option = divmod(-way, len(chances) // len(group))
            taken[group[member]] = option
    return taken


def _softmax(logits: list[float]) -> list[float]:
    top = max(logits)
    total = sum(weights := [math.exp(logit - top) for logit in logits])
    return [weight / total for weight in weights]


def _gumbel(uniform: float) -> float:
    return -math.log(-math.log(max(uniform, 1e-12)))


def _group_by_notches(notches: Ints) -> Ints:
    """A number for each candidate, shared by those with every axis in the same notch."""
    slots, axes = int(notches.max()) + 1, notches.shape[1]
    if slots**axes <= len(notches):
        return np.asarray(notches @ slots ** np.arange(axes))
    rows = np.ascontiguousarray(notches, np.uint8).view(f"V{axes}").ravel()
    return np.unique(rows, return_inverse=True)[1]
