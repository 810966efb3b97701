import json

import pytest
from PIL import Image

import playmimic
from playmimic.recordings.importers.importing import import_files
from playmimic.recordings.importers.source import ImportOptions


def make_tub(folder, deleted=(), changes=None):
    """Twelve records in two catalogs. Each one's angle and shade are made of its index."""
    (folder / "images").mkdir(parents=True)
    for index in range(12):
        picture = f"{index}_cam_image_array_.jpg"
        Image.new("RGB", (16, 12), (20 * index,) * 3).save(folder / "images" / picture)
        record = {
            "_index": index,
            "_session_id": "first",
            "_timestamp_ms": 1_700_000_000_000 + 50 * index,
            "cam/image_array": picture,
            "imu/acl_x": -index,
            "user/angle": index,
            "user/mode": "user",
            "user/throttle": 0.5,
        } | (changes(index) if changes else {})
        with (folder / f"catalog_{9 + index // 6}.catalog").open("a") as catalog:
            print(json.dumps({k: v for k, v in record.items() if v is not None}), file=catalog)
    about = {"current_index": 12, "deleted_indexes": [*deleted]}
    (folder / "manifest.json").write_text("\n".join(map(json.dumps, [[], [], {}, {}, about])))
    return folder


def bring(source, out):
    """What was said, and the records of each match."""
    said, found = import_files(source, out, ImportOptions()), []
    for match in playmimic.load(out):
        found.append([int(match.action(t)[0]) for t in range(len(match))])
        shades = [match.observation(t)["rgb"].mean() / 20 for t in range(len(match))]
        assert shades == pytest.approx(found[-1], abs=0.1)
        assert match.spec.rate == 20
    return said, found


def spans(*ends):
    return [[*range(first, last + 1)] for first, last in ends]


@pytest.mark.parametrize("name", [".", "tub", "tub/manifest.json"])
def test_a_tub_comes_in_with_no_options_and_without_its_deleted_records(tmp_path, name):
    make_tub(tmp_path / "data/tub", deleted=[0, 4, 5])
    said, found = bring(tmp_path / "data" / name, tmp_path / "out")
    assert found == spans((1, 3), (6, 11))
    assert "3 records as deleted" in said and "damaged" not in said
    assert "nothing was added" in bring(tmp_path / "data/tub", tmp_path / "out")[0]


@pytest.mark.parametrize("left", [0, 30])
@pytest.mark.parametrize("nuls", [0, 300])
def test_a_power_cut_costs_a_catalog_only_its_lost_records(tmp_path, left, nuls):
    path = make_tub(tmp_path / "tub") / "catalog_9.catalog"
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join([*lines[:2], lines[2][:left], "\0" * nuls, *lines[4:]]))
    said, found = bring(path.parent, tmp_path / "out")
    assert found == spans((0, 1), (4, 11))
    assert "missing: 2 to 3" in said
    assert ("catalog_9.catalog is damaged after record 1" in said) == bool(left or nuls)
    assert bring(path, tmp_path / "part")[1] == spans((0, 1), (4, 5))


def test_a_power_cut_may_also_take_the_manifests_end_and_some_pictures(tmp_path):
    tub = make_tub(tmp_path / "tub")
    for name, keep in (("manifest.json", -20), ("catalog_10.catalog", -20)):
        (tub / name).write_bytes((tub / name).read_bytes()[:keep])
    (tub / "images/0_cam_image_array_.jpg").write_bytes(bytes(500))
    (tub / "images/7_cam_image_array_.jpg").unlink()
    said, found = bring(tub, tmp_path / "out")
    assert found == spans((1, 6), (8, 10))
    for damage in ("manifest.json is damaged", "after record 10", "0_cam", "7_cam"):
        assert damage in said
    assert {match.outcome.ending for match in playmimic.load(tmp_path / "out")} == {"interrupted"}


@pytest.mark.parametrize(
    ("changes", "matches"),
    [
        (lambda i: {"_session_id": i > 4}, [(0, 4), (5, 11)]),
        (lambda i: {"_timestamp_ms": 50 * i + 9000 * (i > 4)}, [(0, 4), (5, 11)]),
        (lambda i: {"_timestamp_ms": 50 * i + 9000 * (i <= 4)}, [(0, 4), (5, 11)]),
        (lambda i: {"user/mode": "local"} if i in (5, 6) else {}, [(0, 4), (7, 11)]),
        (lambda i: {"user/angle": None} if i in (0, 6) else {}, [(1, 5), (7, 11)]),
    ],
    ids=["new session", "pause", "clock set back", "autopilot", "no value"],
)
def test_a_match_is_one_unbroken_stretch_of_the_users_driving(tmp_path, changes, matches):
    tub = make_tub(tmp_path / "tub", changes=changes)
    assert bring(tub, tmp_path / "out")[1] == spans(*matches)


def test_options_choose_other_columns_of_a_tub(tmp_path):
    options = ImportOptions(observation="imu/acl_x", action="user/throttle", rate=10)
    import_files(make_tub(tmp_path / "tub"), tmp_path / "out", options)
    (match,) = playmimic.load(tmp_path / "out")
    assert (match.observation(3), match.action(3), match.spec.rate) == ([-3], [0.5], 10)


def test_notes_on_a_tub_speak_of_records(tmp_path):
    tub = make_tub(tmp_path / "tub")
    (tub / "images/7_cam_image_array_.jpg").unlink()
    said = bring(tub, tmp_path / "out")[0].replace(str(tmp_path), "")
    assert 'Record 0, column "_timestamp_ms"' in said and ", record 7, column" in said
    assert "row" not in said.lower()
