"""Small files that unpack to more than the memory of the process that reads them."""

import io

import h5py
import numpy as np
import pyarrow as pa
import pytest
from gymnasium import spaces
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage
from PIL import Image
from pyarrow import parquet

import playmimic
from playmimic.recordings.importers.importing import import_files
from playmimic.recordings.importers.source import ImportOptions
from tests.recordings.test_strangers import refusal

PLACE, PLACES = spaces.Box(0, 1, (2,)), np.zeros((3, 2), np.float32)
TOO_MANY_BYTES = "unpacked, and the limit is 8,589,934,592"


def small_set(folder, data_format, space=PLACE, seen=PLACES):
    ends = {"terminations": [False, True], "truncations": [False, False]}
    episode = EpisodeBuffer(id=0, observations=seen, actions=[0, 1], rewards=[0, 0], **ends)
    storage = MinariStorage.new(folder / "data", space, spaces.Discrete(2), None, data_format)
    storage.update_episodes([episode])
    return folder / "data"


def refused(data):
    said = refusal("import", data, "--out", data.parent / "out")
    assert "Traceback" not in said and not (data.parent / "out").exists()
    return said


@pytest.mark.parametrize(
    ("name", "shape", "said"),
    [
        ("observations", (10**10, 2), TOO_MANY_BYTES),
        ("infos/unread", (3, 10**10), TOO_MANY_BYTES),
        ("rewards", (10**8,), "100,000,000 steps, and the limit is 10,000,000"),
        ("observations", (10**8, 2), "too large for this machine's memory"),
    ],
)
@pytest.mark.slow
def test_an_hdf5_episode_cannot_ask_for_any_memory(tmp_path, name, shape, said):
    data = small_set(tmp_path, "hdf5")
    with h5py.File(data / "main_data.hdf5", "a") as file:
        file["episode_0"].pop(name, None)
        file["episode_0"].create_dataset(name, shape, "f8", compression="gzip")
    assert said in refused(data)


def write_arrow(data, column, times):
    batch = pa.record_batch({"observations": column})
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_file(next(data.glob("0/*.arrow")), batch.schema, options=options) as file:
        for _ in range(times):
            file.write(batch)


@pytest.mark.slow
def test_an_arrow_episode_cannot_ask_for_any_memory(tmp_path):
    data = small_set(tmp_path, "arrow")
    write_arrow(data, pa.array([bytes(1 << 26)]), times=130)
    assert TOO_MANY_BYTES in refused(data)
    write_arrow(data, pa.nulls(10**8), times=1)
    assert "steps, and the limit is 10,000,000" in refused(data)


def test_a_parquet_episode_is_held_to_the_same_limit(tmp_path):
    data = small_set(tmp_path, "parquet")
    table = pa.table({str(column): pa.nulls(10**6, pa.int8()) for column in range(70)})
    parquet.write_table(table, next(data.glob("0/*.parquet")))
    assert TOO_MANY_BYTES in refused(data)


@pytest.mark.parametrize("data_format", ["hdf5", "arrow", "parquet"])
def test_jpeg_pictures_come_in(tmp_path, data_format):
    shades = np.array([10, 90, 200], np.uint8)
    shapes = {"rgb": (32, 40, 3), "grey": (32, 40)}
    space = spaces.Dict({k: spaces.Box(0, 255, shape, np.uint8) for k, shape in shapes.items()})
    seen = {k: np.array([np.full(shape, shade) for shade in shades]) for k, shape in shapes.items()}
    import_files(small_set(tmp_path, data_format, space, seen), tmp_path / "out", ImportOptions())
    (match,) = playmimic.load(tmp_path / "out")
    for name in shapes:
        assert [match.observation(t)[name].mean() for t in range(3)] == pytest.approx(shades, abs=2)


def test_pictures_that_are_larger_than_declared_are_not_all_unpacked(tmp_path):
    space = spaces.Box(0, 255, (32, 32, 3), np.uint8)
    data = small_set(tmp_path, "hdf5", space, np.zeros((3, 32, 32, 3), np.uint8))
    Image.new("RGB", (9000, 9000)).save(picture := io.BytesIO(), "JPEG")
    with h5py.File(data / "main_data.hdf5", "a") as file:
        del file["episode_0/observations"]
        file["episode_0/observations"] = [np.frombuffer(picture.getvalue(), np.uint8)] * 3
    assert "is damaged at step 0" in refused(data)
