"""Round trips, and damage to the input of each parser. The examples are the same in every run."""

import json
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import playmimic
from playmimic.recordings.exporters.exporting import export
from playmimic.recordings.importers.importing import import_files
from playmimic.recordings.importers.source import ImportOptions
from tests.recordings.importers.demos import NEW_BRAIN, demo, new_record, png, sensor

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=25)
NUMBERS = st.floats(allow_nan=False, allow_infinity=False, width=32)
MATCHES = st.lists(
    arrays(np.float32, st.tuples(st.integers(1, 4), st.just(3)), elements=NUMBERS),
    min_size=1,
    max_size=3,
)
COLUMNS = ImportOptions(observation="seen", action="done", match="match")


def steps_in(folder):
    return [
        [[*np.ravel(match.observation(t)), *np.ravel(match.action(t))] for t in range(len(match))]
        for match in playmimic.load(folder)
    ]


def as_godot(matches):
    return json.dumps([[[*m[:, :2].tolist(), [0, 0]], m[:, 2:].tolist()] for m in matches]).encode()


def as_json_lines(matches):
    rows = ((n, row) for n, match in enumerate(matches) for row in match.tolist())
    lines = (json.dumps({"match": n, "seen": row[:2], "done": row[2]}) for n, row in rows)
    return "\n".join(lines).encode()


def as_csv(matches):
    rows = (f"{n};{x!r};{y!r};{z!r}" for n, m in enumerate(matches) for x, y, z in m.tolist())
    return "\n".join(["match;seen[0];seen[1];done", *rows, ""]).replace(".", ",").encode("utf-16")


def as_unity(matches):
    records = []
    for match in matches:
        seen, done = [*match[:, :2], [0, 0]], [0, *match[:, 2]]
        for t, pair in enumerate(zip(seen, done, strict=True)):
            records.append(new_record(sensor(pair[0]), pair[1], is_done=t == len(match)))
    return demo(NEW_BRAIN, records)


WRITERS = {"a.json": as_godot, "a.jsonl": as_json_lines, "a.csv": as_csv, "a.demo": as_unity}


def bring(folder, name, data):
    (folder / name).write_bytes(data)
    options = COLUMNS if name in ("a.csv", "a.jsonl") else ImportOptions()
    import_files(folder / name, folder / "in", options)
    return folder / "in"


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.csv"])
@SEEDED
@given(matches=MATCHES)
@pytest.mark.slow
def test_every_number_survives_an_import_and_both_exports(name, matches):
    with tempfile.TemporaryDirectory() as scratch:
        folder = bring(Path(scratch), name, WRITERS[name](matches))
        assert steps_in(folder) == [match.tolist() for match in matches]
        seen, done = ("observation", "action") if name == "a.json" else ("seen", "done")
        table = ImportOptions(observation=seen, action=done, match="match")
        for to, options in (("csv", table), ("minari", ImportOptions())):
            export(folder, to, out := Path(scratch, to))
            import_files(out, again := Path(scratch, f"from {to}"), options)
            assert steps_in(again) == steps_in(folder)


@SEEDED
@given(matches=MATCHES)
def test_each_of_unitys_actions_lands_on_its_observation(matches):
    with tempfile.TemporaryDirectory() as scratch:
        found = playmimic.load(bring(Path(scratch), "a.demo", as_unity(matches)))
        tracks = [match.read_track() for match in found]
    for track, match in zip(tracks, matches, strict=True):
        assert np.array_equal(track.observations["observation"][:-1], match[:, :2])
        assert np.array_equal(track.actions["continuous"], match[:, 2:])


@pytest.mark.parametrize("name", [*WRITERS, "pictures.demo"])
@settings(SEEDED, max_examples=120)
@given(place=st.integers(0, 999), cut=st.sampled_from([0, 1, 7, 999]), junk=st.binary(max_size=3))
@pytest.mark.slow
def test_damage_gives_a_clear_error_or_whole_matches_and_nothing_half_written(
    name, place, cut, junk
):
    picture = sensor(png(np.zeros((8, 8, 3), np.uint8)), (8, 8, 3))
    data = (
        WRITERS[name]([np.arange(9.0).reshape(3, 3) / 4] * 2)
        if name in WRITERS
        else demo(NEW_BRAIN, [new_record(picture, 0.5, is_done=bool(n % 2)) for n in range(4)])
    )
    place %= len(data)
    with tempfile.TemporaryDirectory() as scratch:
        with suppress(playmimic.InputError):
            bring(Path(scratch), name, data[:place] + junk + data[place + cut :])
        left = list(Path(scratch, "in").rglob("*"))
        assert all(len(playmimic.load(path)[0].read_track().rewards) for path in left)
        assert bool(left) == Path(scratch, "in").exists()
