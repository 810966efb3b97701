import subprocess
import sys

import pytest

from playmimic import samples

MATCHES = """
import hashlib, sys
import numpy as np
from playmimic.samples.arena.game import Arena
from playmimic.samples.rogue.game import Rogue

def play(game, player, steps):
    act, (observation, info) = game.scripted_players[player](1), game.reset(seed=1)
    for step in range(steps):
        game.draws_pictures = step % 20 == 0
        observation, reward, is_over, _, info = game.step(act(observation, info))
        channels = b"".join(channel.tobytes() for channel in observation.values())
        print(hashlib.sha256(channels).hexdigest(), reward, info)
        if is_over:
            break

play(Arena(frames_per_step=6, opponents=7), "hunter", 100)
play(rogue := Rogue(first_day=9, food=300), "collector", 100)
rng = np.random.default_rng(0)
for _ in range(20):
    batch = rogue.start_matches(rogue.random_level(rng), range(4))
    for _ in range(3):
        print(batch.step(rng.integers(4, size=4)), batch.look()[0].tolist())
"""


def printed_by(program: str) -> list[str]:
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", program]
    return subprocess.check_output(command, text=True).splitlines()


@pytest.mark.slow
def test_plain_python_plays_the_same_matches() -> None:
    assert samples.HAS_NUMBA
    assert printed_by(f"import sys\nsys.modules['numba'] = None{MATCHES}") == printed_by(MATCHES)


def test_only_the_games_that_numba_speeds_up_get_the_hint(monkeypatch: pytest.MonkeyPatch) -> None:
    assert samples.speed_hint("arena") is None
    monkeypatch.setattr(samples, "HAS_NUMBA", False)
    names = [*samples.SAMPLES, "game.toml"]
    assert [name for name in names if samples.speed_hint(name)] == ["arena", "rogue"]
    assert 'pip install "playmimic[samples]"' in samples.speed_hint("rogue")
