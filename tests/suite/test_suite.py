import json
import shutil
import signal

import pytest

from tests.command import refusal, run, start, wait_for
from tests.suite.studio import SEARCH, WALK, Studio, stories

pytestmark = pytest.mark.slow

HOSTILE = "<script>alert(1)</script> [x](http://example.com) @team **b** `c` #12"


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    """A crash comes with the second build, stays in the third and is fixed in the fourth."""
    studio = Studio(tmp_path_factory.mktemp("week"), SEARCH + WALK)
    broken = {"status": 1, "fault": "crash", "message": HOSTILE}
    studio.reports = [
        studio.test("mon"),
        studio.test("tue", **broken),
        studio.test("wed", **broken),
        studio.test("thu"),
    ]
    return studio


def test_a_fault_in_several_jobs_is_one_finding_that_is_followed_to_its_fix(week):
    assert [*map(stories, week.reports)] == [
        [],
        [("crash", "new", "tue", "tue")],
        [("crash", "new", "tue", "wed")],
        [("crash", "fixed", "tue", "wed")],
    ]
    assert sorted(week.reports[1]["findings"][0]["jobs"]) == ["search", "walk"]
    assert len({report["findings"][0]["id"] for report in week.reports[1:]}) == 1
    assert "Build thu passes both jobs. It fixes 1 fault." in week.printed


def test_each_job_is_held_against_the_last_build_that_passed(week):
    against = [{job["against"]["build"] for job in one["jobs"]} for one in week.reports[1:]]
    assert against == [{"mon"}] * 3
    assert [one["verdict"] for one in week.reports] == [None, "worse", "worse", "same"]


def test_a_finding_replays_from_the_builds_folder(week):
    name = week.reports[1]["findings"][0]["id"]
    assert "not reproduced" in run("replay", "history/tue", name, cwd=week.folder)
    assert name in refusal("replay", "history/tue", "crash-0", cwd=week.folder)


def test_the_trend_names_the_first_last_and_fixing_build(week):
    (week.history / "trend.html").unlink()
    assert "First in tue, last in wed, fixed in thu." in run("trend", week.history)
    assert "holds no build" in refusal("trend", week.folder)


@pytest.mark.parametrize("width", [1366, 375])
def test_the_pages_lead_from_the_trend_to_a_clip_and_keep_text_as_text(week, browser, width):
    page, errors = browser.new_page(viewport={"width": width, "height": 700}), []
    page.on("pageerror", errors.append)
    page.on("dialog", errors.append)

    def fits():
        return page.evaluate("document.documentElement.scrollWidth") <= width

    page.goto((week.history / "trend.html").as_uri())
    assert fits() and page.locator(".lifetime dd").all_inner_texts() == ["tue", "wed", "thu"]
    assert page.locator(".series").first.locator("circle").count() >= 2
    page.locator(".lifetime dd a").first.click()
    assert fits() and HOSTILE in page.inner_text(".finding[open] .cause")
    page.locator(".finding[open] .play:enabled").click()
    page.get_by_text("See it in walk").click()
    assert page.url.partition("#")[0].endswith("tue/jobs/walk/report.html")
    assert HOSTILE in page.inner_text(".finding[open] .cause")
    assert not errors


@pytest.mark.parametrize("folder", ["tue", "tue/jobs/walk"])
def test_a_summary_shows_the_games_text_as_text(week, folder):
    from markdown_it import MarkdownIt

    summary = (week.history / folder / "summary.md").read_text("utf-8")
    page = MarkdownIt().render(summary).replace("\u2060", "")
    assert HOSTILE.replace("<", "&lt;").replace(">", "&gt;") in page
    assert not any(live in summary for live in ("@team", "://example", "#12", "<script"))


def test_a_fault_that_no_match_meets_fails_the_build_while_a_replay_shows_it(tmp_path):
    studio, rare = Studio(tmp_path, WALK), {"fault": "crash", "seeds": [2]}
    studio.test("1")
    studio.test("2", status=1, **rare)
    studio.configure(WALK.replace("3", "2").replace("walk]", "renamed]"))
    report = studio.test("3", status=1, **rare)
    assert (stories(report), report["verdict"]) == ([("crash", "new", "2", "3")], "worse")
    assert stories(studio.test("4")) == [("crash", "fixed", "2", "3")]


def test_a_place_is_one_finding_only_on_one_map_and_can_be_accepted(tmp_path):
    elsewhere = WALK.replace("walk]", "cave]") + 'set = { name = "cave" }\n'
    studio = Studio(tmp_path, WALK + WALK.replace("walk]", "again]") + elsewhere)
    findings = studio.test("1", status=1, fault="snag")["findings"]
    assert sorted(one["jobs"] for one in findings) == [["cave"], ["walk", "again"]]
    assert len({one["id"] for one in findings}) == 2
    name, accepted = findings[0]["sightings"][0]["id"], tmp_path / "accepted-findings.txt"
    accepted.write_text(f"[walk] {name}\n[again] {name}")
    findings = studio.test("2", status=1, fault="snag")["findings"]
    assert [(one["jobs"], one["status"]) for one in findings] == [
        (["cave"], "new"),
        (["walk", "again"], "known"),
    ]


def test_a_fault_fails_whenever_it_is_not_accepted_whatever_the_baseline(tmp_path):
    studio, accepted = Studio(tmp_path, WALK), tmp_path / "accepted-findings.txt"
    (crash,) = studio.test("1", "--new-baseline", status=1, fault="crash")["findings"]
    studio.test("2", status=1, fault="crash")
    accepted.write_text(crash["id"])
    studio.test("3", fault="crash")
    accepted.unlink()
    assert stories(studio.test("4", status=1, fault="crash")) == [("crash", "new", "1", "4")]


