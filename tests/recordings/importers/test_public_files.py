import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import playmimic
from playmimic.recordings.checks.suite import find_flaws
from playmimic.recordings.importers.importing import import_files
from playmimic.recordings.importers.source import ImportOptions
from tests.command import run

DATA = Path(__file__).parents[4] / "shared" / "data"


def public(name):
    if not (DATA / name).exists():
        pytest.skip(f"the public data set {name} is not in ../shared/data")
    return DATA / name


def bring(name, out, **options):
    return import_files(public(name), out, ImportOptions(**options))


def action_sums(folder):
    tracks = [match.read_track().actions for match in playmimic.load(folder)]
    return list(
        np.vstack([np.hstack([*each.values()]) for each in tracks]).sum(axis=0, dtype=float)
    )


@pytest.mark.slow
def test_push_t_has_its_published_counts_and_sums_and_no_flaw(tmp_path):
    columns = {"observation": "agent_x,agent_y,block_x,block_y,block_angle"}
    bring("pusht/pusht_human.csv", tmp_path, **columns, action="target_x,target_y", match="episode")
    matches = playmimic.load(tmp_path)
    assert (len(matches), sum(map(len, matches))) == (206, 25_650)
    assert action_sums(tmp_path) == [5_854_347, 7_540_820]
    assert find_flaws(matches) == []


def test_the_driving_log_finds_its_pictures_by_paths_of_another_machine(tmp_path):
    bring("driving-log/driving_log.csv", tmp_path, observation="1,7", action="4,5")
    assert action_sums(tmp_path) == pytest.approx([-9.95, 90.7098], abs=1e-3)
    (match,) = playmimic.load(tmp_path)
    last = np.array(Image.open(max(public("driving-log/IMG").iterdir())), int)
    assert np.abs(match.observation(99)["rgb"] - last).mean() < 2
    with pytest.raises(playmimic.InputError, match=r'row 1, column 2 names the picture ".*left_'):
        bring("driving-log/driving_log.csv", tmp_path / "left", observation="2", action="4")


@pytest.mark.parametrize(
    ("name", "record", "matches", "steps"),
    [
        ("Expert3DBall", "same", 1, 548),
        ("ExpertBasic", "same", 11, 72),
        ("ExpertCrawlerDyn", "same", 3, 1487),
        ("ExpertGrid", "next", 13, 39),
        ("Demo", "next", 2, 3978),
        ("RevLeft", "next", 2, 417),
        ("MoveToGoal", "next", 1, 2),
        ("MoveToGoal_0", "next", 1, 1037),
    ],
)
@pytest.mark.slow
def test_a_unity_file_agrees_with_unitys_own_reader(tmp_path, name, record, matches, steps):
    expected = json.loads(public("unity/expected.json").read_text())[f"{name}.demo"]
    said = bring(f"unity/{name}.demo", tmp_path)
    assert f"from the {record} record" in said
    assert "damaged" not in said
    found = playmimic.load(tmp_path)
    assert (len(found), sum(map(len, found))) == (matches, steps)
    assert [[*each.shape] for each in found[0].spec.observation] == expected["observation_shapes"]
    # A late file's first action was taken before its first observation.
    before = np.array(expected["first_actions"][0]) if record == "next" else 0
    assert action_sums(tmp_path) == pytest.approx(
        np.array(expected["action_sum"]) - before, abs=1e-3
    )
    rewards = sum(match.read_track().rewards.sum() for match in found)
    assert rewards == pytest.approx(expected["reward_sum"], abs=2e-3)


def test_the_grids_moves_agree_with_its_pictures(tmp_path):
    def agreeing(folder):
        ways = {}
        for match in playmimic.load(folder):
            for t in range(len(match) - 1):
                pair = (match.observation(each).astype(int) for each in (t, t + 1))
                blues = [np.argwhere(p[..., 2] - p[..., 0] > 100) for p in pair]
                way = np.round((blues[1].mean(axis=0) - blues[0].mean(axis=0)) / 10)
                ways.setdefault(match.action(t)[0], []).append(tuple(np.sign(way)))
        return sum(max(map(own.count, own)) for own in ways.values())

    bring("unity/ExpertGrid.demo", tmp_path / "found")
    bring("unity/ExpertGrid.demo", tmp_path / "overruled", actions_from="same")
    assert agreeing(tmp_path / "found") == 26
    assert agreeing(tmp_path / "overruled") < 20


def test_a_match_of_the_basic_file_starts_with_the_record_that_ended_the_last(tmp_path):
    bring("unity/ExpertBasic.demo", tmp_path)
    second = playmimic.load(tmp_path)[1]
    assert [second.observation(t).argmax() for t in range(len(second))] == [*range(10, 17)]


def test_the_damaged_file_gives_its_steps_and_names_the_record(tmp_path):
    said = bring("unity/ExpertHallway.demo", tmp_path)
    assert "damaged at record 2,176" in said
    assert "from the next record" in said
    endings = [match.outcome.ending for match in playmimic.load(tmp_path)]
    assert endings == ["finished"] * 44 + ["interrupted"]


@pytest.mark.slow
def test_godots_folder_comes_in_once_and_its_leak_is_named_and_mended(tmp_path):
    assert "demo.json is empty" in bring("godot", tmp_path)
    assert "nothing was added" in bring("godot/recover_2.json", tmp_path)
    matches = playmimic.load(tmp_path)
    assert (len(matches), sum(map(len, matches))) == (12, 3071)
    assert action_sums(tmp_path) == pytest.approx([2664.0, 80.16417])
    with pytest.raises(playmimic.InputError, match="empty"):
        bring("godot/demo.json", tmp_path)

    warnings = json.loads(run("inspect", tmp_path, "--json"))["warnings"]
    (leak,) = (each for each in warnings if each["kind"] == "leak")
    assert leak["text"].startswith('"observation[3]" leaks')
    (tmp_path / "edits.toml").write_text(leak["advice"].partition("put ")[2].partition(" into")[0])
    run("train", tmp_path, "--updates", 5, "--out", tmp_path / "car.bot")
    bot, seen, actions = playmimic.load_bot(tmp_path / "car.bot"), matches[0].observation(50), []
    for steering in (-1, 1):
        bot.reset(0)
        actions.append(bot.act(np.where(np.arange(25) == 3, steering, seen)))
    assert np.array_equal(*actions)


@pytest.mark.slow
def test_a_bot_trains_on_the_crawlers_twenty_axes(tmp_path):
    bring("unity/ExpertCrawlerDyn.demo", tmp_path)
    run("train", tmp_path, "--updates", 20, "--out", tmp_path / "crawler.bot")
    bot = playmimic.load_bot(tmp_path / "crawler.bot")
    bot.reset(0)
    action = bot.act(playmimic.load(tmp_path)[0].observation(9))
    assert action.shape == (20,)
    assert 0 < np.abs(action).max() <= 1
