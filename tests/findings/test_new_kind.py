"""A new kind of finding is one new file, and one line that lists it."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

import playmimic
from playmimic.recordings.clips import keep_pictures
from tests.command import REPOSITORY, run

GAME = f"{REPOSITORY}/tests/playtest/lane.py:Lane"
DETECTOR = """
from playmimic.core.capabilities import Capability
from playmimic.findings.detector import Detector
from playmimic.findings.trajectory import Incident


class WhiteOut(Detector):
    kind = "white-out"
    title = "The picture turns white"
    noun = "a white picture"
    check = "The picture never turns white"
    needs = Capability.RENDER
    reads_pictures = True

    def scan(self, match):
        for step, picture in match.match.pictures():
            if picture.min() > 240:
                yield Incident(match, step, step, match.place_at(step))
                return
"""


@pytest.fixture
def with_new_kind(tmp_path, monkeypatch):
    package = tmp_path / "source" / "playmimic"
    shutil.copytree(Path(playmimic.__file__).parent, package)
    (package / "findings/detectors/white_out.py").write_text(DETECTOR)
    listing = package / "findings/detectors/__init__.py"
    line = '    "white_out:WhiteOut",\n'
    listing.write_text(listing.read_text().replace("_LISTED = [\n", f"_LISTED = [\n{line}"))
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    monkeypatch.chdir(tmp_path)


def play(folder, *more, status):
    call = "playtest", GAME, "--player", "walker", "--matches", 3, "--workers", 1
    said = run(*call, "--set", "sees=true", "--out", folder, *more, status=status)
    findings = json.loads(Path(folder, "report.json").read_text())["findings"]
    return said, [one for one in findings if one["kind"] == "white-out"]


@pytest.mark.slow
def test_it_is_reported_replayed_accepted_and_fixed(with_new_kind):
    said, (found,) = play("broken", "--set", "fault=flash", status=1)
    assert (found["kind"], found["matches"], found["blame"]) == ("white-out", 3, "game")
    assert found["position"] == pytest.approx([30, 10], abs=1.5)
    assert found["replays"]["reproduced"] == 3
    assert "The picture turns white at x 3" in said
    assert "data:image/webp" in Path("broken/report.html").read_text("utf-8")
    failed = ElementTree.parse("broken/junit.xml").findall(".//failure/..")
    assert found["id"] in [one.get("name") for one in failed]

    assert "Reproduced white-out" in run("replay", "broken", found["id"], status=1)
    assert "not reproduced" in run("replay", "broken", found["id"], "--set", "fault=null")

    _, (gone,) = play("mended", "--against", "broken", status=0)
    assert (gone["id"], gone["status"]) == (found["id"], "fixed")
    assert "The picture never turns white" in Path("mended/junit.xml").read_text("utf-8")

    # What the worker saw outlives the pictures.
    for match in playmimic.load("broken/matches"):
        keep_pictures(match, [])
    both = json.loads(Path("broken/report.json").read_text())["findings"]  # It is blank too.
    Path("accepted-findings.txt").write_text("\n".join(one["id"] for one in both))
    assert f"{found['id']} (accepted" in run("report", "broken")


@pytest.mark.slow
def test_it_sees_the_pictures_that_the_player_does_not_look_at(with_new_kind):
    blind = "lambda seed: FrameSkip(lambda *_: [0.5], every=0)"
    Path("blind.py").write_text(f"from playmimic.core.game import FrameSkip\nwalker = {blind}")
    options = "--set", "sees=true", "--set", "fault=flash", "--matches", 1, "--out", "run"
    assert "turns white" in run("playtest", GAME, "--player", "blind.py:walker", *options, status=1)
