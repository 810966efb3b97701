import json
import os
from importlib.metadata import version

import numpy as np
import pytest
from gymnasium import spaces
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage
from PIL import Image

import playmimic
from playmimic.core.spaces import channels_of
from playmimic.core.spec import Spec
from playmimic.levels.player_results import read_player_results
from playmimic.recordings.importers.importing import import_files
from playmimic.recordings.importers.source import ImportOptions
from tests.recordings.importers.demos import (
    NEW_BRAIN,
    OLD_BRAIN,
    demo,
    new_record,
    oldest_record,
    png,
    sensor,
)


def bring(folder, name, content, **options):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    import_files(folder / name, folder / "out", ImportOptions(**options))
    return playmimic.load(folder / "out")


def test_the_oldest_unity_files_have_late_actions_and_ends_that_show_the_next_start(tmp_path):
    rows = [(0, 0, False), (1, 0.25, False), (0, 0.5, True), (1, 0.75, False), (2, 1, False)]
    records = [oldest_record([place], axis, is_done) for place, axis, is_done in rows]
    matches = bring(tmp_path, "old.bytes", demo(OLD_BRAIN, records))
    pairs = [[(m.observation(t)[0], m.action(t)[0]) for t in range(len(m))] for m in matches]
    assert pairs == [[(0, 0.25), (1, 0.5)], [(0, 0.75), (1, 1)]]


def test_unitys_pictures_come_out_alike_however_they_were_packed(tmp_path):
    colours = np.random.default_rng(0).integers(256, size=(8, 10, 3), dtype=np.uint8)
    grey = colours[..., [0, 0, 0]]
    sensors = [
        sensor(png(colours), (3, 8, 10)),
        sensor(colours.transpose(2, 0, 1) / 255),
        sensor(png(grey), (8, 10, 1)),
        sensor(png(colours) + png(grey), (8, 10, 4)),
    ]
    records = [new_record(b"".join(sensors), 0.5, 2)] * 2
    (match,) = bring(tmp_path, "new.demo", demo(NEW_BRAIN, records, was_closed=False))
    seen = match.observation(0)
    assert np.array_equal(seen["rgb"], colours)
    assert np.array_equal(seen["sensor 1"]["rgb"], colours)
    assert np.array_equal(seen["sensor 2"]["rgb"], colours[..., :1])
    assert np.array_equal(seen["sensor 3"], np.dstack([colours, grey[..., 0]]))
    assert {name: [*part] for name, part in match.action(0).items()} == {
        "continuous": [0.5],
        "discrete": [2],
    }


@pytest.mark.slow
def test_a_unity_file_past_4_gib_names_the_right_byte(tmp_path):
    records = [new_record(sensor([1.0]), 0.5, is_done=last) for last in (False, True)]
    (path := tmp_path / "huge.demo").write_bytes(
        whole := demo(NEW_BRAIN, records, was_closed=False)
    )
    os.truncate(path, 2**32 + 99)  # Sparse, as a disk that was preallocated leaves it.
    said = import_files(path, tmp_path / "out", ImportOptions())
    assert f"record 3, from byte {len(whole):,}" in said
    assert len(playmimic.load(tmp_path / "out")) == 1


def test_godots_numbers_fill_a_games_spaces(tmp_path):
    action = spaces.Dict([("steer", spaces.Box(-1, 1, (1,))), ("gear", spaces.Discrete(3))])
    seen = channels_of(spaces.Box(0, 9, (2,)), "observation")
    game = Spec(observation=seen, action=channels_of(action, "action"), rate=15)
    text = json.dumps([[[[1, 2], [3, 4]], [[0.5, 2]]]]).encode("utf-16")
    (match,) = bring(tmp_path, "demo.json", text, spec=game)
    assert (match.action(0), match.spec.rate) == ({"steer": [0.5], "gear": 2}, 15)
    with pytest.raises(playmimic.InputError, match=r'"gear" holds .* not whole numbers'):
        bring(tmp_path, "half.json", "[[[[1, 2], [3, 4]], [[0.5, 0.5]]]]", spec=game)


def test_105_observations_and_100_actions_are_refused_and_nothing_of_the_folder_is_added(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps([[[[1]] * 3, [[0]] * 2]]))
    (tmp_path / "b.json").write_text(json.dumps([[[[1]] * 105, [[0]] * 100]]))
    with pytest.raises(playmimic.InputError, match="105 observations and 100 actions"):
        import_files(tmp_path, tmp_path / "new" / "out", ImportOptions())
    assert not (tmp_path / "new").exists()


