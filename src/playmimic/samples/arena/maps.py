"""Maps as designers type them: a character for each tile, with north at the top."""

from collections import Counter
from typing import NamedTuple

from playmimic.core.errors import InputError

TILE = 4.0
# Routes to every start and crate are worked out before a match. These keep that to seconds.
MOST_TILES = 64  # along either side
MOST_PLACES = 100


class Ground(NamedTuple):
    name: str
    traction: float  # the share of the engine's and the tyres' force that gets through
    drag: float  # the share of speed lost in a second


class Wall(NamedTuple):
    name: str
    height: float


class Obstacle(NamedTuple):
    name: str
    radius: float
    height: float


BOG = "~"
GROUNDS = {
    ".": Ground("road", 1.0, 0.65),
    "_": Ground("paving", 1.0, 0.72),
    ",": Ground("grass", 0.85, 0.72),
    ":": Ground("sand", 0.8, 0.72),
    BOG: Ground("bog", 0.0, 8.0),
}
WALLS = {
    "#": Wall("concrete", 3.2),
    "B": Wall("building", 8.0),
    "C": Wall("container", 3.0),
    "H": Wall("hedge", 2.4),
    "R": Wall("rock", 5.0),
}
OBSTACLES = {
    "o": Obstacle("barrels", 0.9, 2.2),
    "I": Obstacle("pillar", 0.9, 5.0),
    "T": Obstacle("tree", 0.85, 7.0),
    "*": Obstacle("boulder", 1.4, 2.3),
}
START, AMMUNITION = _PLACES = "S", "A"
COMMENT = ";"
_TILES = (*GROUNDS, *WALLS, *OBSTACLES, *_PLACES)


class _Row(NamedTuple):
    line: int
    indent: int
    tiles: str


def read_map(text: str, source: str) -> str:
    """The map's rows and nothing else, one a line. `source` names the text in an error."""
    rows = [
        _Row(number, len(line) - len(line.lstrip()), tiles)
        for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), start=1)
        if (tiles := line.partition(COMMENT)[0].strip())
    ]
    if not rows:
        raise InputError(f"{source} holds no map: type rows of the tiles {' '.join(_TILES)}")

    def mistake(row: _Row, index: int, problem: str) -> InputError:
        return InputError(f"{source}, line {row.line}, column {row.indent + index + 1}: {problem}.")

    for row in rows:
        for index, tile in enumerate(row.tiles):
            if tile not in _TILES:
                what = "a blank" if tile.isspace() else repr(tile)
                raise mistake(row, index, f"{what} is none of the tiles ({' '.join(_TILES)})")
    width = Counter(len(row.tiles) for row in rows).most_common(1)[0][0]
    for row in rows:
        if (length := len(row.tiles)) != width:
            problem = f"this row is {length} wide and others are {width}, but all must be equal"
            raise mistake(row, min(length, width), problem)
    if width > MOST_TILES:
        raise mistake(rows[0], MOST_TILES, f"a map is at most {MOST_TILES} tiles wide")
    if len(rows) > MOST_TILES:
        raise mistake(rows[MOST_TILES], 0, f"a map has at most {MOST_TILES} rows")
    places = [(row, i) for row in rows for i, tile in enumerate(row.tiles) if tile in _PLACES]
    if len(places) > MOST_PLACES:
        problem = f"a map has at most {MOST_PLACES} of {START} and {AMMUNITION} together"
        raise mistake(*places[MOST_PLACES], problem)
    if not any(START in row.tiles for row in rows):
        raise mistake(rows[-1], width - 1, f"the map ends without an {START}, where cars start")
    return "\n".join(row.tiles for row in rows)


def size_of(rows: str) -> tuple[float, float]:
    lines = rows.split("\n")
    return TILE * len(lines[0]), TILE * len(lines)
