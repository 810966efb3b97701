"""What an engine may say."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from gymnasium import spaces
from pydantic import BaseModel, Field, FiniteFloat, model_validator

from playmimic.connectors.programs.game import LARGEST_SIDE, Positive
from playmimic.core.arrays import Array
from playmimic.core.spec import Point

PROTOCOL = 1
_Name = Annotated[str, Field(min_length=1, max_length=100)]
_Side = Annotated[int, Field(ge=1, le=LARGEST_SIDE)]


class PictureSpec(BaseModel):
    name: Literal["rgb", "depth"]
    height: _Side
    width: _Side

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.height, self.width, 3) if self.name == "rgb" else (self.height, self.width)


class TelemetrySpec(BaseModel):
    name: _Name
    size: Annotated[int, Field(ge=1, le=16_384)]


class ControlSpec(BaseModel):
    name: _Name
    kind: Literal["axis", "button", "choice"]
    low: FiniteFloat = -1
    high: FiniteFloat = 1
    options: Annotated[int, Field(ge=0, le=100_000)] = 0

    @model_validator(mode="after")
    def _must_have_values(self) -> Self:
        if {"axis": self.low >= self.high, "choice": self.options < 1}.get(self.kind):
            raise ValueError(f'"{self.name}" has no values to take')
        return self

    def space(self) -> spaces.Space[Any]:
        if self.kind == "axis":
            return spaces.Box(self.low, self.high, (1,))
        return spaces.MultiBinary(1) if self.kind == "button" else spaces.Discrete(self.options)

    def nearest(self, number: float) -> Array:
        if self.kind == "axis":
            return np.clip([number], self.low, self.high).astype(np.float32)
        if self.kind == "button":
            return np.array([number >= 0.5], np.int8)
        return np.array(min(max(round(number), 0), self.options - 1))


class Hello(BaseModel):
    rate: Positive
    match_seconds: Annotated[FiniteFloat, Field(ge=0)] = 0
    restart: bool = False  # It keeps something from one match to the next.
    bounds: tuple[Point, Point] | None = None
    pictures: Annotated[list[PictureSpec], Field(max_length=2)] = []
    telemetry: Annotated[list[TelemetrySpec], Field(max_length=256)] = []
    controls: Annotated[list[ControlSpec], Field(min_length=1, max_length=256)]

    @model_validator(mode="after")
    def _names_must_differ(self) -> Self:
        seen = [*(each.name for each in self.pictures), *(each.name for each in self.telemetry)]
        for names in (seen, [each.name for each in self.controls]):
            if len(set(names)) < len(names):
                raise ValueError(f'two parts are both named "{max(names, key=names.count)}"')
        return self


class StateReply(BaseModel):
    telemetry: list[float] = []
    reward: float = 0
    position: Point | None = None
    events: list[str] | None = None
    over: bool = False
    won: bool | None = None
    pictures: bool = False  # whether they follow


class ListenReply(BaseModel):
    action: list[FiniteFloat]
