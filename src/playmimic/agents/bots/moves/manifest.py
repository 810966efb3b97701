"""All that such a bot is: a few weights, which its file holds as JSON."""

from typing import Annotated, Literal, Self, TypeAlias

import numpy as np
from pydantic import Field, FiniteFloat, NonNegativeFloat, NonNegativeInt, model_validator

from playmimic.agents.bots.manifest import VERSION, TrainedOn
from playmimic.core.moves import Moves
from playmimic.core.spec import Spec
from playmimic.core.stored import Stored

MoveMethod: TypeAlias = Literal["choice", "q-mimic"]
SkillMeasure: TypeAlias = Literal["score", "wins", "moves"]
Numbers: TypeAlias = tuple[FiniteFloat, ...]
Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]

_PLAIN_CUES = 4  # before the features: a constant, the first move, a change of move, and doubt
_MOST_UNITS = 256  # Each takes memory for every move of thousands of matches at once.


class Hunches(Stored):
    """Likings for combinations of features: one hidden layer of tanh units."""

    inputs: tuple[Numbers, ...]  # features x units
    biases: Annotated[Numbers, Field(max_length=_MOST_UNITS)]
    outputs: Numbers


class Taste(Stored):
    """One style of play. A move's appeal is the sum of what it is liked for."""

    share: Share = 1.0  # of the matches
    weights: Numbers  # for each feature
    leanings: Numbers  # for each move, whatever its features
    hunches: Hunches | None = None
    slip: Share  # the chance of a careless move
    care: Share  # how much of the appeal still counts in one; at 0 any legal move is as likely

    def slip_at(self, temperature: float) -> float:
        return min(self.slip * temperature**2, 1)


class Values(Stored):
    """The reward to come after a move is (bias + weights . features) / scale."""

    bias: FiniteFloat = 0.0
    weights: Numbers
    scale: Annotated[float, Field(gt=0)] = 10.0
    discount: Share = 0.9


class Thinking(Stored):
    """The log of a move's seconds is normal, about a weighted sum of `cues`."""

    weights: Numbers
    spread: NonNegativeFloat


class Familiar(Stored):
    """For each feature, the ends of its average over a recorded level, and its usual effect."""

    lows: Numbers
    highs: Numbers
    spreads: Numbers  # between the legal moves of one step


class Skill(Stored):
    """Means over matches, as the bot played its players' levels."""

    measure: SkillMeasure
    matches: int
    of_bot: float
    of_players: float
    differs: bool  # by more than luck


class MoveQuality(Stored):
    """Shares of the players' moves that were foreseen. For `choice`, in matches held out."""

    seconds: float = 0.0
    moves: int = 0
    accuracy: float | None = None
    by_chance: float | None = None
    by_repeating: float | None = None
    skill: Skill | None = None


class MoveManifest(Stored):
    version: int = VERSION
    method: MoveMethod
    spec: Spec
    columns: tuple[NonNegativeInt, ...]  # the features that it weighs
    tastes: tuple[Taste, ...] = ()  # of `choice`, which draws one for each match
    doubts: tuple[tuple[Taste, ...], ...] = ()  # the tastes again, from parts of the recordings
    temperature: NonNegativeFloat = 1.0  # below 1 it is surer than it learned, and slips less
    values: Values | None = None  # of `q-mimic`
    thinking: Thinking | None = None
    familiar: Familiar | None = None
    trained_on: TrainedOn = TrainedOn(matches=0, steps=0, games=(), players=())
    quality: MoveQuality = MoveQuality()

    @property
    def moves(self) -> Moves:
        return Moves.of(self.spec, "The bot's game")

    @property
    def names(self) -> list[str]:
        return [self.moves.names[column] for column in self.columns]

    @model_validator(mode="after")
    def _sizes_must_agree(self) -> Self:
        width, moves = len(self.columns), self.moves
        tastes = [taste for each in (self.tastes, *self.doubts) for taste in each]
        sizes = [(len(taste.weights), width) for taste in tastes]
        sizes += [(len(taste.leanings), moves.count) for taste in tastes]
        for hunches in filter(None, (taste.hunches for taste in tastes)):
            units = np.shape(hunches.inputs)[-1]
            sizes += [(len(hunches.inputs), width)]
            sizes += [(len(hunches.biases), units), (len(hunches.outputs), units)]
        sizes += [(len(self.values.weights), width)] if self.values else []
        sizes += [(len(self.thinking.weights), _PLAIN_CUES + width)] if self.thinking else []
        sizes += [(len(each), width) for _, each in self.familiar or ()]
        has_weights = self.tastes if self.method == "choice" else self.values
        if not (has_weights and all(self.doubts)) or any(found != due for found, due in sizes):
            raise ValueError("its weights do not fit its features")
        if not self.columns or max(self.columns) >= len(moves.names):
            raise ValueError("it weighs a feature that its game lacks")
        return self
