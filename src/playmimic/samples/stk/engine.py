"""The engine from outside: its data, its process, and the messages that pass to and from it."""

import hashlib
import os
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from multiprocessing.connection import Pipe
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, Self

from playmimic.core.arrays import Values
from playmimic.core.errors import InputError
from playmimic.core.exit_status import signal_name
from playmimic.core.xvfb import private_display
from playmimic.samples.realtime import HEIGHT, WIDTH, ActionLayout

PYSTK_VERSION = "0.4.0"
KART = "tux"
STEPS_PER_SECOND = 10
POWER_UPS = ("BUBBLEGUM", "CAKE", "BOWLING", "SWITCH", "SWATTER")  # All that a battle hands out.
MAX_SPEED, MAX_NITRO = 50.0, 20.0

_VERSION_FILE = "supertuxkart.1.4"
_USUAL_PREFIXES = "/usr/share/games", "/usr/share", "/usr/local/share"
_ENVIRONMENT = {
    "SDL_VIDEODRIVER": "x11",
    "LIBGL_ALWAYS_SOFTWARE": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Threads cost more than they give on so small a picture, and anisotropic filtering stalls.
    "LP_NUM_THREADS": "0",
    "MESA_EXTENSION_OVERRIDE": (
        "-GL_EXT_texture_filter_anisotropic -GL_ARB_texture_filter_anisotropic"
    ),
}
_LOG_BYTES = 4000


class KartControls(NamedTuple):
    steer: float = 0.0
    acceleration: float = 0.0
    brake: bool = False
    drift: bool = False
    nitro: bool = False
    fire: bool = False
    fire_back: bool = False

    @classmethod
    def held_for(cls, ticks: list[Self]) -> Self:
        """The controls that, held for a whole step, come closest to what was done tick by tick."""
        steer, acceleration, *shares, fire, fire_back = map(fmean, zip(*ticks, strict=True))
        brake, drift, nitro = (share >= 0.5 for share in shares)
        # The engine ignores the brake under any acceleration, so a step can hold only one of them.
        acceleration = 0.0 if brake else acceleration
        # The AI fires for a single tick.
        return cls(steer, acceleration, brake, drift, nitro, fire > 0, fire_back > 0)


CONTROLS = ActionLayout({"steer": (-1, 1), "acceleration": (0, 1)}, KartControls._fields[2:])


class BattleSetup(NamedTuple):
    track: str
    opponents: int
    difficulty: int
    seed: int = 0
    ai_drives: bool = False


class BattleState(NamedTuple):
    controls: KartControls  # that the player's kart ran with in the last step
    observation: Values  # without pictures, where none were drawn
    position: tuple[float, float]
    scores: list[int]  # the player's first
    events: list[str]


class EngineExitError(RuntimeError):
    """The engine's process ended in the middle of a match."""


class EngineProcess:
    """Plays one match. A seed repeats only in a fresh process, so the next needs another."""

    def __init__(self, resources: ExitStack, home: Path) -> None:
        users_own = "XDG_", "SUPERTUXKART_", "SDL_", "WAYLAND_"
        environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(users_own)},
            **{f"XDG_{kind}_HOME": str(home) for kind in ("CONFIG", "DATA", "CACHE")},
            **_ENVIRONMENT,
            "DISPLAY": resources.enter_context(private_display(WIDTH, HEIGHT)),
            "SUPERTUXKART_DATADIR": str(home),  # or pystk2 downloads its own copy of the data
        }
        self._log = resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._connection, theirs = Pipe()
        resources.enter_context(self._connection)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-Pu", "-m", f"{__package__}.battle", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                env=environment,
                start_new_session=True,  # Ctrl-C is the caller's to handle.
            )
        resources.callback(resources.enter_context(self._process).kill)  # It has nothing to save.

    def ask(self, request: BattleSetup | KartControls | None, draw: bool) -> BattleState:
        """First the setup, and then each step's controls, or None where the AI drives."""
        try:
            self._connection.send((request, draw))
            state: BattleState = self._connection.recv()
        except (EOFError, OSError):
            raise self._failure() from None
        return state

    def check(self) -> None:
        if self._process.poll() is not None:
            raise self._failure()

    def _failure(self) -> EngineExitError:
        status = self._process.wait()
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LOG_BYTES))
        coloured = self._log.read().decode(errors="replace")
        printed = re.sub(r"\x1b\[[\d;]*m", "", coloured).strip()
        if status < 0:
            how = f"was ended by {signal_name(status) or -status}."
        else:
            how = f"exited with status {status}: " + printed.rpartition("\n")[2]
        error = EngineExitError(f"The SuperTuxKart engine {how}")
        error.add_note(f"The last that it printed:\n{printed}")
        return error


def find_data(given: Path | None = None) -> Path:
    usual = [Path(prefix, "supertuxkart/data") for prefix in _USUAL_PREFIXES]
    places = [given.expanduser(), given / "data"] if given else usual
    for place in places:
        if (place / _VERSION_FILE).is_file():
            return place.resolve()
    raise InputError(
        f"SuperTuxKart 1.4's data is not in {places[0]}: install it (on Debian 12: apt install "
        f"supertuxkart-data), or give the folder that holds {_VERSION_FILE} with --set data=DIR."
    )


def private_home(data: Path) -> Path:
    """A folder in the user's cache for the engine's settings and shaders, with links to `data`."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
    home = cache / "playmimic" / f"stk-{hashlib.sha256(bytes(data)).hexdigest()[:8]}"
    (home / "data" / "karts").mkdir(parents=True, exist_ok=True)
    # The engine loads every kart that it finds, which would be half of its time to start.
    for path in [*(path for path in data.iterdir() if path.name != "karts"), data / "karts" / KART]:
        with suppress(FileExistsError):
            (home / "data" / path.relative_to(data)).symlink_to(path)
    return home
