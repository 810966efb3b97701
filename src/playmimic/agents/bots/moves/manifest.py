"""The parameters of a bot that weighs moves. Its file holds them as JSON."""

from collections.abc import Sized
from itertools import chain
from typing import Annotated, Literal, Self, TypeAlias

import numpy as np
from pydantic import ConfigDict, Field, FiniteFloat, NonNegativeInt, PositiveInt, model_validator

from playmimic.agents.bots.manifest import TrainedOn
from playmimic.core.moves import Moves
from playmimic.core.spec import Spec
from playmimic.core.stored import Stored

MoveMethod: TypeAlias = Literal["choice", "q-mimic"]
SkillMeasure: TypeAlias = Literal["score", "wins", "moves"]
Numbers: TypeAlias = tuple[FiniteFloat, ...]
Styles: TypeAlias = tuple["ChoiceModel", ...]
Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]

_TIMING_TERMS = 4  # before the features: a constant, the first move, a change of move, entropy
_MAX_UNITS = 256  # Each takes memory for every move of thousands of matches at once.
_BY_ALIAS = ConfigDict(validate_by_name=True, serialize_by_alias=True)  # the names in the file


class HiddenLayer(Stored):
    """Tanh units, for what no weighted sum of the features can express."""

    inputs: tuple[Numbers, ...]  # features x units
    biases: Annotated[Numbers, Field(max_length=_MAX_UNITS)]
    outputs: Numbers


class Liking(Stored):
    """How often the move with the most of a feature is taken, where moves differ in it."""

    share: Share
    by_chance: Share


class ChoiceModel(Stored):
    """One style of play: a conditional logit over the utilities of the legal moves."""

    model_config = _BY_ALIAS
    share: Share = 1.0  # of the matches
    weights: Numbers  # for each feature
    move_biases: Annotated[Numbers, Field(alias="leanings")]  # whatever a move's features
    hidden: Annotated[HiddenLayer | None, Field(alias="hunches")] = None
    slip: Share  # the probability of a careless move
    slip_scale: Annotated[Share, Field(alias="care")]  # of the utilities in one; 0 is uniform
    likings: tuple[Liking | None, ...] = ()  # for each feature, in the recorded steps

    def slip_at(self, temperature: float) -> float:
        return min(self.slip * temperature**2, 1)


class LinearQ(Stored):
    """A move's value is (bias + weights . features) / scale."""

    bias: FiniteFloat = 0.0
    weights: Numbers
    scale: Annotated[float, Field(gt=0)] = 10.0
    discount: Share = 0.9


class ResponseTime(Stored):
    """A move's seconds are log-normal, about a weighted sum of its `timing_features`."""

    weights: Numbers
    spread: Annotated[float, Field(ge=0)]


class FeatureStats(Stored):
    """For each feature, the range of its mean over the recorded levels."""

    lows: Numbers
    highs: Numbers
    spreads: Numbers  # the standard deviation between the legal moves of one step


class Skill(Stored):
    """Means over matches, as the bot played its players' levels."""

    measure: SkillMeasure
    matches: int
    of_bot: float
    of_players: float
    differs: bool  # significantly


class MoveQuality(Stored):
    """Shares of the players' moves that were predicted. For `choice`, in held-out matches."""

    seconds: float = 0.0
    moves: int = 0
    accuracy: float | None = None
    by_chance: float | None = None
    by_repeating: float | None = None
    skill: Skill | None = None


class MoveManifest(Stored):
    model_config = _BY_ALIAS
    version: int = 1
    method: MoveMethod
    spec: Spec
    columns: tuple[NonNegativeInt, ...]  # the features that it weighs
    styles: Annotated[Styles, Field(alias="tastes")] = ()  # `choice` draws one for each match
    fold_styles: Annotated[tuple[Styles, ...], Field(alias="doubts")] = ()  # of cross-validation
    temperature: Annotated[float, Field(ge=0)] = 1.0  # below 1 it is greedier, and slips less
    plans_after: PositiveInt | None = None  # moves of a rated level, more than its players needed
    values: LinearQ | None = None  # of `q-mimic`
    response_time: Annotated[ResponseTime | None, Field(alias="thinking")] = None
    feature_stats: Annotated[FeatureStats | None, Field(alias="familiar")] = None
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
        sizes: list[tuple[Sized, int]] = [(each, width) for _, each in self.feature_stats or ()]
        sizes += [(self.values.weights, width)] if self.values else []
        sizes += [(self.response_time.weights, _TIMING_TERMS + width)] if self.response_time else []
        for style in chain(self.styles, *self.fold_styles):
            sizes += [(style.weights, width), (style.move_biases, moves.count)]
            sizes += [(style.likings, width)] if style.likings else []
            if hidden := style.hidden:
                units = np.shape(hidden.inputs)[-1]
                sizes += [(hidden.inputs, width), (hidden.biases, units), (hidden.outputs, units)]
        has_weights = self.styles if self.method == "choice" else self.values
        if not (has_weights and all(self.fold_styles) and all(len(x) == due for x, due in sizes)):
            raise ValueError("its weights do not fit its features")
        if not self.columns or max(self.columns) >= len(moves.names):
            raise ValueError("it weighs a feature that its game lacks")
        return self
