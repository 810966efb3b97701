"""The base classes of a connector: one for its TOML table, and one for its environment."""

from abc import ABC, abstractmethod
from contextlib import ExitStack
from enum import Enum, auto
from pathlib import Path
from typing import Annotated, Any, ClassVar

import gymnasium
import numpy as np
from PIL import Image
from pydantic import BaseModel, BeforeValidator, Field, FiniteFloat

from playmimic.core.arrays import Array
from playmimic.core.spec import Point

MAX_SIDE = 4096  # of a picture
Positive = Annotated[FiniteFloat, Field(gt=0)]
Side = Annotated[int, Field(ge=8, le=MAX_SIDE)]
AS_LIST = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
Words = Annotated[tuple[str, ...], AS_LIST]


class TomlTable(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    """A TOML table, or one inside it. docs/reference/game-toml.md says what each key means."""


class ConnectorConfig(TomlTable, frozen=True):
    level_picture: str | None = None  # a file

    def options_for_pictures(self, height: int, width: int) -> dict[str, Any]:
        """What to set for pictures of this size."""
        return {"size": [height, width]}


class ScreenConfig(ConnectorConfig, frozen=True):
    """Of an unmodified game, which is played by its picture and its keys."""

    rate: Annotated[Positive, Field(le=240)] = 10
    match_seconds: Positive = 60
    size: tuple[Side, Side] = (150, 200)
    menus: Words = ()
    stop_key: str = "F12"
    bounds: tuple[Point, Point] | None = None

    @property
    def metadata(self) -> dict[str, Any]:
        steps = max(round(self.match_seconds * self.rate), 1)
        return {"render_fps": self.rate, "max_steps": steps, "bounds": self.bounds}


class SharedWith(Enum):
    """Who else needs the screen while the game runs."""

    PERSON = auto()  # who plays or watches
    NONE = auto()
    OTHER_WORKERS = auto()


class ProgramGame(gymnasium.Env[Any, Any], ABC):
    remedies: ClassVar[dict[str, str]] = {
        "level": 'set level_picture = "FILE", of the level from above and within its bounds.'
    }
    """For `check`: how such a game comes by what it lacks."""

    def __init__(self, config: ConnectorConfig, folder: Path, shared_with: SharedWith) -> None:
        self.config, self.folder = config, folder
        with ExitStack() as stack:
            self._open(shared_with, stack)
            self._resources = stack.pop_all()

    @abstractmethod
    def _open(self, shared_with: SharedWith, stack: ExitStack) -> None:
        """Set the spaces and the metadata. `stack` closes with the game, or if this fails."""

    def level_picture(self) -> Array | None:
        file = self.config.level_picture
        return None if not file or "{level}" in file else self._read_picture(file)

    def picture_of(self, level: str) -> Array | None:
        """Where `level_picture` names a file for each level."""
        file = (self.config.level_picture or "").replace("{level}", Path(level).name)
        is_there = file != self.config.level_picture and (self.folder / file).is_file()
        return self._read_picture(file) if is_there else None

    def _read_picture(self, file: str) -> Array:
        with Image.open(self.folder / file) as picture:
            return np.array(picture.convert("RGB"))

    def close(self) -> None:
        self._resources.close()
