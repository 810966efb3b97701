"""What window games and engine games share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import gymnasium
import numpy as np
from PIL import Image

from playmimic.connectors.programs.plan import ProgramPlan
from playmimic.core.arrays import Array


class ProgramGame(gymnasium.Env[Any, Any]):
    remedies: ClassVar[Mapping[str, str]] = {
        "level": 'set level_picture = "FILE", of the level from above and within its bounds.'
    }
    """For `check`: how such a game comes by what it lacks."""

    def __init__(self, plan: ProgramPlan, folder: Path) -> None:
        self._level_file = folder / plan.level_picture if plan.level_picture else None

    def level_picture(self) -> Array | None:
        if self._level_file is None:
            return None
        with Image.open(self._level_file) as picture:
            return np.array(picture.convert("RGB"))
