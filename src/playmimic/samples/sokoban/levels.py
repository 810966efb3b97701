"""Levels in the usual text form (XSB), alone or in a collection."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby
from typing import TypeAlias

from playmimic.core.errors import InputError
from playmimic.core.words import count
from playmimic.samples.options import TypedTile

SIDE = 50  # of the largest level. A cell is `SIDE * row + column`, from the top left.
STEPS = -SIDE, 1, SIDE, -1  # up, right, down, left
WALL, FLOOR, GOAL, BOX, BOX_ON_GOAL, PLAYER, PLAYER_ON_GOAL = TILES = "# .$*@+"
Cells: TypeAlias = frozenset[int]

_OTHER_SIGNS = str.maketrans("-_\u00a0bBpP", "   $*@+")
_ROW = re.compile(r"(?=.*[#*])[-_\s\d()|#.$*@+bBpP\u2026]*(?<!\d)")
_LIKE_A_ROW = re.compile(r"[-_\s]*#")
_RUN = re.compile(r"(\d{1,2})(?:\(([^()]*)\)|([^\d(]))")


@dataclass(frozen=True)
class Level:
    walls: Cells
    goals: Cells
    boxes: Cells
    player: int

    @cached_property
    def size(self) -> tuple[int, int]:
        """Rows and columns."""
        rows, columns = zip(*(divmod(cell, SIDE) for cell in self.walls | self.boxes), strict=True)
        return max(rows) + 1, max(columns) + 1

    @cached_property
    def floor(self) -> Cells:
        return reach(self.player, self.walls)

    @cached_property
    def pushes_to_goal(self) -> dict[int, int]:
        """For a box alone in the level. A cell from which it can reach no goal is left out."""
        pushes, queue = dict.fromkeys(self.goals, 0), sorted(self.goals)
        for cell in queue:
            for step in STEPS:
                if cell + step not in pushes and {cell + step, cell + 2 * step} <= self.floor:
                    pushes[cell + step] = pushes[cell] + 1
                    queue.append(cell + step)
        return pushes

    def tile(self, cell: int, boxes: Cells, player: int) -> str:
        if cell in self.walls:
            return WALL
        bare, on_goal = FLOOR, GOAL
        if cell in boxes or cell == player:
            bare, on_goal = (BOX, BOX_ON_GOAL) if cell in boxes else (PLAYER, PLAYER_ON_GOAL)
        return on_goal if cell in self.goals else bare

    def rows(self, boxes: Cells, player: int) -> list[str]:
        height, width = self.size
        cells = (range(SIDE * row, SIDE * row + width) for row in range(height))
        return ["".join(self.tile(cell, boxes, player) for cell in row) for row in cells]

    @property
    def text(self) -> str:
        return "".join(f"{row.rstrip()}\n" for row in self.rows(self.boxes, self.player))


def reach(start: int, closed: Cells) -> Cells:
    reached, queue = {start}, [start]
    for cell in queue:
        for other in (cell + step for step in STEPS):
            if 0 <= other < SIDE * SIDE and other not in closed and other not in reached:
                reached.add(other)
                queue.append(other)
    return frozenset(reached)


def split_collection(text: str) -> list[str]:
    """The text of each level, behind as many lines as it had, so that errors name the right one."""
    boards = _boards(text)
    return ["\n" * (board[0][0] - 1) + "\n".join(row for _, row in board) for board in boards]


@lru_cache(maxsize=64)
def read_level(text: str, source: str = "The level") -> Level:
    if len(boards := list(_boards(text))) != 1:
        problem = f"holds {len(boards)} levels, not one" if boards else "has no rows of walls (#)"
        raise InputError(f"{source} {problem}.")
    rows = [(line, row) for line, typed in boards[0] for row in _expanded(typed)]
    indent = min(len(row) - len(row.lstrip()) for _, row in rows)
    if max(len(rows), *(len(row) - indent for _, row in rows)) > SIDE:
        raise InputError(f"{source} has more than {SIDE} rows or columns.")
    tiles = {
        SIDE * y + x - indent: TypedTile(source, line, x + 1, sign)
        for y, (line, row) in enumerate(rows)
        for x, sign in enumerate(row)
        if sign != FLOOR
    }
    if odd := next((tile for tile in tiles.values() if tile.sign not in TILES), None):
        raise odd.error(f"{odd.sign!r} is none of the tiles ({' '.join(TILES.replace(' ', ''))})")

    def cells(*signs: str) -> Cells:
        return frozenset(cell for cell, tile in tiles.items() if tile.sign in signs)

    players, boxes = cells(PLAYER, PLAYER_ON_GOAL), cells(BOX, BOX_ON_GOAL)
    goals, where = cells(GOAL, BOX_ON_GOAL, PLAYER_ON_GOAL), f"{source}, from line {rows[0][0]},"
    if len(players) != 1:
        raise InputError(f"{where} has {count(len(players), 'player')} (@), and needs one.")
    if len(boxes) != len(goals):
        raise InputError(
            f"{where} has boxes and goals in unequal numbers: {len(boxes)}, {len(goals)}."
        )
    if boxes == goals:
        raise InputError(f"{where} has no box left to push onto a goal.")
    level = Level(cells(WALL), goals, boxes, min(players))
    if any(_is_at_edge(cell, level.size) for cell in level.floor):
        raise InputError(f"{where} has a gap in its outer wall.")
    return level


def _is_at_edge(cell: int, size: tuple[int, int]) -> bool:
    return not all(0 < at < side - 1 for at, side in zip(divmod(cell, SIDE), size, strict=True))


def _boards(text: str) -> Iterator[list[tuple[int, str]]]:
    """Each level's lines, with their numbers."""
    lines = [line.partition(";")[0].rstrip() for line in text.removeprefix("\ufeff").splitlines()]
    is_row = [False, *(bool(_ROW.fullmatch(line)) for line in lines), False]

    def kind(numbered: tuple[int, str]) -> int:
        """0 for text. A line that holds a whole level is a kind of its own."""
        number, line = numbered
        if is_row[number]:
            return -number if "|" in line and {*line} & {*"@+pP"} else 1
        # A mistyped row must be named, and not cut its level in two.
        return is_row[number - 1] and is_row[number + 1] and bool(_LIKE_A_ROW.match(line))

    for is_board, group in groupby(enumerate(lines, start=1), kind):
        board = [*group]
        signs = {sign for _, line in board for sign in line} - {*"-_ \t"}
        if is_board and len(signs) > 1 and (len(board) > 1 or "|" in signs):  # Else a banner.
            yield board


def _expanded(line: str) -> Iterable[str]:
    """The rows of a line, which may be run-length encoded: 3#|#@ is ### and then #@."""
    line = line.expandtabs().replace("\u2026", "...")  # Word joins three dots.
    while len(line) <= SIDE * SIDE and _RUN.search(line):
        line = _RUN.sub(lambda run: int(run[1]) * (run[2] or run[3] or ""), line)
    return filter(None, map(str.rstrip, line.translate(_OTHER_SIGNS).split("|")))
