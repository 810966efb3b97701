import json
import shutil
from xml.etree import ElementTree

import pytest

import playmimic
from playmimic.agents.players import NamedPlayer
from playmimic.core.errors import InputError
from playmimic.findings.accepted import line_for
from playmimic.playtest.playtest import playtest
from playmimic.playtest.replay import Overrides, replay
from playmimic.report.write import write_report
from playmimic.runner.record import record
from playmimic.runner.worker import GameConfig
from tests.command import REPOSITORY, refusal, run

pytestmark = pytest.mark.slow

LANE = f"{REPOSITORY}/tests/playtest/lane.py:Lane"
AS_PLAYED = Overrides(game=None, options={}, hang_seconds=None, watch=False)


def play(folder, matches=3, given=None, game=LANE, **options):
    choice, walker = GameConfig(game, options), NamedPlayer("walker")
    rest = {"player_name": "walker", "matches": matches, "workers": 1, **(given or {})}
    return playtest(choice, walker, folder, **rest)


def steps_with_pictures(match):
    return [t for t in range(len(match)) if match.observation(t)["rgb"] is not None]


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    play(folder, matches=8, given={"seed": 40, "build": "1.0"}, sees=True)
    return folder


def test_a_snag_fails_the_build_with_evidence_that_replays(tmp_path, sound):
    call = "playtest", LANE, "--player", "walker", "--set", "fault=snag", "--out", tmp_path
    said = run(*call, "--against", sound, "--build", "1.1", "--workers", 1, status=1)
    report = json.loads((tmp_path / "report.json").read_text())
    (finding,) = report["findings"]
    assert [match["seed"] for match in report["matches"]] == list(range(40, 48))
    assert (report["verdict"], finding["kind"], finding["blame"]) == ("worse", "stuck", "game")
    assert finding["position"] == pytest.approx([30, 10], abs=1)
    assert finding["replays"] == {"tried": 3, "reproduced": 3, "divergence": None}
    assert "This build is worse than 1.0." in said
    assert len(list(tmp_path.glob("clips/*/*.jpg"))) == 51

    failures = ElementTree.parse(tmp_path / "junit.xml").findall(".//failure")
    assert len(failures) == 2
    assert "Build: 1.1" in failures[0].text
    assert f"Reproduced {finding['id']}" in run("replay", tmp_path, finding["id"], status=1)
    mended = Overrides(None, {"fault": None}, None, watch=False)
    assert "was not reproduced" in replay(tmp_path, finding["id"], mended).words
    with pytest.raises(InputError, match=f"it has {finding['id']}"):
        replay(tmp_path, "stuck-0000", AS_PLAYED)

    (fixed,) = write_report(shutil.copytree(sound, tmp_path / "next"), tmp_path).data.findings
    assert (fixed.id, fixed.status, fixed.may_be_luck) == (finding["id"], "fixed", False)


def test_a_wall_that_was_always_there_is_the_players_fault(tmp_path):
    report = play(tmp_path, fault="wall")
    assert [(one.kind, one.blame) for one in report.data.findings] == [("stuck", "bot")]
    assert not report.fails
    assert not ElementTree.parse(tmp_path / "junit.xml").findall(".//failure")


def test_recordings_that_are_now_stopped_show_a_new_wall_without_an_earlier_run(tmp_path):
    record(GameConfig(LANE), tmp_path / "demos", player="walker", matches=3, workers=1)
    (finding,) = play(
        tmp_path / "run", given={"reference": tmp_path / "demos"}, fault="wall"
    ).data.findings
    assert finding.blame == "game"
    assert "3 older matches played again" in finding.evidence
    match = playmimic.load(tmp_path / "demos")[0]
    assert "repeated the match exactly, for 150 steps" in replay(match.path, None, AS_PLAYED).words


def test_a_game_that_does_not_repeat_names_the_step_and_still_gets_its_blame(tmp_path):
    (finding,) = play(tmp_path, fault="snag", shaky=True).data.findings
    assert (finding.blame, finding.replays.divergence.step) == ("game", 7)
    assert "step 7 is the first that differs" in replay(tmp_path, finding.id, AS_PLAYED).words


def test_pictures_are_kept_only_around_findings_even_of_a_killed_game(tmp_path, sound):
    assert not steps_with_pictures(playmimic.load(sound / "matches")[0])
    (finding,) = play(tmp_path, matches=1, fault="segfault", sees=True).data.findings
    (match,) = playmimic.load(tmp_path / "matches")
    assert steps_with_pictures(match) == list(range(len(match) - 30, len(match)))
    assert finding.replays.reproduced == 1
    assert "data:image/webp" in (tmp_path / "report.html").read_text("utf-8")


def test_every_picture_is_kept_if_that_is_asked_for(tmp_path):
    play(tmp_path, matches=1, given={"keep_pictures": True}, sees=True)
    assert len(steps_with_pictures(playmimic.load(tmp_path / "matches")[0])) == 150


def test_an_accepted_finding_no_longer_fails_the_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report = play(tmp_path / "run", matches=1, fault="hole", sees=True)
    (finding,) = report.data.findings
    assert report.fails and report.data.matches[0].ending == finding.kind == "out-of-bounds"
    (tmp_path / "accepted-findings.txt").write_text(f"{line_for(finding)}  # a secret way\n")
    report = write_report(tmp_path / "run")
    assert not report.fails and report.data.findings[0].accepted == "a secret way"


def test_a_lower_score_alone_is_worse_and_the_same_build_is_the_same(tmp_path, sound):
    report = play(tmp_path / "poor", matches=None, given={"against": sound}, points=0.67)
    assert (report.data.verdict, report.data.findings, report.fails) == ("worse", [], True)
    twin = shutil.copytree(sound, tmp_path / "twin")
    assert write_report(twin, against=sound).data.verdict == "same"


def test_wrong_runs_to_compare_with_are_refused_before_any_match(tmp_path, sound):
    with pytest.raises(InputError, match="itself"):
        play(sound, given={"against": sound})
    call = "playtest", LANE, "--player", "walker", "--out", tmp_path / "run"
    assert "is not a run" in refusal(*call, "--against", tmp_path)
    assert not (tmp_path / "run").exists()


def test_a_game_that_came_inside_a_run_is_not_started_unasked(tmp_path):
    game = shutil.copy(LANE.rpartition(":")[0], tmp_path)
    play(tmp_path, matches=1, game=f"{game}:Lane")
    with pytest.raises(InputError, match="only if you name it"):
        replay(playmimic.load(tmp_path / "matches")[0].path, None, AS_PLAYED)
