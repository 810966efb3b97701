"""The games that come with playmimic. They use only what any game may."""

from collections.abc import Callable
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any

from playmimic.core.errors import needs_extra

# Each game's class and its extra. A game is imported only once it is asked for.
SAMPLES = {
    "arena": ("arena.game:Arena", "samples"),
    "rogue": ("rogue.game:Rogue", "samples"),
    "sokoban": ("sokoban.game:Sokoban", ""),
    "doom": ("doom.game:Doom", "doom"),
    "stk": ("stk.game:SuperTuxKart", "stk"),
}
HAS_NUMBA = find_spec("numba") is not None


def load_sample(name: str) -> Callable[..., Any]:
    entry_point, extra = SAMPLES[name]
    with needs_extra(extra, f"The game {name}"):
        make: Callable[..., Any] = resolve_name(f"{__name__}.{entry_point}")
    return make


def speed_hint(name: str) -> str | None:
    """For the command to show, since what a game prints stays in its worker's log."""
    if HAS_NUMBA or name not in SAMPLES or SAMPLES[name][1] != "samples":
        return None
    return (
        f"Without Numba, {name} runs as plain Python: the same matches, far more slowly. "
        'For its full speed, run: pip install "playmimic[samples]"'
    )
