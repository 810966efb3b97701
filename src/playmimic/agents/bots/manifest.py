"""Everything in a bot's file but its network."""

from typing import Literal

import numpy as np
from pydantic import Field, JsonValue, NonNegativeFloat, PositiveFloat, PositiveInt

from playmimic.agents.bots.encoding import Axes, Features
from playmimic.agents.bots.memory import Memory
from playmimic.core.arrays import Floats
from playmimic.core.privacy import Name
from playmimic.core.spec import Channel, Channels, Spec
from playmimic.core.stored import Stored

VERSION = 2
MIN_JUDGED = 100  # steps. With fewer, a share of them may be off by over ten points.


class PlayStyle(Stored):
    """The settings that can change after training."""

    history: bool  # sees what changed since its last decision
    lead: bool  # takes the action that the players took one decision later
    # At a temperature of 1 it is as varied as it learned to be, and at 0 it takes the likeliest.
    rest_temperature: NonNegativeFloat  # of whether to act at all
    choice_temperature: NonNegativeFloat  # of which option or button
    axis_temperature: NonNegativeFloat  # of how far
    press_temperature: PositiveFloat = 1.0  # of when to press each button that has a pivot
    press_pivots: tuple[float | None, ...] = ()  # for each switch, log odds that it leaves alone
    steady_hands: bool = False  # action smoothing
    shakiness: tuple[float, ...] = ()  # how many times too far each axis travels without it
    takes_route: bool = False  # keeps to one of its recordings' routes for a whole match


class Switch(Stored):
    rest: int  # the option that is taken when nothing is done
    press: PositiveInt  # steps for which the players usually stayed with another option
    long_press: PositiveInt = 1  # and for which they did in one press of ten
    mean_press: NonNegativeFloat = 0  # and on average
    travel: float = 0.0  # the share of steps in which they changed it


class Recoveries(Stored):
    """How the players got free when they were stuck."""

    place: tuple[int, ...]  # the columns of the levels that say where the player is
    units: tuple[float, ...] = (1, 1)  # by which they are multiplied, as a map may be long and thin
    crawl: float  # From one decision to the next, a shorter way than this is standing still,
    leap: float  # and a longer one than this is a respawn.
    pushes: tuple[tuple[int, float, float], ...]  # a control, and a range in which it moves one
    patience: PositiveInt  # decisions for which a player keeps trying without getting anywhere
    moves: tuple[tuple[tuple[float, ...], ...], ...]  # by recovery and decision: axes, switches


class Coding(Stored):
    """How the game's observations and actions map to the network's inputs and outputs."""

    spec: Spec
    without: tuple[str, ...]
    stride: PositiveInt  # the frame skip: steps from one decision to the next
    features: Features
    shrink_by: dict[str, PositiveInt]  # for each frame channel
    axes: Axes
    switches: tuple[Switch, ...]
    rivals: tuple[tuple[int, ...], ...]  # all switches, in mutually exclusive groups
    usual_wait: int = 0  # steps for which the players left every control at rest, in mid-match
    recoveries: Recoveries | None = None
    only_clicks: bool = False  # The players did not drag the pointer.
    memory: Memory = Memory()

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

    @property
    def remembered_view(self) -> Channel | None:
        return next((each for each in self.frame_channels if each.name == self.memory.view), None)


class TrainedOn(Stored):
    matches: int
    steps: int
    games: tuple[Name, ...]
    players: tuple[Name, ...]
    unread: tuple[str, ...] = ()  # their text channels


class ControlErrors(Stored):
    """How far a guess at one control was from the player, on average.

    For an axis, in its own units. For a button or a choice, the share of steps that it got wrong.
    """

    bot: float
    do_nothing: float
    repeat_last: float
    chance: float  # the bot's own actions, at other steps


class ControlQuality(Stored):
    label: str
    kind: Literal["axis", "switch"]
    always: ControlErrors
    at_changes: ControlErrors | None  # only where the player moved the control clearly
    in_use_by_players: float  # the share of steps away from rest
    in_use_by_bot: float


class InGameEvaluation(Stored):
    """Matches played in the game during training."""

    candidates: int  # that played enough to be compared
    matches: int  # played by the bot that was kept
    score: float
    score_doing_nothing: float | None
    score_of_recordings: float | None


class Quality(Stored):
    """As measured at the end of training."""

    updates: int = 0
    seconds: float = 0.0
    held_out_matches: int = 0  # 0: too few for a whole one, so the end of each was held out
    held_out_steps: int = 0
    judged_steps: int | None = None  # those of them that `controls` rests on
    controls: tuple[ControlQuality, ...] = ()
    trial: InGameEvaluation | None = None
    practised_matches: int = 0  # of its own, that it learned from


class Manifest(Stored):
    version: int = VERSION
    method: str = Field(pattern=r"^[\w-]+$")
    coding: Coding
    style: PlayStyle
    settings: dict[str, JsonValue]  # as trained, for the record
    trained_on: TrainedOn
    quality: Quality


def seen_channels(spec: Spec, without: tuple[str, ...], *, frames: bool) -> Channels:
    return tuple(
        channel
        for channel in spec.observation
        if channel.name not in without and (channel.role != "numbers") == frames
    )
