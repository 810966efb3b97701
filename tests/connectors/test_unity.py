import subprocess

import numpy as np
import pytest

import playmimic
from tests.command import REPOSITORY, run
from tests.connectors.configs import write_config, write_player
from tests.display import display, need  # noqa: F401

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def corridor(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corridor")
    sources = (
        REPOSITORY / "engines/unity/PlaymimicLink.cs",
        REPOSITORY / "tests/connectors/Corridor.cs",
    )
    options = "-warnaserror", "-r:System.Runtime.Serialization", f"-out:{folder}/corridor.exe"
    subprocess.run([need("mcs"), *options, *sources], check=True)
    # A locale with a decimal comma must not get into the JSON.
    more = "environment.LC_ALL = 'de_DE.UTF-8'"
    return write_config(folder, "engine", more, command=["mono", "corridor.exe"], start_seconds=60)


def test_every_part_of_the_protocol_comes_through_the_csharp_link(corridor, tmp_path):
    player = write_player(tmp_path, "{'walk': [0.5], 'shout': [step == 1], 'gait': 2}")
    call = "--set", "display=false", "--player", player, "--seed", 7, "--matches", 1
    run("record", corridor, *call, "--out", tmp_path)
    (match,) = playmimic.load(tmp_path)
    track, seen = match.read_track(), match.observation(2)
    assert (len(match), match.outcome.won, track.rewards.sum()) == (6, True, 6)
    assert (track.events, track.positions[3].tolist()) == ([(2, 'hé "ho"')], [3, 0.5])
    assert (seen["seed"].tolist(), seen["rgb"].shape) == ([7], (8, 12, 3))
    assert np.array_equal(seen["depth"], np.arange(96).reshape(8, 12))


def test_a_persons_own_input_comes_from_the_engine(corridor, tmp_path, display, monkeypatch):  # noqa: F811
    monkeypatch.setenv("DISPLAY", display)
    run("record", corridor, "--matches", 1, "--out", tmp_path)
    (match,) = playmimic.load(tmp_path)
    assert (len(match), match.action(0)["walk"].tolist(), match.action(0)["gait"]) == (4, [0.75], 2)
