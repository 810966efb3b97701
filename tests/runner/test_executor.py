import os
from functools import partial

import gymnasium
import psutil
import pytest
from gymnasium import spaces

from playmimic.agents.players import choose_player
from playmimic.core.errors import BotError, InputError
from playmimic.core.game import FrameSkip, Game
from playmimic.core.heartbeat import Heartbeat
from playmimic.recordings.match import Match
from playmimic.recordings.schema import Header, new_batch
from playmimic.runner.executor import Pool
from playmimic.runner.match import Job, play_match
from playmimic.runner.worker import GameConfig
from tests.command import REPOSITORY, TRACK, TRACK_FILE, has_ended, wait_for
from tests.runner.track import scan


def play(folder, matches, player="steady", workers=2, max_steps=None, hang=30, **options):
    factory = choose_player(player)
    with Pool(GameConfig(TRACK, options, hang), workers) as pool:
        header = Header(spec=pool.spec(factory), batch=new_batch())
        jobs = [
            Job(header.numbered(n, 0), factory, folder, True, max_steps) for n in range(matches)
        ]
        played = [Match(result.path) for result in pool.play(jobs)]
    return sorted(played, key=lambda match: match.seed)


def have_ended(pids_file):
    def is_running(pid):
        try:
            return not has_ended(psutil.Process(pid))
        except psutil.NoSuchProcess:
            return False

    return not any(is_running(int(pid)) for pid in pids_file.read_text().split())


class Sketcher(gymnasium.Env):
    observation_space = action_space = spaces.Discrete(1)
    draws_pictures = True

    def reset(self, *, seed=None, options=None):
        self.drew = [self.draws_pictures]
        return 0, {}

    def step(self, action):
        self.drew.append(self.draws_pictures)
        return 0, 0.0, len(self.drew) == 5, False, {}


@pytest.mark.parametrize(
    ("every", "keep_pictures", "drawn"),
    [(3, False, [0, 3]), (0, False, []), (3, True, range(5)), (None, False, range(5))],
)
def test_a_game_draws_only_the_pictures_that_someone_needs(tmp_path, every, keep_pictures, drawn):
    def act(observation, info):
        return 0

    game, skipping = Game(Sketcher()), act if every is None else FrameSkip(act, every)
    header = Header(spec=game.spec, batch=new_batch(), seed=0)
    job = Job(header, lambda game: lambda seed: skipping, tmp_path, keep_pictures)
    assert play_match(job, game, Heartbeat(tmp_path / "heartbeat")).ending == "finished"
    assert game.env.drew == [step in drawn for step in range(5)]


@pytest.mark.slow
def test_each_way_to_fail_ends_one_match_and_leaves_no_process(tmp_path):
    faults = dict(enumerate(["raise", "exit", "segfault", "hang", "nan", "bad start"]))
    pids = tmp_path / "pids"
    matches = play(
        tmp_path, 7, hang=3, faults={str(n): fault for n, fault in faults.items()}, pids=str(pids)
    )
    assert [(match.outcome.ending, len(match), match.outcome.cause) for match in matches] == [
        ("crash", 5, "ZeroDivisionError: the physics gave up"),
        ("crash", 5, "The game exited with status 7."),
        ("crash", 5, "The game was ended by signal 11 (SIGSEGV)."),
        ("hang", 5, "The game gave no answer in 3 seconds."),
        ("crash", 5, 'The game gave NaN or infinity in the channel "place" at step 5.'),
        ("crash", 0, "RuntimeError: no such level"),
        ("finished", 12, None),
    ]
    assert all("go_wrong" in matches[seed].outcome.log for seed in (0, 2, 3))
    assert "own chatter" in matches[1].outcome.log
    wait_for(lambda: have_ended(pids))


@pytest.mark.parametrize(
    ("player", "cause"),
    [
        ("failing", "KeyError: 'speed'"),
        ("out_of_gears", '"gear" is [0], but must be 1 choice (1 to 3)'),
        ("between_gears", "not whole numbers"),
        ("sleeping", "The player gave no answer"),
    ],
)
@pytest.mark.slow
def test_a_players_failure_is_not_blamed_on_the_game(tmp_path, player, cause):
    (match,) = play(tmp_path, 1, f"{TRACK_FILE}:{player}", hang=2)
    assert match.outcome.ending == "bot-error"
    assert cause in match.outcome.cause


@pytest.mark.slow
def test_the_number_of_workers_changes_no_match(tmp_path):
    alone, shared = (
        [match.read_track().observations["place"].tolist() for match in matches]
        for matches in (play(tmp_path / str(n), 5, "random", workers=n) for n in (1, 3))
    )
    assert alone == shared
    assert alone[0] != alone[1]


def test_an_endless_match_runs_out_of_time_at_the_limit(tmp_path):
    (match,) = play(tmp_path, 1, steps=-1, max_steps=30)
    assert (len(match), match.outcome.ending, match.outcome.out_of_time) == (30, "finished", True)


def test_a_game_that_dies_on_opening_is_named_with_its_last_words():
    expected = r"dies_at_once exited with status 9(.|\n)*no graphics card"
    game = GameConfig(f"{TRACK_FILE}:dies_at_once")
    with Pool(game) as pool, pytest.raises(InputError, match=expected):
        pool.spec()


def test_a_crash_whose_message_is_no_text_is_still_kept(tmp_path):
    (match,) = play(tmp_path, 1, faults={"0": "bytes"})
    assert match.outcome.cause == "OSError: caf?.png"


@pytest.fixture
def scanned(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(REPOSITORY), prepend=os.pathsep)

    def scanned(fault, trouble):
        game = GameConfig(TRACK, {"faults": {"0": fault}}, hang_seconds=1, tracks_loads=True)
        with Pool(game, 1) as pool:
            header = Header(spec=pool.spec(), batch=new_batch(), seed=0)
            afterwards = partial(scan, trouble, os.getpid())
            job = Job(header, choose_player("steady"), tmp_path, False, afterwards=afterwards)
            (result,) = pool.play([job])
        return result

    return scanned


@pytest.mark.parametrize(
    ("fault", "trouble", "ending", "in_worker"),
    [
        (None, "slow", "finished", True),
        ("raise", None, "crash", True),
        ("segfault", None, "crash", False),
        (None, "exit", "finished", False),
    ],
)
@pytest.mark.slow
def test_a_match_is_scanned_in_its_worker_if_that_lives(scanned, fault, trouble, ending, in_worker):
    result = scanned(fault, trouble)
    assert result.ending == result.match.outcome.ending == ending
    assert (int(result.path.with_suffix(".pid").read_text()) != os.getpid()) == in_worker
    assert not any(name.endswith(".pid") for name in result.loaded)


def test_a_scan_that_fails_is_not_blamed_on_the_game(scanned, tmp_path):
    with pytest.raises(BotError, match="a detector's slip"):
        scanned(None, "raise")
    assert [Match(path).outcome.ending for path in tmp_path.glob("*.match")] == ["finished"]