def test_json_lines_give_nested_values_times_and_rewards(tmp_path):
    rows = [
        {"t_ms": 50 * n, "car": {"at": [n, 2]}, "fire": n == 1, "points": n} for n in (0, 1, 2, 5)
    ]
    columns = {"observation": "car", "action": "fire", "time": "t_ms", "reward": "points"}
    (match,) = bring(tmp_path, "log.jsonl", "\n".join(map(json.dumps, rows)), **columns)
    track = match.read_track()
    assert (match.observation(3).tolist(), match.action(1).tolist()) == ([5, 2], [1])
    assert (match.spec.rate, track.rewards.sum()) == (20, 8)
    assert track.clock == pytest.approx([0, 0.05, 0.1, 0.25])


@pytest.mark.parametrize(
    "times",
    [
        "0;0,1;0,2",
        "23:01:05.0;23:01:05.1;23:01:05.2",
        "2024-05-01T10:00:00.0;2024-05-01T10:00:00.1;2024-05-01T10:00:00.2",
    ],
)
def test_times_give_the_rate_however_they_are_written(tmp_path, times):
    table = "t;x;a\n" + "".join(f"{time};1;0\n" for time in times.split(";"))
    assert (
        bring(tmp_path, "log.csv", table, observation="x", action="a", time="t")[0].spec.rate == 10
    )


def test_windows_paths_spaced_commas_and_decimal_commas_read_as_the_clean_log(tmp_path):
    (tmp_path / "IMG").mkdir()
    for number in (1, 2):
        Image.new("RGB", (9, 8), (number,) * 3).save(tmp_path / f"IMG/Größe {number}.png")
    table = "C:\\Users\\x\\img\\größe 1.PNG, -0,25, 1\r\nC:\\Users\\x\\img\\Größe 2.png, 0, 0,5\r\n"
    (match,) = bring(tmp_path, "log.csv", table.encode("cp1252"), observation="1", action="2,3")
    assert [match.observation(t)["rgb"].max() for t in (0, 1)] == [1, 2]
    assert [match.action(t).tolist() for t in (0, 1)] == [[-0.25, 1], [0, 0.5]]


def test_the_same_file_with_other_options_is_not_added_twice(tmp_path):
    bring(tmp_path, "log.csv", "x,a\n1,2\n", observation="x", action="a")
    with pytest.raises(playmimic.InputError, match="would then be there twice"):
        bring(tmp_path, "copy.csv", "x,a\n1,2\n", observation="x", action="a", rate=30)


def test_times_that_are_coarser_than_the_steps_give_the_rate_or_ask_for_it(tmp_path):
    def table(rate, rows):
        return "t,x,a\n" + "".join(f"{int(n / rate)},1,0\n" for n in range(rows))

    columns = {"observation": "x", "action": "a", "time": "t"}
    with pytest.raises(playmimic.InputError, match=r"mostly do not rise.*--rate"):
        bring(tmp_path, "log.csv", table(2, 7), **columns)
    assert bring(tmp_path, "log.csv", table(1.5, 301), **columns)[0].spec.rate == 1.5


