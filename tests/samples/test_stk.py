"""Each match starts an engine, which takes seconds, so the tests share as few as they can."""

import math
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil
import pytest

import playmimic
from playmimic.connectors.catalog import open_game
from playmimic.core.arrays import Values
from playmimic.core.errors import InputError
from playmimic.samples.stk.engine import CONTROLS, KartControls, find_data
from tests.command import refusal
from tests.display import need

SEED = 1
SECONDS = 40
DRAWN_STEPS = 15


class Turn(NamedTuple):
    seen: dict[str, Any]
    action: Values
    reward: float
    info: dict[str, Any]


def as_action(controls: KartControls) -> Values:
    return CONTROLS.encode(*controls)


def from_action(action: Values) -> KartControls:
    return KartControls(*CONTROLS.decode(action))


def play(game: Any, drawn_steps: int, steps: int) -> list[Turn]:
    teacher = game.scripted_players["teacher"](SEED)
    game.draws_pictures = True
    observation, info = game.reset(seed=SEED)
    turns = []
    for number in range(steps):
        game.draws_pictures = number < drawn_steps
        seen, action = observation, teacher(observation, info)
        observation, reward, _, is_over, info = game.step(action)
        assert is_over == (number + 1 == game.metadata["max_steps"])
        turns.append(Turn(seen, action, reward, info))
    return turns


def family(owner: psutil.Process) -> dict[str, psutil.Process]:
    """Its engine and its display's server."""
    marks = {"engine": "playmimic.samples.stk.battle", "display": "200x150x24"}
    found = {}
    for child in owner.children(recursive=True):
        with suppress(psutil.Error):
            found |= {name: child for name, mark in marks.items() if mark in child.cmdline()}
    return found


