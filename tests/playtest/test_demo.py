import json
import time

import pytest

import playmimic
from playmimic.core.errors import InputError
from playmimic.playtest import demo
from playmimic.runner.record import record
from playmimic.runner.worker import GameConfig
from tests.command import refusal

pytestmark = pytest.mark.slow

TINY = demo.Size(
    recorded=2, played=2, played_again=2, exploring_seconds=45, seconds=0, least_training_seconds=1
)
SHORT_MATCHES = GameConfig("arena", {"frames_per_step": 4, "match_seconds": 20})


def test_the_demo_leaves_a_run_with_its_reference_and_spares_a_users_recordings(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(demo, "_GAME", SHORT_MATCHES)
    _, second, third = demo.demo(tmp_path, TINY, time.monotonic())
    assert (second.data.verdict, second.data.findings[0].kind) == ("worse", "stuck")
    assert second.data.likeness
    assert [one.kind for one in third.data.findings if one.fails_the_run] == ["crash"]
    report = json.loads((tmp_path / "build-1/report.json").read_text())
    assert [match["steps"] for match in report["matches"]] == [300, 300]
    assert 0 < report["likeness"]["between_references"]["sim"] < 1
    assert "played by racer (scripted)" in (tmp_path / "build-1/report.html").read_text("utf-8")
    moved = {row["control"] for row in report["hands"]["rows"] if row["kind"] == "movement"}
    assert moved == {"steering", "throttle"}

    (notes := tmp_path / "build-2/notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r"notes\.txt is not the demo's own"):
        demo.demo(tmp_path, TINY, time.monotonic())
    notes.unlink()
    record(SHORT_MATCHES, tmp_path / "recordings", player="hunter", matches=1)
    with pytest.raises(InputError, match="is not the demo's own"):
        demo.demo(tmp_path, TINY, time.monotonic())
    assert len(playmimic.load(tmp_path / "recordings")) == 3


def test_a_folder_that_holds_other_work_is_refused(tmp_path):
    (tmp_path / "driver.bot").write_text("mine")
    assert "is not from an earlier demo" in refusal("demo", "--out", tmp_path)
    assert (tmp_path / "driver.bot").read_text() == "mine"