def test_a_missing_picture_is_not_taken_from_another_cameras_folder(tmp_path):
    for name in ("Left/1.png", "right/1.png", "right/2.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("RGB", (9, 8), (len(name),) * 3).save(tmp_path / name)
    table, columns = f"/{'far' * 100}/left/1.png,0\n", {"observation": "1", "action": "2"}
    assert bring(tmp_path, "log.csv", table, **columns)[0].observation(0)["rgb"].max() == 10
    with pytest.raises(playmimic.InputError, match=r'"left/2\.png", which is not beside'):
        bring(tmp_path, "log.csv", "left/2.png,0\n", **columns)


def test_json_saved_column_by_column_is_not_read_as_one_step(tmp_path):
    for text in ('{"x": [1, 2], "a": [0, 1]}', '{"x": {"0": 1, "1": 2}, "a": {"0": 0, "1": 1}}'):
        with pytest.raises(playmimic.InputError, match="a single JSON object"):
            bring(tmp_path, "log.json", text, observation="x", action="a")


def test_a_second_file_cannot_swap_the_parts_of_a_column(tmp_path):
    first, second = '{"car": {"x": 1, "y": 2}, "a": 0}', '{"car": {"y": 4, "x": 3}, "a": 0}'
    bring(tmp_path, "1.jsonl", first, observation="car", action="a")
    with pytest.raises(playmimic.InputError, match=r"an earlier file gave car\.x, car\.y"):
        bring(tmp_path, "2.jsonl", second, observation="car", action="a")
    matches = bring(tmp_path, "2.jsonl", second, observation="car.x,car.y", action="a")
    assert matches[1].observation(0).tolist() == [3, 4]


@pytest.mark.parametrize("data_format", ["hdf5", "arrow", "parquet"])
def test_text_in_a_minari_observation_comes_in(tmp_path, data_format):
    space = spaces.Dict(direction=spaces.Discrete(4), mission=spaces.Text(9))
    seen = {"direction": [1, 2], "mission": ["go", "größer"]}
    ends = {"terminations": [True], "truncations": [False]}
    MinariStorage.new(
        tmp_path / "data", space, spaces.Discrete(3), None, data_format
    ).update_episodes([EpisodeBuffer(id=0, observations=seen, actions=[2], rewards=[1], **ends)])
    assert '"mission"' in import_files(tmp_path / "data", tmp_path / "out", ImportOptions())
    assert playmimic.load(tmp_path / "out")[0].observation(1) == {
        "direction": 2,
        "mission": "größer",
    }


def test_a_percent_sign_in_another_columns_name_leaves_win_rates_alone(tmp_path):
    (path := tmp_path / "results.csv").write_text("level,win_rate,quit %\ncave,0.5,12\n")
    assert read_player_results(path, ["cave"])["cave"].win_rate == 0.5


def minari_set(data, space, seen, steps, data_format="hdf5", **more):
    ends = {"terminations": [False] * steps, "truncations": [False] * (steps - 1) + [True]}
    episode = EpisodeBuffer(
        id=0, observations=seen, actions=[0] * steps, rewards=[0] * steps, **ends, **more
    )
    storage = MinariStorage.new(
        data, space, spaces.Discrete(2), data_format=data_format, jpeg_encoding=False
    )
    storage.update_episodes([episode])
    return data


@pytest.mark.skipif(version("minari").startswith("0.5."), reason="Minari 0.5 cuts it short")
@pytest.mark.slow
def test_a_long_arrow_episode_comes_in_whole(tmp_path):
    seen = list(range(40_001))
    data = minari_set(tmp_path / "data", spaces.Discrete(len(seen)), seen, 40_000, "arrow")
    import_files(data, tmp_path / "out", ImportOptions())
    (match,) = playmimic.load(tmp_path / "out")
    assert len(match) == 40_000
    assert [match.observation(t) for t in (0, 32_768, 40_000)] == [0, 32_768, 40_000]


def test_an_episode_that_minari_reads_only_in_part_is_refused(tmp_path):
    data = minari_set(tmp_path / "data", spaces.Discrete(2), [0] * 4, 3, "arrow")
    MinariStorage.read(data).update_episode_metadata([{"total_steps": 40_000}], [0])
    with pytest.raises(playmimic.InputError, match="40,000 steps, of which Minari reads only 3"):
        import_files(data, tmp_path / "out", ImportOptions())


def test_the_raw_pictures_of_an_older_minari_come_in(tmp_path):
    pictures = np.full((2, 32, 32, 3), 90, np.uint8)
    data = minari_set(tmp_path / "data", spaces.Box(0, 255, (32, 32, 3), np.uint8), pictures, 1)
    about = json.loads((path := data / "metadata.json").read_text())
    del about["jpeg_encoding"]
    path.write_text(json.dumps(about | {"minari_version": "0.5.1"}))
    import_files(data, tmp_path / "out", ImportOptions())
    assert playmimic.load(tmp_path / "out")[0].observation(1).mean() == pytest.approx(90, abs=2)


@pytest.mark.parametrize("data_format", ["hdf5", "arrow"])
def test_positions_that_minari_collected_as_tuples_come_in(tmp_path, data_format):
    infos = {"position": ([1.0, 2.0, 3.0], [7.0, 8.0, 9.0])}
    data = minari_set(tmp_path / "data", spaces.Discrete(2), [0] * 3, 2, data_format, infos=infos)
    import_files(data, tmp_path / "out", ImportOptions())
    positions = playmimic.load(tmp_path / "out")[0].read_track().positions
    assert positions.tolist() == [[1, 7], [2, 8], [3, 9]]
