import json
import math
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pytest

from playmimic.core.errors import InputError
from playmimic.report.write import summary_of, write_report
from tests.report.runs import Lap, make_run

pytestmark = pytest.mark.filterwarnings("error")


def report_json(run: Path) -> Any:
    write_report(run)
    return json.loads((run / "report.json").read_text("utf-8"), parse_constant=pytest.fail)


def page(run: Path) -> str:
    write_report(run)
    return (run / "report.html").read_text("utf-8")


def test_the_json_holds_the_public_fields(tmp_path: Path) -> None:
    tested = [Lap(score=3, events=("kill", "kill", "death")), Lap(score=1)]
    data = report_json(make_run(tmp_path, tested, [Lap()] * 3))
    promised = {
        "seed": 0,
        "steps": 100,
        "score": 3,
        "won": None,
        "time_alive": 1,
        "ending": "finished",
        "events": {"kill": 2, "death": 1},
    }
    assert data["matches"][0].items() >= promised.items()
    assert (data["version"], data["findings"], data["verdict"]) == (1, [], None)
    likeness, bots = data["likeness"], data["bots"]
    assert likeness["between_references"].keys() == likeness["floor"].keys() == {"kl", "cc", "sim"}
    assert likeness["sim"] > likeness["floor"]["sim"]
    assert [bots[key]["mean"] for key in ("score", "kills", "share_with_kill")] == [2, 1, 0.5]
    assert data["reference"]["kills"]["mean"] == 0


@pytest.mark.parametrize(
    ("lap", "headline"),
    [
        (Lap(), "The bot uses the map much like the recordings."),
        (Lap(score=9), "The bot uses the map much like the recordings, but its results differ."),
        (Lap(steps=30), "The bot uses the map only partly like the recordings."),
        (Lap(blocked_at=3), "The bot uses the map very differently from the recordings."),
        (
            Lap(has_positions=False, score=9),
            "The bot's results differ from those of the recordings.",
        ),
        (Lap(steps=0, ending="crash"), "No match got under way."),
    ],
)
@pytest.mark.slow
def test_the_headline_says_how_close_the_bot_is(tmp_path: Path, lap: Lap, headline: str) -> None:
    words = summary_of(write_report(make_run(tmp_path, [lap] * 5, [Lap()] * 5)))
    assert headline in words.splitlines()[:2]


def test_a_bot_with_a_hot_spot_of_its_own_is_only_partly_alike(tmp_path: Path) -> None:
    report = write_report(make_run(tmp_path, [Lap()] * 6 + [Lap(blocked_at=5)], [Lap()] * 5))
    assert "only partly" in report.headline
    assert "The bot got stuck for good in 1 of 7 matches." in report.lead


def test_only_a_match_that_ran_out_of_time_is_stuck_for_good(tmp_path: Path) -> None:
    tested = [
        Lap(blocked_at=40),
        Lap(blocked_at=40, steps=80, by_rules=True),
        Lap(blocked_at=40, won=True),
        Lap(blocked_at=40, steps=80, ending="interrupted"),
    ]
    matches = report_json(make_run(tmp_path, tested))["matches"]
    assert [(match["ending"], match["time_alive"]) for match in matches] == [
        ("stuck", 0.4),
        ("finished", 1),
        ("finished", 1),
        ("interrupted", 1),
    ]


@pytest.mark.parametrize(
    ("lap", "plan_limit"),
    [
        (Lap(blocked_at=40, max_steps=None), 100),
        (Lap(blocked_at=40, max_steps=None), None),
        (Lap(blocked_at=40, max_steps=None), 100_000),
        (Lap(blocked_at=40, max_steps=5000), 100),
        (Lap(blocked_at=40, max_steps=None, by_rules=True), None),
    ],
)
def test_the_allowed_time_is_the_limit_that_applied(
    tmp_path: Path, lap: Lap, plan_limit: int | None
) -> None:
    data = report_json(make_run(tmp_path, [lap] * 2, max_steps=plan_limit))
    assert data["bots"]["time_alive"]["mean"] == 0.4


def test_an_interrupted_match_is_left_out_of_averages_and_that_is_said(tmp_path: Path) -> None:
    run = make_run(tmp_path, [Lap(score=6), Lap(steps=5, score=0, ending="interrupted")], matches=9)
    report = write_report(run)
    assert report.data.bots.score and report.data.bots.score.mean == 6
    assert "leave out 1 match of the run" in summary_of(report)
    assert "2 of its 9 planned matches" in page(run)


def test_recordings_that_were_all_interrupted_still_count(tmp_path: Path) -> None:
    data = report_json(make_run(tmp_path, [Lap()], [Lap(score=4, ending="interrupted")]))
    assert data["reference"]["score"]["mean"] == 4
    assert any("No match of the recordings reached its end" in text for text in data["cautions"])


def test_an_imported_table_has_unknown_results_not_zero(tmp_path: Path) -> None:
    imported = Lap(score=0, header={"has_rewards": False, "source": "digest"})
    data = report_json(make_run(tmp_path, [Lap(events=("kill",), won=True)], [imported] * 2))
    assert [data["reference"][key] for key in ("score", "kills", "win_rate")] == [None] * 3
    assert data["likeness"] is not None


