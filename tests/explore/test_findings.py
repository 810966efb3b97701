"""What an exploration finds, whom it blames, and the steps that it gives a tester."""

import json
import math

import pytest

from playmimic.agents.players import choose_player
from playmimic.playtest.playtest import playtest
from playmimic.playtest.replay import Overrides, replay
from tests.explore.dungeon import HOLE_IN_THE_WALL, NO_STAIRS, NO_WAY_TO_THE_KEY
from tests.explore.runs import dungeon, explored, kinds

pytestmark = pytest.mark.slow


def only(report):
    (finding,) = report["findings"]
    return finding


def replayed(run, finding, **options):
    return replay(run, finding["id"], Overrides(None, options, None, False)).result


def test_a_crash_is_shrunk_to_steps_that_a_tester_can_follow(tmp_path):
    finding = only(explored(tmp_path, dungeon(crash=[5, 5], has_height=True)))
    assert (finding["kind"], finding["position"], finding["steps"]) == ("crash", [5, 5, 2.5], 9)
    assert finding["inputs"] == ["Down, 4 times", "Right, 4 times", "Shout"]
    assert "<li>Right, 4 times</li>" in (tmp_path / "report.html").read_text()
    assert replayed(tmp_path, finding) == "back"
    assert replayed(tmp_path, finding, crash=None) == "gone"


def test_errors_rules_and_holes_are_found_off_the_route(tmp_path):
    rules = tmp_path / "rules.py"
    rules.write_text(
        "def always_out_of_the_vault(step): return step.info['position'] != [13, 8]\n"
        "def sometimes_at_the_exit(step): return step.info.get('won')\n"
    )
    game = dungeon(error=[1, 8], gaps=[[9, 9]])
    report = explored(tmp_path / "run", game, steps=40_000, rules=rules)
    assert kinds(report) == ["error", "out-of-bounds", "rule"]
    assert {one["kind"]: one["steps"] for one in report["findings"]}["error"] == 11


@pytest.mark.parametrize(
    ("switch", "kind"),
    [({"exit": [7, 7]}, "crash"), ({"fatal_shout": True}, "crash"), ({"hang": [7, 7]}, "hang")],
)
def test_what_ends_the_process_is_one_finding_and_does_not_stall_the_search(tmp_path, switch, kind):
    report = explored(tmp_path, dungeon(hang_seconds=2, **switch), workers=2)
    assert kinds(report) == [kind]
    assert report["coverage"]["won"]


def test_what_does_not_come_back_in_a_fresh_process_is_flaky(tmp_path):
    finding = only(explored(tmp_path, dungeon(wears_out=True), steps=8000))
    assert (finding["kind"], finding["blame"], finding["is_flaky"]) == ("crash", "unclear", True)
    assert "the buffer is full" in finding["cause"]


def test_a_one_way_drop_is_a_trap_only_without_its_stairs(tmp_path, demos, healthy):
    assert json.loads((healthy / "report.json").read_text())["findings"] == []
    finding = only(explored(tmp_path / "a", dungeon(walls=[NO_STAIRS]), reference=demos))
    assert (finding["kind"], finding["blame"]) == ("trap", "game")
    assert finding["position"][0] <= 5
    assert finding["position"][1] >= 6
    assert replayed(tmp_path / "a", finding) == "back"
    assert replayed(tmp_path / "a", finding, walls=[]) == "gone"
    again = only(explored(tmp_path / "b", dungeon(walls=[NO_STAIRS]), against=tmp_path / "a"))
    assert (again["id"], again["status"]) == (finding["id"], "known")
    assert only(explored(tmp_path / "c", against=tmp_path / "b"))["status"] == "fixed"


def test_a_shortcut_is_the_games_fault_if_the_earlier_build_did_not_allow_it(
    tmp_path, demos, healthy
):
    game = dungeon(gaps=[HOLE_IN_THE_WALL])
    finding = only(explored(tmp_path / "a", game, reference=demos, against=healthy))
    assert (finding["kind"], finding["blame"]) == ("shortcut", "game")
    assert math.dist(finding["position"], HOLE_IN_THE_WALL) <= 2
    assert finding["steps"] == 20
    assert replayed(tmp_path / "a", finding) == "back"
    assert only(explored(tmp_path / "b", game, reference=demos))["blame"] == "unclear"


def test_an_unwinnable_level_shows_where_progress_stops(tmp_path, demos, healthy):
    game = dungeon(walls=[NO_WAY_TO_THE_KEY])
    finding = only(explored(tmp_path / "a", game, reference=demos, against=healthy))
    assert (finding["kind"], finding["blame"]) == ("unwinnable", "game")
    assert finding["position"] == [5, 1]
    assert replayed(tmp_path / "a", finding) == "back"
    assert replayed(tmp_path / "a", finding, walls=[]) == "gone"


def test_a_level_may_be_unwinnable_on_one_seed(tmp_path, demos):
    finding = only(explored(tmp_path, dungeon(keyless_seeds=[1]), 60_000, reference=demos))
    assert (finding["kind"], finding["seeds"]) == ("unwinnable", [1])


def test_a_level_that_is_now_won_another_way_fails_nothing(tmp_path, demos, healthy):
    game = dungeon(walls=[NO_WAY_TO_THE_KEY], gaps=[[2, 3]])
    report = explored(tmp_path, game, 30_000, reference=demos, against=healthy)
    assert (kinds(report), report["verdict"], report["coverage"]["won"]) == ([], "same", True)


def test_a_search_that_ran_out_of_time_blames_nobody(tmp_path, demos, healthy):
    game = dungeon(walls=[NO_WAY_TO_THE_KEY])
    report = explored(tmp_path, game, 1500, reference=demos, against=healthy)
    assert (report["findings"], report["verdict"]) == ([], "undecided")
    assert "ran out of time" in report["cautions"][0]


def test_a_side_room_that_is_now_sealed_is_lost_ground(tmp_path, demos, healthy):
    report = explored(tmp_path, dungeon(walls=[[13, 4]]), 80_000, reference=demos, against=healthy)
    assert kinds(report) == ["unreached"]
    assert report["coverage"]["spots_lost"] == 11


@pytest.mark.parametrize(("shouts", "blame"), [(1000, "game"), (14, "bot")])
def test_a_way_out_that_needs_a_sequence_is_not_blamed_on_the_game(tmp_path, shouts, blame):
    game = dungeon(glue=[5, 2], shouts=shouts)
    report = playtest(game, choose_player("hero"), tmp_path, player_name="hero", matches=3)
    assert [(one.kind, one.blame) for one in report.data.findings] == [("stuck", blame)]


def test_a_gate_that_opens_only_now_and_then_is_no_end_of_progress(tmp_path, demos):
    report = explored(tmp_path, dungeon(gate=[4, 5]), 8000, reference=demos)
    assert (report["findings"], report["coverage"]["won"]) == ([], True)


def test_a_rule_that_a_short_search_never_met_blames_nobody(tmp_path):
    (rules := tmp_path / "rules.py").write_text("def sometimes_won(step): return step.score")
    assert only(explored(tmp_path / "run", steps=600, rules=rules))["blame"] == "unclear"


def test_a_place_where_time_runs_out_is_no_trap_though_the_limit_is_not_declared(tmp_path, demos):
    assert explored(tmp_path, dungeon(night=70), reference=demos)["findings"] == []