@pytest.fixture(scope="module")
def users_home(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """Makes sure of the real game, and gives it an empty home to leave its traces in."""
    need("Xvfb")
    stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    if find_spec("pystk2") is None:
        stop("pysupertuxkart2 is not installed")
    try:
        find_data()
    except InputError as error:
        stop(str(error))
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        for kind in ("CACHE", "CONFIG", "DATA"):
            patch.delenv(f"XDG_{kind}_HOME", raising=False)
        yield home


@pytest.fixture(scope="module")
def game(users_home: Path) -> Iterator[Any]:
    with closing(open_game("stk", {"match_seconds": SECONDS})) as opened:
        yield opened.env


@pytest.fixture(scope="module")
def taught(game: Any) -> list[Turn]:
    turns = play(game, DRAWN_STEPS, game.metadata["max_steps"])
    game.close()
    return turns


@pytest.mark.slow
def test_a_taught_match_keeps_to_what_the_game_declares(game: Any, taught: list[Turn]) -> None:
    assert len(taught) == 10 * SECONDS
    for turn in taught:
        assert turn.seen in game.observation_space
        assert turn.action in game.action_space
    assert ["won" in turn.info for turn in taught[-2:]] == [False, True]


@pytest.mark.slow
def test_the_reward_is_hits_less_penalties(taught: list[Turn]) -> None:
    assert any("hit" in turn.info["events"] for turn in taught)
    for turn in taught:
        events = turn.info["events"]
        assert turn.reward == events.count("hit") - events.count("penalty")


def test_a_power_up_is_fired_on_the_last_observation_that_holds_it(taught: list[Turn]) -> None:
    spending = [
        turn.action
        for turn, after in pairwise(taught)
        if turn.seen["power_up"].any() and not after.seen["power_up"].any()
    ]
    assert spending
    assert all(action["fire"] + action["fire_back"] == 1 for action in spending)


def test_the_pictures_show_the_kart_on_the_ground_or_are_black(taught: list[Turn]) -> None:
    drawn, skipped = taught[0].seen, taught[-1].seen
    red, green, _ = drawn["rgb"][90:115, 85:115].mean(axis=(0, 1))
    assert red > green + 20
    ground = drawn["depth"][65:, 30].astype(int)
    assert (np.diff(ground) <= 0).all()
    assert ground[0] > ground[-1] + 50
    assert not skipped["rgb"].any()
    assert not skipped["depth"].any()


@pytest.mark.slow
def test_a_seed_repeats_whatever_ran_before_and_whatever_is_drawn(
    game: Any, taught: list[Turn]
) -> None:
    # This match is the AI's from its reset on, where the first had to change its driver.
    again = play(game, drawn_steps=120, steps=200)
    for number, (turn, first) in enumerate(zip(again, taught, strict=False)):
        assert turn.info == first.info
        for name in turn.seen.keys() - (() if number <= DRAWN_STEPS else ("rgb", "depth")):
            np.testing.assert_array_equal(turn.seen[name], first.seen[name])

    with pytest.raises(InputError, match="a whole match or none"):
        game.step(as_action(KartControls()))
    played = from_action(game.let_ai_play())
    with pytest.raises(InputError, match="cannot be changed"):
        game.step(as_action(played._replace(brake=not played.brake)))
    game.step(as_action(played))

    # A crash under the teacher is the game's fault, so it must come from `step`.
    processes = family(psutil.Process())
    processes["engine"].send_signal(signal.SIGSEGV)
    action = game.let_ai_play()
    with pytest.raises(RuntimeError, match=r"(?s)SIGSEGV.*Segmentation fault"):
        game.step(action)
    game.close()
    assert not any(process.is_running() for process in processes.values())


@pytest.mark.slow
def test_a_player_who_repeats_the_teachers_actions_follows_it(taught: list[Turn]) -> None:
    with closing(open_game("stk", {})) as game:
        game.env.draws_pictures = False
        start = game.reset(SEED)
        for turn in taught[:10]:
            step = game.step(turn.action)
        strayed = math.dist(step.position, turn.info["position"])
        assert strayed < 0.2 * math.dist(step.position, start.position)

        for _ in range(5):
            before, step = step, game.step(as_action(KartControls(steer=1, acceleration=1)))
        (x, y), (new_x, new_y) = before.values["direction"], step.values["direction"]
        assert x * new_y - y * new_x < 0, "steering right turns clockwise on the map"
        speeds = [
            game.step(as_action(KartControls(brake=True))).values["velocity"][0] for _ in range(25)
        ]
        assert step.values["velocity"][0] > 5
        assert min(speeds) < -2


@pytest.mark.usefixtures("users_home")
@pytest.mark.slow
def test_an_engine_that_hangs_under_the_teacher_is_the_games_hang(tmp_path: Path) -> None:
    (tmp_path / "frozen.py").write_text(
        "import signal\n"
        "from playmimic.samples.stk.game import SuperTuxKart\n"
        "class Frozen(SuperTuxKart):\n"
        "    def step(self, action):\n"
        "        self._engine._process.send_signal(signal.SIGSTOP)\n"
        "        return super().step(action)\n"
    )
    call = "--player", "teacher", "--matches", 1, "--hang-seconds", 20, "--out", tmp_path
    refusal("record", "frozen.py:Frozen", *call, cwd=tmp_path)
    assert [(len(m), m.outcome.ending) for m in playmimic.load(tmp_path)] == [(1, "hang")]


@pytest.mark.slow
def test_a_killed_worker_leaves_nothing_but_the_cache(users_home: Path, tmp_path: Path) -> None:
    script = (
        "from playmimic.samples.stk.game import SuperTuxKart\n"
        "game = SuperTuxKart(); game.reset(); print(flush=True); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=tmp_path,
        env={**os.environ, "TMPDIR": str(tmp_path)},
    ) as worker:
        worker.stdout.readline()
        processes = family(psutil.Process(worker.pid))
        worker.kill()
    assert processes.keys() == {"engine", "display"}
    _, left = psutil.wait_procs(processes.values(), timeout=5)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in left)
    assert list(tmp_path.iterdir()) == []
    assert list(users_home.iterdir()) == [users_home / ".cache"]
    assert list((users_home / ".cache").iterdir()) == [users_home / ".cache" / "playmimic"]


@pytest.mark.usefixtures("users_home")
@pytest.mark.parametrize(
    ("options", "cure"),
    [
        ({"track": "lighthouse"}, "track must be one of .*stadium"),
        ({"opponents": 8}, "from 1 to 7"),
        ({"track": "cave", "opponents": 4}, "from 1 to 3"),
        ({"difficulty": "hard"}, "from 0 to 2"),
        ({"match_seconds": 0}, "above 0"),
        ({"data": 3}, "path of a folder"),
        ({"data": "nowhere"}, "apt install supertuxkart-data"),
    ],
)
def test_a_wrong_option_is_refused_with_its_cure(options: dict[str, Any], cure: str) -> None:
    with pytest.raises(InputError, match=cure):
        open_game("stk", options)


def test_a_step_keeps_a_single_ticks_press_and_one_of_the_pedals() -> None:
    braking, driving = KartControls(steer=1, brake=True), KartControls(steer=-1, acceleration=1)
    assert KartControls.held_for([braking] * 9 + [driving] * 3) == KartControls(
        steer=0.5, brake=True
    )
    assert KartControls.held_for(
        [braking._replace(fire_back=True)] + [driving] * 3
    ) == KartControls(steer=-0.5, acceleration=0.75, fire_back=True)


def test_an_axis_is_kept_within_its_limits_and_may_not_be_nan() -> None:
    assert from_action(as_action(KartControls(steer=-3, acceleration=-1))) == KartControls(steer=-1)
    with pytest.raises(ValueError, match=r'"steer".*NaN'):
        from_action(as_action(KartControls(steer=math.nan)))
