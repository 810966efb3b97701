import hashlib
import math
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import check_env

pytest.importorskip("vizdoom")

import vizdoom

import playmimic
from playmimic.core.arrays import Values
from playmimic.samples.doom.game import Doom
from playmimic.samples.doom.teacher import FloorPlan, ScreenObject, Teacher
from playmimic.samples.realtime import Info
from tests.command import run


def controls(turn: float = 0, move: float = 0, fire: bool = False) -> Values:
    return {
        "turn": np.array([turn], np.float32),
        "move": np.array([move], np.float32),
        "fire": np.array([fire], np.int8),
    }


def taught_match(game: Doom, seed: int) -> Iterator[tuple[Values, float, Info]]:
    teacher = Doom.scripted_players["teacher"](seed)
    observation, info = game.reset(seed=seed)
    over = False
    while not over:
        observation, reward, _, over, info = game.step(teacher(observation, info))
        yield observation, reward, info


def fingerprint(game: Doom, seed: int) -> str:
    digest = hashlib.sha256()
    for observation, _, _ in taught_match(game, seed):
        for channel in observation.values():
            digest.update(channel.tobytes())
    return digest.hexdigest()


@pytest.fixture(scope="module")
def first_look() -> tuple[Values, Info]:
    with closing(Doom(bots=0)) as game:
        return game.reset(seed=0)


# Gymnasium can only try the other render modes of an environment that it made itself.
@pytest.mark.filterwarnings("error", "ignore:.*not having a spec")
@pytest.mark.slow
def test_it_passes_gymnasiums_checker() -> None:
    with closing(Doom(render_mode="rgb_array")) as game:
        check_env(game)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("bots", -1),
        ("bots", 8),
        ("bots", True),
        ("tics_per_step", 0),
        ("tics_per_step", 2.5),
        ("match_seconds", 0),
        ("match_seconds", math.nan),
        ("match_seconds", "long"),
        ("render_mode", "window"),
    ],
)
def test_a_bad_option_is_named(name: str, value: Any) -> None:
    with pytest.raises(ValueError, match=f"{name} must be"):
        Doom(**{name: value})


@pytest.mark.slow
def test_a_seed_repeats_whatever_was_played_before_or_beside_it() -> None:
    with closing(Doom(match_seconds=10)) as game, closing(Doom(match_seconds=10)) as other:
        first = fingerprint(game, seed=1)
        assert fingerprint(other, seed=2) != first
        assert fingerprint(other, seed=1) == first


def test_the_controls_and_the_clock_do_what_the_manual_says() -> None:
    with closing(Doom(bots=0, match_seconds=2, tics_per_step=5)) as game:
        assert (game.metadata["render_fps"], game.metadata["max_steps"]) == (7, 14)
        start, _ = game.reset(seed=0)
        turned, *_ = game.step(controls(turn=0.25))
        rotation = complex(*turned["direction"]) / complex(*start["direction"])
        assert np.angle(rotation, deg=True) == pytest.approx(-12.5, abs=0.1)
        moved, *_ = game.step(controls(move=1))
        assert moved["velocity"][0] > 3
        assert (moved["position"] - turned["position"]) @ turned["direction"] > 10
        with pytest.raises(ValueError, match="NaN"):
            game.step(controls(turn=math.nan))
        steps = [game.step(controls(fire=True)) for _ in range(12)]
        assert steps[-1][0]["ammunition"] < start["ammunition"]
        assert [truncated for _, _, _, truncated, _ in steps] == [False] * 11 + [True]


def test_a_player_who_is_killed_comes_back() -> None:
    with closing(Doom(match_seconds=600)) as game:
        steps = taught_match(game, seed=1)
        dead = next(observation for observation, *_, info in steps if "death" in info["events"])
        assert dead["health"] == 0
        afterwards = [next(steps) for _ in range(18)]
        assert any(observation["health"] > 0 for observation, *_ in afterwards)
        assert not any("death" in info["events"] for *_, info in afterwards)


