import json
from zipfile import ZipFile

import av
import numpy as np
import pytest

import playmimic
from tests.command import REPOSITORY, refusal, run

pytestmark = pytest.mark.slow

LANE = f"{REPOSITORY}/tests/playtest/lane.py:Lane"
ORANGE, RED = (201, 87, 27), (217, 38, 56)


def frames_of(file):
    with av.open(file) as video:
        return [frame.to_ndarray(format="rgb24") for frame in video.decode()]


def share_of(colour, picture):
    return np.mean(np.abs(picture.astype(int) - colour).max(axis=2) < 30)


@pytest.fixture(scope="module")
def crashed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crashed")
    call = "--player", "walker", "--matches", 1, "--set", "fault=segfault", "--out", folder
    run("playtest", LANE, *call, status=1)
    return folder, json.loads((folder / "report.json").read_text())["findings"][0]["id"]


def test_a_crashs_video_shows_the_way_there_and_plays_in_a_browser(crashed, tmp_path, browser):
    run("replay", *crashed, "--video", video := tmp_path / "new/crash.mp4", status=1)
    first, *_, last = frames_of(video)
    assert share_of((255, 255, 255), last[:480]) > 10 * share_of((255, 255, 255), first[:480]) > 0
    assert share_of(RED, last) > 0.03 > share_of(RED, first)
    assert share_of(ORANGE, first[510:]) > 0.01  # The stick is half over.
    page = browser.new_page()
    page.goto(video.as_uri())
    page.wait_for_function("document.querySelector('video').currentTime > 0.2")
    assert page.evaluate("document.querySelector('video').duration") == pytest.approx(7.5, abs=0.5)


def test_a_ticket_holds_the_steps_log_video_and_recording(crashed, tmp_path):
    run("replay", *crashed, "--ticket", tmp_path / "ticket.zip", status=1)
    ZipFile(tmp_path / "ticket.zip").extractall(tmp_path / "ticket")
    folder, name = tmp_path / "ticket", crashed[1]
    assert "1. hold action at +0.5 for" in (folder / "ticket.txt").read_text()
    assert "Aborted" in (folder / "log.txt").read_text()
    assert len(frames_of(folder / "video.mp4")) > 50
    assert "repeated the match exactly" in run("replay", folder / f"{name}.match")


def test_a_fixed_build_is_filmed_without_the_fault(crashed, tmp_path):
    run("replay", *crashed, "--game", LANE, "--video", tmp_path / "fixed.mp4")
    assert share_of(RED, frames_of(tmp_path / "fixed.mp4")[-1]) == 0


def test_a_match_that_does_not_repeat_is_filmed_from_its_own_pictures(tmp_path):
    options = "--set", "shaky=true", "--set", "sees=true", "--max-steps", 40
    run("record", LANE, "--player", "walker", "--matches", 1, *options, "--out", tmp_path)
    (match,) = playmimic.load(tmp_path)
    assert "did not repeat" in run("replay", match.path, "--video", tmp_path / "match.mp4")
    assert len(frames_of(tmp_path / "match.mp4")) == 41 + 15


def test_an_imported_match_with_no_game_and_no_picture_shows_its_path(tmp_path):
    rows = "".join(f"{t},{t * t},{t % 2}\n" for t in range(20))
    (tmp_path / "log.csv").write_text(f"x,y,push\n{rows}")
    columns = "--observation", "x,y", "--action", "push", "--position", "x,y"
    run("import", tmp_path / "log.csv", *columns, "--out", tmp_path / "demos")
    run("replay", playmimic.load(tmp_path / "demos")[0].path, "--video", tmp_path / "path.mp4")
    first, *_, last = frames_of(tmp_path / "path.mp4")
    assert share_of(ORANGE, last[:480]) > 5 * share_of(ORANGE, first[:480])


def test_a_file_of_another_kind_is_never_written_over(crashed):
    assert "ends in .mp4" in refusal("replay", *crashed, "--video", crashed[0] / "report.json")
    match = next(crashed[0].rglob("*.match"))
    assert "is for a finding" in refusal("replay", match, "--ticket", crashed[0] / "a.zip")