def test_a_bare_game_gets_nulls_and_advice_but_no_kill_rows(tmp_path: Path) -> None:
    run = make_run(tmp_path, [Lap(has_positions=False)] * 2)
    data = report_json(run)
    assert data["likeness"] is data["reference"] is data["bots"]["kills"] is None
    assert data["matches"][0]["time_alive"] is None
    shown, advice = page(run).split('id="not-measured"')
    assert "kill" not in shown.lower()
    assert "--reference" in advice
    assert "info[&#34;position&#34;]" in advice
    assert "Not checked: stuck, out-of-bounds, unreached." in summary_of(write_report(run))
    assert len(ElementTree.parse(run / "junit.xml").findall(".//skipped")) == 9  # all but two kinds


@pytest.mark.parametrize("score", [float("nan"), float("inf"), 1e308])
def test_a_broken_reward_is_an_unknown_score(tmp_path: Path, score: float) -> None:
    data = report_json(make_run(tmp_path, [Lap(score=score), Lap(score=2)]))
    assert data["matches"][0]["score"] is None
    assert data["bots"]["score"] == {"mean": 2, "interval": None, "matches": 1}


def test_crashes_and_hangs_are_faults_of_the_game(tmp_path: Path) -> None:
    crash = Lap(steps=8, ending="crash", cause="KeyError: door")
    run = make_run(tmp_path, [crash, crash, Lap(steps=0, ending="hang"), Lap()])
    report = write_report(run)
    crashed, hung = report_json(run)["findings"]
    assert report.fails and not report.data.bot_failures
    assert (crashed["matches"], crashed["blame"], crashed["status"]) == (2, "game", "new")
    assert crashed["position"] == pytest.approx([5.403, 8.415], abs=1e-3)
    assert (hung["kind"], hung["position"]) == ("hang", None)
    assert "KeyError: door" in summary_of(report)


def test_a_bot_error_is_no_fault_of_the_game(tmp_path: Path) -> None:
    failed = Lap(steps=3, ending="bot-error", cause="it gave NaN\x1b[2J")
    report = write_report(make_run(tmp_path, [failed] * 2))
    assert [one.cause for one in report.data.bot_failures] == [failed.cause]
    assert not report.fails
    assert "\x1b" not in summary_of(report)


@pytest.mark.parametrize("player", ["person", "teacher", "other.bot", None])
def test_only_people_are_called_people(tmp_path: Path, player: str | None) -> None:
    run = make_run(tmp_path, [Lap()], [Lap(header={"player": player})] * 2, player="random")
    text = page(run).lower()
    assert ("people" in text) == (player == "person")
    assert "the scripted player uses the map" in text


def test_a_reference_that_has_gone_is_named(tmp_path: Path) -> None:
    report = write_report(make_run(tmp_path, [Lap()]))
    report.analysis.plan.model_copy(update={"reference": tmp_path / "gone"}).save(tmp_path / "run")
    assert f"No recordings were found in {tmp_path / 'gone'}" in page(tmp_path / "run")


def test_a_run_with_no_matches_has_a_report(tmp_path: Path) -> None:
    assert report_json(make_run(tmp_path, [], [Lap()], matches=3))["matches"] == []


def test_a_folder_that_is_no_run_is_refused(tmp_path: Path) -> None:
    with pytest.raises(InputError, match="is not a run"):
        write_report(tmp_path)


def test_speed_is_set_side_by_side_in_seconds(tmp_path):
    run = make_run(tmp_path, [Lap(blocked_at=50)] * 3, [Lap()] * 3)
    hands = write_report(run).data.hands
    (speed,) = (row for row in hands.rows if row.kind == "speed")
    # A radius of about 10, an eighth of a radian a step, and 5 steps a second.
    assert (hands.unit, speed.reference.mean) == ("second", pytest.approx(6.25, rel=0.05))
    assert speed.ratio == pytest.approx(0.5)


def test_a_games_text_cannot_break_the_junit_file(tmp_path):
    run = make_run(tmp_path, [Lap(steps=3, ending="crash", cause="<a> & \x00\x1b]]>")])
    write_report(run)
    suite = ElementTree.parse(run / "junit.xml").find("testsuite")
    assert suite.get("failures") == "1"
    assert "Cause: <a> & \ufffd\ufffd]]>" in suite.find("testcase/failure").text


def test_what_to_record_next_is_where_the_bot_strayed_from_the_recordings(tmp_path):
    tested = [Lap(stray_at=30), Lap(stray_at=30), Lap()]
    blanks = write_report(make_run(tmp_path, tested, [Lap()] * 12)).data.record_next
    assert (blanks[0].matches, blanks[0].channel) == (2, "the position")
    assert all(math.hypot(*blank.position) < 6 for blank in blanks)


def test_an_interrupted_match_is_not_said_to_be_missing_from_the_earlier_run(
    tmp_path: Path, tmp_path_factory: pytest.TempPathFactory
) -> None:
    earlier = make_run(tmp_path_factory.mktemp("earlier"), [Lap()] * 4)
    run = make_run(tmp_path, [*[Lap()] * 3, Lap(steps=10, ending="interrupted")])
    assert "did not play" not in " ".join(write_report(run, against=earlier).data.cautions)