def test_a_replay_keeps_its_jobs_options(tmp_path):
    studio = Studio(tmp_path, f'set.name = "field"\n{WALK}set.name = "cave"')
    (crash,) = studio.test("1", status=1, fault="crash", only_in="cave")["findings"]
    run("replay", "history/1", crash["id"], cwd=tmp_path, status=1)


def test_a_run_that_was_cut_short_replaces_no_fuller_baseline(tmp_path):
    studio = Studio(tmp_path, WALK.replace("3", "12"))
    studio.test("1")
    (job,) = studio.test("2", "--minutes", 0.0001, worth=0.1)["jobs"]
    assert job["baseline"]["build"] == "1" and "left it undecided" in studio.printed
    studio.test("3", status=1, worth=0.1)


def test_small_steps_down_are_caught_beside_an_older_build(tmp_path):
    studio = Studio(tmp_path, WALK.replace("3", "12"))
    for number, status in enumerate([0, 0, 1]):
        worth = 1 - 0.045 * number
        report = studio.test(str(number), status=status, worth=worth, noise=0.09, luck=number)
    (job,) = report["jobs"]
    assert (job["against"]["build"], job["drift"]["against"]["build"]) == ("1", "0")
    assert "Since 0: Score fell" in studio.printed and report["verdict"] == "worse"
    assert json.loads((studio.latest / "jobs/walk/report.json").read_text())["verdict"] != "worse"
    studio.test("3", "--new-baseline", status=1, worth=worth, noise=0.09, luck=2)
    studio.test("4", worth=worth, noise=0.09, luck=2)


def test_pruning_keeps_baselines_and_the_evidence_of_open_findings(tmp_path):
    studio = Studio(tmp_path, WALK)
    for label, fault in enumerate([None, None, None, "crash", "crash", "crash"]):
        report = studio.test(str(label), "--keep", 1, status=bool(fault), fault=fault)

    def kept():
        return sorted({file.parents[3].name for file in studio.history.rglob("*.match")})

    assert kept() == ["0", "2", "3", "5"]  # the anchor, the baseline, the first and the last
    run("replay", "history/3", report["findings"][0]["id"], cwd=tmp_path, status=1)
    studio.test("6", "--keep", 1)
    assert kept() == ["0", "6"]
    assert len([*studio.history.glob("*/jobs/walk/report.html")]) == 7
    assert "pruned" in refusal("replay", "history/3", report["findings"][0]["id"], cwd=tmp_path)


def test_the_time_budget_ends_jobs_that_would_go_on_and_says_so(tmp_path):
    studio = Studio(tmp_path, WALK.replace("3", "100000") + SEARCH.replace("3000", "100000000"))
    walk, search = studio.test("1", "--minutes", 0.1)["jobs"]
    assert "of its 100,000 matches" in walk["notes"][0] and search["result"] == "passed"


def test_a_label_that_is_used_again_is_held_against_its_earlier_use(tmp_path):
    studio = Studio(tmp_path, WALK)
    studio.test("../night: 1/2")
    assert studio.test("../night: 1/2", status=1, fault="crash")["verdict"] == "worse"
    assert len([*studio.history.glob("*/report.json")]) == 2


def test_a_job_that_cannot_run_is_no_pass_and_the_others_go_on(tmp_path):
    studio = Studio(tmp_path, WALK.replace("walk]", "bad]") + "set.colour = 1\n" + WALK)
    bad, walk = studio.test("1", status=2)["jobs"]
    assert (bad["result"], walk["result"]) == ("error", "passed") and "colour" in bad["headline"]
    studio.configure(WALK)
    shutil.rmtree(studio.history / "1/jobs/walk")
    assert "--new-baseline" in studio.test("2", status=2)["jobs"][0]["headline"]
    studio.test("3", "--new-baseline")


def test_a_suite_that_is_stopped_reports_what_it_has(tmp_path):
    studio = Studio(tmp_path, WALK + SEARCH.replace("3000", "100000000"))
    (tmp_path / "build.json").write_text("{}")
    with start("suite", "--build", 1, "--out", "history", cwd=tmp_path) as suite:
        wait_for((studio.history / "1/jobs/search/run.json").exists)
        suite.send_signal(signal.SIGTERM)
        assert suite.wait() == 130
    jobs = json.loads((studio.history / "1/report.json").read_text())["jobs"]
    assert [job["result"] for job in jobs] == ["passed", "error"]


@pytest.mark.parametrize(
    ("jobs", "words"),
    [
        ("", "lists no jobs"),
        ("[jobs.a]\nmatches = 3", '[jobs.a] needs run = "playtest"'),
        (WALK + "matchs = 3", 'Did you mean "matches"'),
        (WALK + "steps = 3", '"steps" under [jobs.walk], which is not an option'),
        (WALK + "seed = -1", "[jobs.walk] is wrong"),
        (WALK + 'against = "old"', "which the suite decides"),
        (WALK + 'reference = "demos"', "demos as its reference, which does not exist"),
        ('[jobs.a]\nrun = "playtest"', "needs a bot"),
        (WALK + WALK.replace("walk]", "Walk]"), "share a folder"),
    ],
)
def test_a_mistake_in_any_job_is_told_before_the_first_is_run(tmp_path, jobs, words):
    studio = Studio(tmp_path, jobs)
    assert words in refusal("suite", "--build", 1, "--out", "history", cwd=tmp_path)
    assert not studio.history.exists()


def test_anothers_folder_is_left_alone(tmp_path):
    studio = Studio(tmp_path, WALK)
    (studio.history / "1").mkdir(parents=True)
    (studio.history / "1/report.html").write_text("mine")
    assert "is no build" in refusal("suite", "--build", 1, "--out", "history", cwd=tmp_path)
    assert (studio.history / "1/report.html").read_text() == "mine"
