"""SuperTuxKart's free-for-all battle as a Gymnasium environment."""

import os
from importlib.metadata import version
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from gymnasium import spaces

from playmimic.core.arrays import Array, Values
from playmimic.core.errors import InputError
from playmimic.core.xvfb import find_xvfb
from playmimic.samples.options import as_path, check_whole_number
from playmimic.samples.realtime import HEIGHT, WIDTH, Info, RealTimeGame, Transition
from playmimic.samples.stk import engine
from playmimic.samples.stk.engine import CONTROLS, PYSTK_VERSION, EngineProcess, KartControls

_INSTALLED_VERSION = version("pysupertuxkart2")
_MAX_OPPONENTS = 7
_MARGIN_METRES = 10  # A kart can drive closer to a wall than the AI's map goes.


class SuperTuxKart(RealTimeGame):
    """One kart against the game's AI. The reward is the change in the player's score.

    While `draws_pictures` is False, the pictures are black and steps are faster.
    """

    def __init__(
        self,
        *,
        track: str = "stadium",
        opponents: int = 3,
        difficulty: int = 2,
        match_seconds: float = 120,
        data: str | os.PathLike[str] | None = None,
        render_mode: str | None = None,
    ) -> None:
        check_whole_number("difficulty", difficulty, 0, 2)
        if _INSTALLED_VERSION != PYSTK_VERSION:
            raise InputError(
                f"The game stk cannot use pysupertuxkart2 {_INSTALLED_VERSION}: "
                f"run pip install pysupertuxkart2=={PYSTK_VERSION}"
            )
        find_xvfb()
        folder = engine.find_data(None if data is None else as_path("data", data, "folder"))
        starts, bounds = _read_track(folder / "tracks", track)
        check_whole_number(f"On {track}, opponents", opponents, 1, min(_MAX_OPPONENTS, starts - 1))
        super().__init__(
            CONTROLS,
            engine.STEPS_PER_SECOND,
            match_seconds,
            bounds,
            render_mode,
            position=spaces.Box(*bounds),
            direction=spaces.Box(-1, 1, (2,)),
            velocity=spaces.Box(-engine.MAX_SPEED, engine.MAX_SPEED, (2,)),
            power_up=spaces.Box(0, 1, (len(engine.POWER_UPS),)),
            nitro_left=spaces.Box(0, engine.MAX_NITRO, (1,)),
            condition=spaces.Box(0, 1, (4,)),
        )
        self.draws_pictures = True
        self.scripted_players = {"teacher": lambda seed: _BuiltInAI(self)}
        self._home = engine.private_home(folder)
        self._setup = engine.BattleSetup(track, opponents, difficulty)
        self._state: engine.BattleState
        self._played_by_ai: engine.BattleState | None = None

    def let_ai_play(self) -> Values:
        """Have the game's AI play the coming step, and give what it did, for passing to `step`.

        The AI lives inside the engine, and cannot be asked what it would do without doing it.
        """
        try:
            self._played_by_ai = self._played_by_ai or self._play(None)
        except engine.EngineExitError:
            # The game has failed, not its player, so it is `step` that will raise this.
            return CONTROLS.encode(*KartControls())
        return CONTROLS.encode(*self._played_by_ai.controls)

    def step(self, action: Values) -> Transition:
        controls = CONTROLS.decode(action)
        state = self._played_by_ai or self._play(KartControls(*controls))
        if self._played_by_ai and controls != CONTROLS.decode(CONTROLS.encode(*state.controls)):
            raise InputError("The AI has played this step, so its action cannot be changed.")
        reward = state.scores[0] - self._state.scores[0]
        self._state, self._played_by_ai = state, None
        return self._end_step(reward, state.events)

    def _play(self, controls: KartControls | None) -> engine.BattleState:
        self._check_running()
        self._engine.check()
        if (controls is None) != self._setup.ai_drives:
            if self._steps:
                raise InputError("The AI drives either a whole match or none of it.")
            # The engine seats its drivers once. Nobody has moved yet, so a new one looks the same.
            self._launch(self._setup._replace(ai_drives=controls is None))
        return self._engine.ask(controls, self.draws_pictures)

    def _start(self, options: Info) -> None:
        # Whoever drove the last match most likely drives this one; `_play` mends a bad guess.
        self._launch(self._setup._replace(seed=int(self.np_random.integers(2**31))))

    def _launch(self, setup: engine.BattleSetup) -> None:
        self._resources.close()
        self._setup, self._played_by_ai = setup, None
        self._engine = EngineProcess(self._resources, self._home)
        self._state = self._engine.ask(setup, self.draws_pictures)

    def _observe(self, events: list[str]) -> tuple[Values, Info]:
        info: Info = {"position": self._state.position, "events": events}
        if self._steps >= self._max_steps:
            score, *others = self._state.scores
            info["won"] = score > max(others)
        black = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
        return {"rgb": black, "depth": black[..., 0].copy(), **self._state.observation}, info

    def _screen(self) -> Array:
        return self._observe([])[0]["rgb"].copy()


class _BuiltInAI:
    runs_in_game = True  # so that an engine that hangs meanwhile is the game's hang

    def __init__(self, game: SuperTuxKart) -> None:
        self._game = game

    def __call__(self, observation: Values, info: Info) -> Values:
        return self._game.let_ai_play()


def _read_track(tracks: Path, name: str) -> tuple[int, Array]:
    """The number of starting places, and the bounds."""
    # An arena is made for battles, and the AI has a map of it.
    mapped = sorted(path.parent for path in tracks.glob("*/navmesh.xml"))
    arenas = [each.name for each in mapped if _xml(each / "track.xml").get("arena") == "Y"]
    if name not in arenas:
        raise InputError(f"track must be one of {', '.join(arenas)}, not {name!r}.")
    vertices = _xml(tracks / name / "navmesh.xml").iter("vertex")
    points = np.array([(vertex.get("x"), vertex.get("z")) for vertex in vertices], np.float32)
    low, high = points.min(axis=0) - _MARGIN_METRES, points.max(axis=0) + _MARGIN_METRES
    starts = _xml(tracks / name / "scene.xml").findall("start")
    return len(starts), np.array([np.floor(low), np.ceil(high)], np.float32)


def _xml(path: Path) -> ElementTree.Element:
    return ElementTree.parse(path).getroot()
