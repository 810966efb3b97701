"""Everything in a bot's file but its network."""

from typing import Literal, TypeAlias

import numpy as np
from pydantic import JsonValue, NonNegativeFloat, PositiveFloat, PositiveInt

from playmimic.agents.bots.axes import Axes
from playmimic.agents.bots.features import Features
from playmimic.agents.bots.quality import Quality
from playmimic.agents.bots.recoveries import Recoveries
from playmimic.core.arrays import Floats
from playmimic.core.privacy import Name
from playmimic.core.spec import Channels, Spec
from playmimic.core.stored import Stored

VERSION = 1
Method: TypeAlias = Literal["evolute", "ff-bc"]


class Style(Stored):
    """The settings that can change after training."""

    history: bool  # sees what changed since its last decision
    lead: bool  # takes the action that the players took one decision later
    # At a temperature of 1 it is as varied as it learned to be, and at 0 it takes the likeliest.
    rest_temperature: NonNegativeFloat  # of whether to act at all
    choice_temperature: NonNegativeFloat  # of which option or button
    axis_temperature: NonNegativeFloat  # of how far
    press_temperature: PositiveFloat = 1.0  # of when to press each button that has a pivot
    press_pivots: tuple[float | None, ...] = ()  # for each switch, log odds that it leaves alone
    steady_hands: bool = False  # The controls move no more than the players' did.
    shakiness: tuple[float, ...] = ()  # how many times too far each axis travels without that


class Switch(Stored):
    rest: int  # the option that is taken when nothing is done
    press: PositiveInt  # steps for which the players usually stayed with another option
    long_press: PositiveInt = 1  # and for which they did in one press of ten
    travel: float = 0.0  # the share of steps in which they changed it


class Coding(Stored):
    """How the game's observations and actions map to the network's inputs and outputs."""

    spec: Spec
    without: tuple[str, ...]
    stride: PositiveInt  # steps from one decision to the next
    features: Features
    shrink_by: dict[str, PositiveInt]  # for each frame channel
    axes: Axes
    switches: tuple[Switch, ...]
    rivals: tuple[tuple[int, ...], ...]  # all switches, in groups that are used one at a time
    usual_wait: int = 0  # steps for which the players left every control at rest, in mid-match
    recoveries: Recoveries | None = None

    @property
    def rests(self) -> Floats:
        """The action that is doing nothing: axes, then switches."""
        rests = [axis.rest for axis in self.axes.each] + [each.rest for each in self.switches]
        return np.array(rests, np.float64)

    @property
    def number_channels(self) -> Channels:
        return seen_channels(self.spec, self.without, frames=False)

    @property
    def frame_channels(self) -> Channels:
        return seen_channels(self.spec, self.without, frames=True)


class TrainedOn(Stored):
    matches: int
    steps: int
    games: tuple[Name, ...]
    players: tuple[Name, ...]
    unread: tuple[str, ...] = ()  # their text channels


class Manifest(Stored):
    version: int = VERSION
    method: Method
    coding: Coding
    style: Style
    settings: dict[str, JsonValue]  # as trained, for the record
    trained_on: TrainedOn
    quality: Quality


def seen_channels(spec: Spec, without: tuple[str, ...], *, frames: bool) -> Channels:
    return tuple(
        channel
        for channel in spec.observation
        if channel.name not in without and (channel.role != "numbers") == frames
    )
