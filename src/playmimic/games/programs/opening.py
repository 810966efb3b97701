"""From a TOML file to a Gymnasium environment."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium

from playmimic.games.programs.plan import WindowPlan, read_plan
from playmimic.games.programs.program import find_program
from playmimic.games.programs.screen import Company


def open_program(
    path: Path, options: Mapping[str, Any], company: Company
) -> gymnasium.Env[Any, Any]:
    plan, folder = read_plan(path, options), path.absolute().parent
    find_program(plan, folder)
    if isinstance(plan, WindowPlan):
        from playmimic.games.window.game import WindowGame

        return WindowGame(plan, folder, company)
    from playmimic.games.engine.game import EngineGame

    return EngineGame(plan, folder, company)
