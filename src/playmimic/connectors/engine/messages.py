"""What an engine may say."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, FiniteFloat, model_validator

from playmimic.connectors.programs.plan import LARGEST_SIDE
from playmimic.core.spec import Point

PROTOCOL = 1
_Name = Annotated[str, Field(min_length=1, max_length=100)]
_Side = Annotated[int, Field(ge=1, le=LARGEST_SIDE)]


class Picture(BaseModel):
    name: Literal["rgb", "depth"]
    height: _Side
    width: _Side

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.height, self.width, 3) if self.name == "rgb" else (self.height, self.width)


class Telemetry(BaseModel):
    name: _Name
    size: Annotated[int, Field(ge=1, le=16_384)]


class Control(BaseModel):
    name: _Name
    kind: Literal["axis", "button", "choice"]
    low: FiniteFloat = -1
    high: FiniteFloat = 1
    options: Annotated[int, Field(ge=0, le=100_000)] = 0

    @model_validator(mode="after")
    def _must_have_room(self) -> Self:
        if {"axis": self.low >= self.high, "choice": self.options < 1}.get(self.kind):
            raise ValueError(f'"{self.name}" has no values to take')
        return self


class Hello(BaseModel):
    rate: Annotated[FiniteFloat, Field(gt=0)]
    match_seconds: Annotated[FiniteFloat, Field(ge=0)] = 0
    restart: bool = False  # It keeps something from one match to the next.
    bounds: tuple[Point, Point] | None = None
    pictures: Annotated[list[Picture], Field(max_length=2)] = []
    telemetry: Annotated[list[Telemetry], Field(max_length=256)] = []
    controls: Annotated[list[Control], Field(min_length=1, max_length=256)]

    @model_validator(mode="after")
    def _names_must_differ(self) -> Self:
        seen = [*(each.name for each in self.pictures), *(each.name for each in self.telemetry)]
        for names in (seen, [each.name for each in self.controls]):
            if len(set(names)) < len(names):
                raise ValueError(f'two parts are both named "{max(names, key=names.count)}"')
        return self


class State(BaseModel):
    telemetry: list[float] = []
    reward: float = 0
    position: Point | None = None
    events: list[str] | None = None
    over: bool = False
    won: bool | None = None
    pictures: bool = False  # whether they follow


class Hands(BaseModel):
    action: list[FiniteFloat]
