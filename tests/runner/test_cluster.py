"""A real Dask scheduler and two workers on loopback, each in a folder of its own."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import chdir, closing, suppress
from functools import partial

import dask.config
import distributed
import numpy as np
import psutil
import pytest
from distributed import Client

import playmimic
from playmimic.core.errors import InputError
from playmimic.runner.cluster.connection import Connection, _checked
from playmimic.runner.cluster.executor import ClusterExecutor
from playmimic.runner.executor import spec_for
from playmimic.runner.worker import GameConfig
from tests.command import REPOSITORY, THIN_ICE, TRACK_FILE, has_ended, refusal, run, start, wait_for
from tests.connectors.test_protocol import engine

pytestmark = pytest.mark.slow

GAME = "track.py:Track"
LAKES = sorted((REPOSITORY / "examples/lakes").glob("*.txt"))


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes, self.workers = folder, [], {}
        file = folder / "scheduler.json"
        self._start("scheduler", "--port", 0, "--scheduler-file", file, cwd=folder)
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add(self, *names):
        for name in names:
            (home := self.folder / name).mkdir()
            shutil.copy(TRACK_FILE, home)
            options = "--name", name, "--nthreads", 1, "--no-nanny", "--local-directory", home
            self.workers[name] = self._start("worker", self.address, *options, cwd=home)
        with Client(self.address) as client:
            wait_for(lambda: len(client.nthreads()) == len(self.workers))

    def replace(self, name):
        shutil.rmtree(self.folder / name)
        self.add(name)

    def games(self):
        return [game for worker in self.workers.values() for game in worker.children()]

    def stop(self):
        for process in self.processes:
            with suppress(psutil.Error):
                process.kill()
                process.wait()

    def _start(self, *arguments, cwd):
        quiet = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        command = [sys.executable, "-Pm", "dask", *map(str, arguments), *quiet]
        self.processes.append(psutil.Popen(command, cwd=cwd, stderr=subprocess.DEVNULL))
        return self.processes[-1]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        cluster.add("anvil", "bellows")
        yield cluster
    finally:
        cluster.stop()


@pytest.fixture
def desk(tmp_path):
    shutil.copy(TRACK_FILE, tmp_path)
    return tmp_path


def told(run_folder):
    report = json.loads((run_folder / "report.json").read_text())
    matches = [{**match, "file": None} for match in report["matches"]]
    return matches, [(one["id"], one["matches"], one["replays"]) for one in report["findings"]]


def test_a_cluster_gives_the_matches_and_findings_of_a_local_run(cluster, desk):
    faults = 'faults={"1": "raise", "3": "segfault"}'
    call = "playtest", GAME, "--set", faults, "--player", "random", "--matches", 6
    run(*call, "--out", "here", status=1, cwd=desk)
    run(*call, "--out", "there", "--cluster", cluster.address, status=1, cwd=desk)
    assert told(desk / "there") == told(desk / "here")
    assert len(told(desk / "there")[1]) == 2
    here, there = (playmimic.load(desk / name / "matches") for name in ("here", "there"))
    for ours, theirs in zip(here, there, strict=True):
        assert np.array_equal(ours.observation(-1)["place"], theirs.observation(-1)["place"])
    assert not cluster.games()


def test_a_cluster_explores_and_survives_a_game_that_ends_its_workers(cluster, desk):
    faults = 'faults={"1": "segfault"}'
    call = "explore", GAME, "--set", faults, "--steps", 4000, "--cluster", cluster.address
    run(*call, "--out", "there", status=1, cwd=desk)
    report = json.loads((desk / "there/report.json").read_text())
    assert [one["kind"] for one in report["findings"]] == ["crash"]
    assert report["coverage"]["places"] > 5


def test_a_game_that_only_the_workers_have_is_playtested(cluster, tmp_path):
    call = "playtest", GAME, "--player", "steady", "--matches", 1, "--out", "run"
    run(*call, "--cluster", cluster.address, cwd=tmp_path)
    assert len(playmimic.load(tmp_path / "run/matches")) == 1


def test_a_bot_that_only_this_machine_has_rates_levels_as_it_does_here(cluster, desk):
    run("record", THIN_ICE, "--player", "random", "--matches", 6, "--out", "demos", cwd=desk)
    run("train", "demos", "--out", "skater.bot", cwd=desk)
    call = "levels", "rate", THIN_ICE, *LAKES, "--bot", "skater.bot", "--matches", 20
    run(*call, "--out", "here", cwd=desk)
    run(*call, "--out", "there", "--cluster", cluster.address, cwd=desk)
    here, there = ((desk / name / "levels.csv").read_text() for name in ("here", "there"))
    assert there == here
    assert len(playmimic.load(desk / "there/losing-plays")) == len(LAKES)


def test_a_script_that_the_workers_lack_is_sent_to_them(cluster, desk):
    (desk / "mine.py").write_text("calm = lambda seed: lambda *_: {'push': [0.25], 'gear': 1}")
    call = "playtest", GAME, "--player", "mine.py:calm", "--matches", 2, "--out", "run"
    run(*call, "--cluster", cluster.address, cwd=desk)
    assert [m.action(0)["push"] for m in playmimic.load(desk / "run/matches")] == [0.25, 0.25]


def test_a_worker_without_the_game_or_with_another_version_is_named(cluster, desk):
    call = "--player", "random", "--out", "run", "--cluster", cluster.address
    shutil.copy(TRACK_FILE, desk / "new.py")
    shutil.copy(TRACK_FILE, cluster.folder / "anvil/new.py")
    said = refusal("playtest", "new.py:Track", *call, cwd=desk)
    assert "new.py does not exist" in said and "bellows" in said
    (cluster.folder / "bellows/new.py").write_text(TRACK_FILE.read_text() + "\nSPEED = 2\n")
    said = refusal("playtest", "new.py:Track", *call, cwd=desk)
    assert "bellows has another version of new.py" in said
    assert not (desk / "run").exists()


def test_workers_with_a_stale_module_of_the_game_give_no_verdict(cluster, desk):
    homes = desk, cluster.folder / "anvil", cluster.folder / "bellows"
    for home in homes:
        (home / "split.py").write_text("import rules\nfrom track import Track\n")
        (home / "rules.py").write_text("SPEED = 2" if home is desk else "SPEED = 1")
    call = "--player", "random", "--out", "run", "--cluster", cluster.address
    said = refusal("playtest", "split.py:Track", *call, cwd=desk)
    assert "has another version of rules.py than this machine" in said
    assert not playmimic.load(desk / "run/matches")


def test_workers_with_two_builds_of_a_program_are_refused(cluster, tmp_path):
    for name in cluster.workers:
        (folder := cluster.folder / name / "build").mkdir()
        engine(folder)
        (folder / "game.pck").write_text(name)
    call = "--player", "random", "--matches", 1, "--out", "run", "--cluster", cluster.address
    said = refusal("playtest", "build/game.toml", *call, cwd=tmp_path)
    assert "has another version of build/game.pck than the worker" in said


def test_a_worker_that_was_not_there_at_the_start_is_checked_too(cluster, desk):
    (desk / "track.py").write_text(TRACK_FILE.read_text() + "\nSPEED = 2\n")
    with (
        chdir(desk),
        closing(Connection(cluster.address)) as connection,
        ClusterExecutor(connection, GameConfig(GAME), None) as executor,
        pytest.raises(InputError, match="has another version of track"),
    ):
        executor.ask(partial(spec_for, None))  # Not `spec`, which a late worker misses.


@pytest.mark.parametrize("machine", ["scheduler", "worker"])
def test_another_version_of_dask_is_named_in_one_sentence(cluster, desk, machine):
    def pretend(dask_scheduler=None, dask_worker=None, version=None):
        server = dask_scheduler or dask_worker
        versions = server.versions()
        versions["packages"] |= {"distributed": version} if version else {}
        server.handlers["versions"] = lambda packages=None: versions

    call = "playtest", GAME, "--player", "random", "--out", "run", "--cluster", cluster.address
    with Client(cluster.address) as client:
        there = client.run if machine == "worker" else client.run_on_scheduler
        there(pretend, version="2025.1.0")
        try:
            said = refusal(*call, cwd=desk)
        finally:
            there(pretend)
    assert f"The {machine}" in said
    assert "has Dask 2025.1.0" in said and f"has Dask {distributed.__version__}" in said


def test_a_worker_that_joins_later_has_its_versions_checked(cluster, monkeypatch):
    with closing(Connection(cluster.address)) as connection:
        facts = cluster.folder / "stale/playmimic-0.0.1.dist-info"
        facts.mkdir(parents=True)
        (facts / "METADATA").write_text("Name: playmimic\nVersion: 0.0.1\n")
        monkeypatch.setenv("PYTHONPATH", str(facts.parent), prepend=os.pathsep)
        cluster.add("latecomer")
        try:
            with pytest.raises(InputError, match=r"has playmimic 0\.0\.1"):
                connection.workers()
        finally:
            cluster.workers.pop("latecomer").kill()
            with Client(cluster.address) as client:
                wait_for(lambda: len(client.nthreads()) == len(cluster.workers))


def test_nothing_goes_to_another_machine_unencrypted_unless_dask_is_told_so():
    address = "tcp://192.0.2.1:8786"  # It is reserved for examples, and nothing is sent to it.
    with pytest.raises(InputError, match="is not encrypted"):
        _checked(address)
    with dask.config.set({"distributed.comm.require-encryption": False}):
        assert _checked(address) == address


def test_a_reply_that_takes_over_a_second_to_fetch_arrives(cluster):
    class SlowReply:
        status = "finished"

        def result(self, timeout):
            if timeout < 3:
                raise TimeoutError
            return "the match"

    with closing(Connection(cluster.address)) as connection:
        assert "the match" in [connection.receive(SlowReply()) for _ in range(2)]


def test_a_lost_workers_match_is_played_elsewhere_and_is_no_finding(cluster, desk):
    gate = desk / "gate"
    options = "--set", 'faults={"2": "wait"}', "--set", f"gate={gate}"
    call = "playtest", GAME, *options, "--player", "steady", "--matches", 8, "--out", "run"
    with start(*call, "--cluster", cluster.address, cwd=desk) as playtest:
        wait_for(lambda: (desk / "gate.reached").exists())
        holder = psutil.Process(int((desk / "gate.reached").read_text()))
        name = next(name for name, one in cluster.workers.items() if one == holder.parent())
        cluster.workers.pop(name).kill()
        wait_for(lambda: has_ended(holder))
        gate.touch()
        errors = playtest.communicate()[1]
    assert playtest.returncode == 0, errors
    matches, findings = told(desk / "run")
    assert [(m["seed"], m["ending"]) for m in matches] == [(n, "finished") for n in range(8)]
    assert not findings
    cluster.replace(name)


@pytest.mark.parametrize(
    ("address", "said"),
    [("127.0.0.1:port", "is no scheduler's address"), ("tls://127.0.0.1:1", "needs a certificate")],
)
def test_an_address_that_cannot_work_is_refused_before_connecting(address, said):
    with pytest.raises(InputError, match=said):
        Connection(address)


def test_a_scheduler_that_does_not_answer_is_a_clear_error(desk):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        call = "playtest", GAME, "--player", "random", "--out", "run", "--cluster", address
        assert f"No Dask scheduler answers at {address}" in refusal(*call, cwd=desk)
