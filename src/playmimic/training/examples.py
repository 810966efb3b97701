"""The network's inputs and targets at each step, their sampling weights, and the held-out split."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import Generic, NamedTuple, Self, TypeVar

import numpy as np

from playmimic.agents.bots.encoding import Features
from playmimic.agents.bots.manifest import Coding, Switch
from playmimic.agents.bots.network import as_input
from playmimic.core.arrays import Array, Bools, Floats, Ints
from playmimic.core.pictures import shrink_factor
from playmimic.recordings.match import Match
from playmimic.training import fit_controls
from playmimic.training.cues import recalled_facts
from playmimic.training.dataset import Dataset, subsample, trained_on
from playmimic.training.fit_features import (
    fit_features,
    levels_and_changes,
    position_columns,
    shows_motion,
)
from playmimic.training.fit_memory import MemorySearch
from playmimic.training.pointing import only_clicks
from playmimic.training.settings import Settings

HIGH_RESOLUTION, LOW_RESOLUTION = 192, 96  # pixels along the longer side of a picture, at least
_HELD_OUT_SHARE = 0.08
_MIN_MATCHES_TO_HOLD_OUT = 5
_OPENING_DECISIONS = 3
_SHARE_OF_FORKS, _MAX_FORK_WEIGHT = 0.2, 10
_SHARE_OF_CORRECTIONS, _MAX_CORRECTION_WEIGHT = 1 / 3, 5
_T = TypeVar("_T")


class Flags(NamedTuple, Generic[_T]):
    """The ways to play that one network learns both with and without."""

    history: _T
    lead: _T
    route: _T


class Pan(NamedTuple):
    """An axis turns a view toward `centre + scale * offset`, in widths from its middle."""

    view: int  # among the frame channels
    axis: int
    centre: float
    scale: float


class Examples:
    """A row for each of the dataset's: the decision that would start at that step."""

    pan: Pan | None = None

    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        switches = fit_controls.fit_switches(dataset)
        stride = fit_controls.fit_stride(dataset, switches, settings)
        features = fit_features(dataset, stride)
        self._tabulate(dataset, features, switches, stride)
        columns = position_columns(self.levels, dataset.positions) if settings.use_position else ()
        self.position_columns = columns
        shrink_by = {}
        for channel in dataset.frame_channels:
            side = HIGH_RESOLUTION if settings.is_pretrained(channel) else LOW_RESOLUTION
            shrink_by[channel.name] = shrink_factor(channel, side)
        coding = Coding(
            spec=dataset.spec,
            without=tuple(dict.fromkeys(settings.without + trained_on(dataset.matches).unread)),
            stride=stride,
            features=features,
            shrink_by=shrink_by,
            axes=fit_controls.fit_axes(dataset, self.axes, self.levels, anchors=settings.anchors),
            switches=switches,
            rivals=fit_controls.group_switches(self.switches, switches),
        )
        # History shows how things move. Where the bot sees that anyway, or has pictures to learn
        # from, history only tempts it to keep doing whatever it did last.
        self.history = settings.history
        if self.history is None:
            self.history = not (dataset.frame_channels or shows_motion(self.levels, self.changes))
        changes = self.changes if self.history else None
        search = MemorySearch(dataset, coding, self.levels, changes, columns, settings)
        fitted = {
            "usual_wait": fit_controls.usual_wait(dataset, coding),
            "recoveries": fit_controls.fit_recoveries(dataset, coding, self.levels, columns),
            "memory": search.run(),
        }
        if (click := dataset.controls.click) is not None:
            places, is_down = dataset.axes[:, dataset.controls.pointer], dataset.switches[:, click]
            fitted["only_clicks"] = only_clicks(places, is_down > 0)
        self.coding = coding.model_copy(update=fitted)
        self.facts = recalled_facts(dataset, self.coding, self.levels)
        self.route = np.where(search.visits, 1.0, -1.0)[dataset.match_of]
        self.at_route = search.at_route

        self.held_out, self.held_out_matches = _hold_out(dataset, settings.seed)
        # How often each row is drawn, and how much each switch counts in the loss.
        self.weights: Floats = np.where(self.held_out, 0.0, correction_weights(dataset))
        self.switch_weights: Floats = np.ones(len(switches))
        if settings.shorten_openings:
            self.weights *= _opening_weights(dataset, _OPENING_DECISIONS * stride)
        if (at_fork := search.at_fact | search.at_route).any():
            # A match is won or lost in these few steps.
            self.weights[at_fork] *= np.clip(_SHARE_OF_FORKS / at_fork.mean(), 1, _MAX_FORK_WEIGHT)

    def _tabulate(
        self, dataset: Dataset, features: Features, switches: tuple[Switch, ...], stride: int
    ) -> None:
        self.dataset, self.next_decision = dataset, dataset.shifted(stride)
        self.levels, self.changes = levels_and_changes(dataset, features, stride)
        self.axes = dataset.axes[dataset.shifted((stride - 1) // 2)]
        self.switches = fit_controls.switch_targets(dataset, switches, stride)

    def of_own_play(self, matches: Sequence[Match], *, takes_route: bool) -> Self:
        """The bot's own matches, as it saw them."""
        own, coding = copy(self), self.coding
        dataset = Dataset(matches, coding.without, like=self.dataset)
        own._tabulate(dataset, coding.features, coding.switches, coding.stride)
        own.facts = recalled_facts(dataset, coding, own.levels)
        own.route = np.zeros((len(own.levels), coding.memory.places))
        if takes_route:
            routes = [coding.memory.route_for(match.seed) for match in dataset.matches]
            own.route = np.array(routes)[dataset.match_of]
        own.weights = np.ones(len(own.levels))
        return own

    @cached_property
    def pointed_at(self) -> int | None:
        """The frame channel that the pointer's place is in, unless numbers tell that place."""
        axes = [self.coding.axes.each[column] for column in self.dataset.controls.pointer]
        roles = [channel.role for channel in self.coding.frame_channels]
        is_seen = axes and "rgb" in roles and not any(axis.anchor for axis in axes)
        return roles.index("rgb") if is_seen else None

    def frames(self, index: int, rows: Ints) -> Array:
        """Of the frame channel with that index."""
        channel = self.coding.frame_channels[index]
        return as_input(
            self.dataset.read_frames(channel, self.coding.shrink_by[channel.name], rows)
        )

    @cached_property
    def sample_frames(self) -> list[Array]:
        """A few of each channel, to size and scale the encoders."""
        rows = subsample(np.arange(len(self.weights)), 64)
        return [self.frames(index, rows) for index in range(len(self.coding.frame_channels))]


def _hold_out(dataset: Dataset, seed: int) -> tuple[Bools, int]:
    """Whole matches: a step's neighbours are near copies of it, and would give it away."""
    if (matches := len(dataset.matches)) < _MIN_MATCHES_TO_HOLD_OUT:
        lengths = dataset.step_of + dataset.steps_left + 1
        held_out, number = dataset.steps_left < np.floor(_HELD_OUT_SHARE * lengths), 0
    else:
        number = max(1, round(_HELD_OUT_SHARE * matches))
        chosen = np.random.default_rng(seed).choice(matches, number, replace=False)
        held_out = np.isin(dataset.match_of, chosen)
    if (held_out | dataset.by_bot).all():  # Nothing would be left to learn from.
        return np.zeros_like(held_out), 0
    return held_out & ~dataset.by_bot, number


def correction_weights(dataset: Dataset) -> Floats:
    """Nothing for an assisted bot's own actions, and more for the few that put it right."""
    is_assisted = np.array([match.header.assisted_by is not None for match in dataset.matches])
    is_correction = is_assisted[dataset.match_of] & ~dataset.by_bot
    ordinary = np.count_nonzero(~is_assisted[dataset.match_of])
    due = ordinary * _SHARE_OF_CORRECTIONS / (1 - _SHARE_OF_CORRECTIONS)
    each = np.clip(due / max(is_correction.sum(), 1), 1, _MAX_CORRECTION_WEIGHT)
    return np.asarray(np.where(is_correction, each, 1.0) * ~dataset.by_bot)


def _opening_weights(dataset: Dataset, worth_steps: int) -> Floats:
    """Count the wait before a player first touches the controls as a few steps only.

    Where the game shows why they wait, the bot still learns to. Where it does not, the bot starts.
    """
    actions, starts = dataset.actions, np.flatnonzero(dataset.step_of == 0)
    weights, firsts = np.ones(len(actions)), actions[starts]
    # Untouched controls are at zero, or else where nearly every match starts with them.
    is_usual = (firsts == np.median(firsts, axis=0)).all(axis=1)
    for start in starts[~firsts.any(axis=1) | (is_usual & (is_usual.mean() > 0.9))]:
        match = actions[start : start + dataset.steps_left[start] + 1]
        if (wait := int((match != match[0]).any(axis=1).argmax())) > worth_steps:
            weights[start : start + wait] = worth_steps / wait
    return weights
