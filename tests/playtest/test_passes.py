"""Builds that must not pass, and builds that must."""

import json
import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from playmimic.agents.players import choose_player
from playmimic.core.errors import InputError
from playmimic.playtest.playtest import playtest
from playmimic.report.tickets import ticket
from playmimic.report.write import write_report
from playmimic.runner.record import record
from playmimic.runner.worker import GameConfig
from tests.command import REPOSITORY, refusal, run

pytestmark = pytest.mark.slow

FILE = REPOSITORY / "tests/playtest/corridor.py"
GAME = f"{FILE}:Corridor"


def play(folder, faults=None, matches=2, game=GAME, options=(), player="walker", **rest):
    choice = GameConfig(game, {"faults": faults, **dict(options)}, hang_seconds=1.5)
    who = choose_player(player)
    return playtest(choice, who, folder, player_name=player, matches=matches, workers=1, **rest)


def gist(report):
    return [(one.kind, one.status, one.matches) for one in report.data.findings]


def failed_tests(folder):
    cases = ElementTree.parse(folder / "junit.xml").findall(".//testcase[failure]")
    return {case.get("name"): case.find("failure").text for case in cases}


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    play(folder := tmp_path_factory.mktemp("sound"), build="1.0")
    return folder


@pytest.fixture(scope="module")
def crashing(tmp_path_factory):
    play(folder := tmp_path_factory.mktemp("crashing"), {"all": "raise"}, build="1.1")
    return folder


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("exit audio device lost", "exit save file corrupt"),
        ("segfault loading the atlas", "segfault mixing the music"),
        ("door", "sound"),
    ],
)
def test_two_faults_are_two_findings_and_each_stays_one(tmp_path, first, second):
    (old,) = play(tmp_path / "a", {"all": first}).data.findings
    assert old.replays.reproduced == old.replays.tried == 2
    (accepted := tmp_path / "accepted").write_text(old.id)
    report = play(tmp_path / "b", {"0": second, "1": first}, accepted=accepted)
    new, known = report.data.findings
    assert (new.status, new.seeds, known.id, known.status) == ("new", (0,), old.id, "known")
    assert report.fails


def test_a_silent_exit_is_known_by_its_place(tmp_path):
    play(tmp_path / "a", {"all": "exit"})
    report = play(tmp_path / "b", {"all": "exit"}, options={"at": 55}, against=tmp_path / "a")
    assert gist(report) == [("crash", "new", 2), ("crash", "fixed", 0)]


def test_a_build_that_stops_telling_something_fails_and_the_check_is_named(tmp_path, sound):
    report = play(tmp_path, options={"tells": []}, against=sound)
    assert (report.data.verdict, report.fails) == ("worse", True)
    assert report.data.against.lost_checks.keys() >= {"stuck", "out-of-bounds", "wins"}
    assert 'info["position"]' in failed_tests(tmp_path)["Nothing traps the player"]
    assert 'info["position"]' in " ".join(report.lead)


def test_a_fault_that_other_seeds_miss_is_not_fixed(tmp_path):
    play(tmp_path / "a", {"0": "raise"})
    report = play(tmp_path / "b", {"0": "raise"}, matches=6, seed=50, against=tmp_path / "a")
    assert gist(report) == [("crash", "known", 0)]
    assert gist(play(tmp_path / "c", seed=50, against=tmp_path / "a")) == [("crash", "fixed", 0)]


def test_replays_status_says_whether_the_fault_is_back(crashing):
    (finding,) = json.loads((crashing / "report.json").read_text())["findings"]
    call = "replay", crashing, finding["id"]
    assert "Reproduced" in run(*call, status=1)
    assert "was not reproduced" in run(*call, "--set", "faults=null")
    said = run(*call, "--set", "pace=0.5", status=125)
    assert "cannot be told" in said and "not reproduced" not in said
    assert "cannot be told" in run(*call, "--set", 'faults={"all": "exit"}', status=125)


def test_a_ticket_has_every_seed_and_a_command_for_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report = play(Path("my run"), {"all": "raise"}, matches=3)
    lines = ticket(*report.data.findings, report.analysis).split("\n")
    facts = dict(line.partition(": ")[::2] for line in lines)
    assert facts["Seeds"] == "0, 1, 2"
    run(*shlex.split(facts["To reproduce"])[1:], status=1, cwd=tmp_path.parent)


def test_junit_names_a_test_alike_in_every_build(sound, crashing):
    suites = [ElementTree.parse(each / "junit.xml").find("testsuite") for each in (sound, crashing)]
    assert suites[0].get("name") == suites[1].get("name")
    assert suites[1].find("properties/property").get("value") == "1.1"


def test_a_game_is_reset_before_it_is_asked_for_its_level(sound):
    assert (sound / "level.png").exists()
    assert "No fault was found" in run("check", GAME)


def test_a_missing_baseline_does_not_turn_a_worse_build_into_a_pass(tmp_path, sound):
    before = shutil.copytree(sound, tmp_path / "a")
    assert play(tmp_path / "b", options={"tells": []}, against=before).fails
    shutil.rmtree(before / "matches")
    with pytest.raises(InputError, match="holds no matches"):
        write_report(tmp_path / "b")
    shutil.rmtree(before)
    with pytest.raises(InputError, match="no longer there"):
        write_report(tmp_path / "b")
    with pytest.raises(InputError, match="no longer there"):
        play(tmp_path / "b", options={"tells": []})


