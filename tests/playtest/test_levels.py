"""A game whose levels share their coordinates, and a verdict that says where."""

import json

import pytest

from tests.command import REPOSITORY, run

pytestmark = pytest.mark.slow
GAME = f"{REPOSITORY}/examples/platformer.py:Platformer"


def play(out, *more, status):
    said = run(
        "playtest", GAME, "--player", "runner", "--matches", 10, "--out", out, *more, status=status
    )
    return said, json.loads((out / "report.json").read_text())


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    out = tmp_path_factory.mktemp("sound") / "run"
    play(out, status=0)
    return out


def test_a_wall_is_found_counted_and_drawn_in_its_own_level(tmp_path, sound, browser):
    _, report = play(tmp_path / "run", "--set", "wall=[2,30]", "--against", sound, status=1)
    (finding,) = report["findings"]
    assert (finding["level"], finding["matches"]) == ("2", 10)
    assert finding["position"][0] == pytest.approx(30, abs=1.5)
    reached = [
        (one["name"], one["bots"]["matches"], one["earlier"]["matches"]) for one in report["levels"]
    ]
    assert reached == [("1", 10, 10), ("2", 10, 10), ("3", 0, 10)]

    page, errors = browser.new_page(), []
    page.on("pageerror", errors.append)
    page.goto((tmp_path / "run/report.html").as_uri())
    cards = page.locator(".level-card").all()
    assert [card.locator(".marker.fails").count() for card in cards] == [0, 1, 0]
    grounds = {card.locator("g > image").get_attribute("href") for card in cards}
    assert len(grounds) == 3
    for name in "Lost", '"kill"', "Step cost, 95th percentile":
        cards[1].get_by_label(name).check()
        assert page.locator(cards[1].locator(".layer").get_attribute("href")).count() == 1
    assert cards[0].get_by_label("Lost").count() == 0
    page.locator("#matches [data-route]").first.click()
    first, second = (
        int(card.locator("input[type=range]").get_attribute("min")) for card in cards[:2]
    )
    assert first == 0 < second
    assert errors == []


def test_the_same_place_in_another_level_is_another_finding(tmp_path):
    _, first = play(tmp_path / "first", "--set", "wall=[3,44]", status=0)
    _, second = play(
        tmp_path / "second", "--set", "wall=[1,44]", "--against", tmp_path / "first", status=1
    )
    (old,) = first["findings"]
    assert (old["level"], old["kind"]) == ("3", "stuck")
    assert "stuck on 10 of 10 visits" in old["evidence"]
    new = second["findings"][0]
    assert (new["level"], new["status"]) == ("1", "new")
    assert new["id"] != old["id"]


def test_a_worse_verdict_names_the_event_its_place_and_the_first_difference(tmp_path, sound):
    said, report = play(tmp_path / "run", "--set", "jump=0.8", "--against", sound, status=1)
    assert 'Event "death" in level 2 rose from 0 to 1 a match, all at x 21' in said
    assert "Given the earlier run's actions, this build first differs at step" in said
    first = report["against"]["first_difference"]
    assert (first["level"], first["what"]) == ("1", "the position")
    assert first["position"][0] == pytest.approx(10, abs=1)  # the first jump
    assert report["levels"][1]["bots"]["lost"] == 10
