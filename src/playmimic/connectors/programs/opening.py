"""From a TOML file to a Gymnasium environment."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium

from playmimic.connectors.programs.plan import WindowPlan, read_plan
from playmimic.connectors.programs.program import find_program
from playmimic.connectors.programs.screen import Company


def open_program(
    path: Path, options: Mapping[str, Any], company: Company
) -> gymnasium.Env[Any, Any]:
    plan, folder = read_plan(path, options), path.absolute().parent
    find_program(plan, folder)
    if isinstance(plan, WindowPlan):
        from playmimic.connectors.window.game import WindowGame

        return WindowGame(plan, folder, company)
    from playmimic.connectors.engine.game import EngineGame

    return EngineGame(plan, folder, company)