@pytest.mark.slow
def test_a_rocket_that_kills_both_is_a_kill_and_a_death(monkeypatch: pytest.MonkeyPatch) -> None:
    class Cheating(vizdoom.DoomGame):
        def init(self) -> None:
            self.add_game_args("+sv_cheats 1")
            super().init()

    monkeypatch.setattr(vizdoom, "DoomGame", Cheating)
    deaths = []
    with closing(Doom()) as game:
        (observation, info), teacher = game.reset(seed=2), Teacher(2)
        for step in range(400):
            if step % 10 == 0 and not observation["weapon"][4]:
                for command in ("give rocketlauncher", "give ammo", "use rocketlauncher"):
                    game._engine.send_game_command(command)
            action = teacher(observation, info)
            if seen := [each for each in info["sightings"] if each.kind == "Player"]:
                target = min(seen, key=lambda each: each.distance)
                action = controls(1.5 * target.bearing, 1, target.distance < 80)
            observation, reward, _, _, info = game.step(action)
            deaths += [(reward, info["events"])] * ("death" in info["events"])
    assert (0, ["kill", "death"]) in deaths
    assert all(events == ["death"] for reward, events in deaths if reward < 0)


@pytest.mark.slow
def test_the_teacher_scores_and_roams() -> None:
    frags, kills, patches = 0.0, 0, set()
    with closing(Doom(match_seconds=60)) as game:
        for observation, reward, info in taught_match(game, seed=1):
            assert observation in game.observation_space
            frags += reward
            kills += info["events"].count("kill")
            patches.add(tuple(np.floor_divide(info["position"], 128)))
    assert kills >= frags >= 4
    # The largest closed room holds about 30 patches.
    assert len(patches) > 60


def test_the_teacher_turns_to_an_opponent_before_it_fires(
    first_look: tuple[Values, Info],
) -> None:
    observation, info = first_look

    def reaction(bearing: float) -> Values:
        return Teacher(0)(
            observation, {**info, "sightings": [ScreenObject("Player", bearing, 300)]}
        )

    assert reaction(0.6)["turn"] > 0 > reaction(-0.6)["turn"]
    assert not reaction(0.6)["fire"]
    assert reaction(0.01)["fire"]


def test_a_route_goes_round_a_wall() -> None:
    box = [(0, 0, 1000, 0), (1000, 0, 1000, 1000), (1000, 1000, 0, 1000), (0, 1000, 0, 0)]
    plan = FloorPlan(np.array([*box, (700, 0, 700, 400)], np.float32))
    route = [(600.0, 100.0)]
    for _ in range(20):
        route.append(plan.waypoint(route[-1], goal=(800, 96)))
    assert route[-1] == (800, 96)
    assert max(y for _, y in route) > 400


def test_a_match_opens_no_socket_and_leaves_nothing_behind(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capfd: pytest.CaptureFixture[str]
) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    before = set(psutil.Process().children())
    with closing(Doom()) as game:
        game.reset(seed=0)
        game.step(controls())
        started = set(psutil.Process().children()) - before
        assert started
        assert not any(process.net_connections("inet") for process in started)
    assert not any(process.is_running() for process in started)
    assert not list(tmp_path.iterdir())
    assert capfd.readouterr() == ("", "")


@pytest.mark.skipif(os.name != "posix", reason="the watchdog is a shell command")
@pytest.mark.slow
def test_the_engine_ends_when_python_is_killed(tmp_path: Path) -> None:
    program = (
        "from playmimic.samples.doom.game import Doom;"
        "game = Doom(); game.reset(); print(flush=True); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", program],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "TMPDIR": str(tmp_path)},
    ) as python:
        assert python.stdout
        python.stdout.readline()
        started = psutil.Process(python.pid).children()
        python.kill()
    assert started
    _, left = psutil.wait_procs(started, timeout=5)
    # A container may have nobody to reap an orphan.
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in left)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_bot_learns_from_the_pictures_when_to_fire_and_which_way_to_turn(tmp_path: Path) -> None:
    demos, file = tmp_path / "demos", tmp_path / "doom.bot"
    recorded = "--set", "match_seconds=60", "--matches", 4
    run("record", "doom", "--player", "teacher", *recorded, "--out", demos)
    run("train", demos, "--updates", 150, "--seed", 0, "--out", file)
    bot, taught, learned = playmimic.load_bot(file), [], []
    with closing(Doom(match_seconds=30)) as game:
        for seed in range(100, 104):
            (observation, info), teacher = game.reset(seed=seed), Teacher(seed)
            bot.reset(seed)
            for _ in range(game.metadata["max_steps"]):
                taught.append(teacher(observation, info))
                learned.append(bot.act(observation))
                observation, *_, info = game.step(taught[-1])

    def correlation(control: str) -> float:
        sides = ([action[control][0] for action in side] for side in (taught, learned))
        return np.corrcoef(*sides)[0, 1]

    # Opponents show in the pictures only. Three seeds gave about 0.5 and 0.33; chance gives 0.
    assert correlation("fire") > 0.25
    assert correlation("turn") > 0.15