BUILD = """
import os, pathlib, sys
sys.path.append({tests!r})
import rules
from corridor import Corridor

def make(**options):
    is_broken = rules.BROKEN or pathlib.Path({data!r}).read_text() or os.environ.get("BROKEN")
    return Corridor(faults={{os.environ.get("SEED", "all"): "raise"}} if is_broken else None)
"""


@pytest.fixture
def build(tmp_path):
    (tmp_path / "rules.py").write_text("BROKEN = False")
    (tmp_path / "level.dat").write_text("")
    text = BUILD.format(tests=str(FILE.parent), data=str(tmp_path / "level.dat"))
    (tmp_path / "game.py").write_text(text)
    return f"{tmp_path}/game.py:make"


@pytest.mark.parametrize(
    ("change", "matches"),
    [("rules.py", 2), ("environment", 2), ("rules.py", 3), ("level.dat", 3), ("environment", 3)],
)
def test_no_match_of_another_build_is_kept(tmp_path, build, monkeypatch, change, matches):
    assert not play(tmp_path / "run", game=build).fails
    if change == "environment":
        monkeypatch.setenv("BROKEN", "1")
    else:
        (tmp_path / change).write_text("BROKEN = True")
    report = play(tmp_path / "run", game=build, matches=matches)
    assert [match.ending for match in report.data.matches] == ["crash"] * matches
    assert len(write_report(tmp_path / "run/previous").data.matches) == 2


def test_a_change_that_one_of_many_kept_matches_would_meet_is_noticed(tmp_path, build, monkeypatch):
    play(tmp_path / "run", game=build, matches=8)
    monkeypatch.setenv("BROKEN", "1")
    monkeypatch.setenv("SEED", "6")
    assert gist(play(tmp_path / "run", game=build, matches=9)) == [("crash", "new", 1)]
    (tmp_path / "rules.py").write_text("a typo")
    (finding,) = json.loads((tmp_path / "run/report.json").read_text())["findings"]
    assert "failed to load" in run("replay", tmp_path / "run", finding["id"], status=125)


def test_more_matches_of_the_same_build_are_added(tmp_path, build):
    first = play(tmp_path / "run", game=build).data.matches
    assert play(tmp_path / "run", game=build, matches=3).data.matches[:2] == first


def test_a_baseline_that_was_played_anew_in_the_new_build_is_refused(tmp_path, build):
    play(tmp_path / "a", game=build)
    (tmp_path / "rules.py").write_text("BROKEN = True")
    play(tmp_path / "b", game=build, against=tmp_path / "a")
    play(tmp_path / "a", game=build, matches=3)
    assert write_report(tmp_path / "b").data.verdict == "worse"
    with pytest.raises(InputError, match="played anew, in another build"):
        play(tmp_path / "b", game=build, matches=3, against=tmp_path / "a")


def test_a_build_that_changes_between_two_matches_gets_no_verdict(tmp_path, build):
    with (tmp_path / "rules.py").open("a") as file:
        file.write("\nBROKEN = True")
    saboteur = f"{tmp_path}/player.py:edit"
    (tmp_path / "player.py").write_text(
        "import subprocess\n"
        "def edit(seed):\n"
        f"    seed == 1 and subprocess.run(['sh', '-c', 'echo >> {tmp_path}/rules.py'])\n"
        "    return lambda *_: [1]\n"
    )
    with pytest.raises(InputError, match=r"rules\.py"):
        play(tmp_path / "run", game=build, player=saboteur, matches=3)
    assert not (tmp_path / "run/report.json").exists()


def test_recordings_among_a_runs_matches_are_neither_counted_nor_removed(tmp_path, sound):
    record(GameConfig(GAME), tmp_path / "demos", player="walker", matches=1, seed=77)
    with pytest.raises(InputError, match="folder of recordings"):
        play(tmp_path / "demos")
    folder = shutil.copytree(sound, tmp_path / "run")
    (recording,) = (tmp_path / "demos").glob("*.match")
    shutil.copy(recording, folder / "matches")
    assert [match.seed for match in play(folder, overwrite=True).data.matches] == [0, 1]
    assert (folder / "matches" / recording.name).exists()


def test_no_file_holds_a_secret_or_the_home_folder(tmp_path, monkeypatch):
    home, secret = tmp_path / "some-home", "hunter2&<co>"
    (home / "game").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(home))
    game = f"{shutil.copy(FILE, home / 'game')}:Corridor"
    given = "--set", f"api_token={secret}"
    faults = "--set", 'faults={"0": "raise", "1": "segfault"}'
    run("record", game, "--player", "walker", "--matches", 1, "--out", home / "demos", *given)
    run("inspect", home / "demos", "--page", home / "demos/page.html")
    call = "playtest", game, "--player", "walker", "--matches", 2, "--reference", "demos"
    run(*call, "--out", "run", *given, *faults, status=1, cwd=home)
    for file in (*home.glob("run/**/*.*"), *home.glob("demos/*")):
        assert b"hunter2" not in file.read_bytes() and b"some-home" not in file.read_bytes(), file

    run("report", home / "run", status=1)
    report = json.loads((home / "run/report.json").read_text())
    assert report["reference"]["matches"] == 1
    for finding in report["findings"]:
        assert "--set api_token=" in refusal("replay", home / "run", finding["id"])
        run("replay", home / "run", finding["id"], *given, status=1)
