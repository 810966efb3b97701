from pathlib import Path

import pytest

from playmimic.core.errors import InputError
from playmimic.samples.arena.game import DEFAULT_MAP, Arena
from playmimic.samples.arena.maps import GROUNDS, read_map, routes_of, terrain_of, tile_at, waypoint

YARD = "######\n#S..A#\n#.o..#\n######"


@pytest.mark.parametrize(
    "saved",
    [
        YARD.replace("\n", "\r\n").encode("utf-8-sig"),
        YARD.replace("\n", " \t\r\n").encode("utf-16"),
        f"; Café yard\n\n{YARD} ; the south wall\n\n".encode("cp1252"),
        ("  " + YARD.replace("\n", "\n  ")).encode(),
    ],
)
def test_a_map_reads_the_same_however_it_was_saved(saved: bytes, tmp_path: Path) -> None:
    (path := tmp_path / "yard.txt").write_bytes(saved)
    assert Arena(map=str(path)).reset(seed=0)[1]["map"] == YARD


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("; a yard\n####\n  #Sx#\n####", "line 3, column 5: 'x' is none of the tiles"),
        ("####\n#S #\n####", "line 2, column 3: a blank is none of the tiles"),
        ("###\n#S.#\n####", "line 1, column 4: this row is 3 wide and others are 4"),
        ("####\n#S..#\n####", "line 2, column 5: this row is 5 wide and others are 4"),
        ("####\n#..#\n####", "line 3, column 4: the map ends without an S"),
        ("S" + "." * 64, "line 1, column 65: a map is at most 64 tiles wide"),
        ("S\n" * 65, "line 65, column 1: a map has at most 64 rows"),
        ("SAAAAAAAAA\n" * 11, "line 11, column 1: a map has at most 100 of S and A"),
        ("; to come\n", "holds no map"),
    ],
)
def test_a_mistake_is_placed_in_one_sentence(text: str, message: str) -> None:
    with pytest.raises(InputError, match=f"^yard.txt,? {message}[^\n]*$"):
        read_map(text, "yard.txt")


def test_north_is_at_the_top() -> None:
    assert terrain_of(YARD).spots("A").tolist() == [[18, 10]]


def test_every_place_of_the_shipped_map_can_be_reached_from_every_start() -> None:
    rows = read_map(DEFAULT_MAP.read_text(), "the shipped map")
    routes = routes_of(rows)
    for x, y in terrain_of(rows).spots("S"):
        assert all(waypoint(routes, place, x, y)[0] for place in range(len(routes.places)))


@pytest.mark.parametrize("fence", "#o")
def test_no_route_leads_into_a_closed_region(fence: str) -> None:
    routes = routes_of(f"#######\n#S.{fence}.A#\n#..{fence}..#\n#######")
    assert routes.places.tolist() == [[6, 10], [22, 10]]
    assert [waypoint(routes, place, 6, 6)[0] for place in (0, 1)] == [True, False]


def test_a_start_beside_a_bog_is_on_firm_ground():
    terrain = terrain_of("...\n.S.\n.~.")
    grounds = [list(GROUNDS)[tile_at(terrain.ground, 6, y)] for y in (6, 2)]
    assert grounds == [".", "~"]
