"""Sokoban as a picture, and as coloured text."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw

from playmimic.core.arrays import Array
from playmimic.samples.sokoban import levels
from playmimic.samples.sokoban.levels import SIDE, TILES, Cells, Level

_PIXELS = 360  # along a picture's side
_NIGHT, _FLOOR, _BRICK, _MORTAR = "#17141f", "#d9cfb8", "#6d5a55", "#4a3c3a"
_GOAL, _WOOD, _PLACED, _EDGE, _SHIRT, _SKIN = (
    "#d9433b",
    "#c98d3f",
    "#5fa552",
    "#3b2a18",
    "#3d7fd9",
    "#f0bd8e",
)
_COLOURS = dict(zip(TILES, (90, 0, 91, 33, 92, 96, 96), strict=True))
_KEY = "@ you   $ box   . goal   * box on a goal"


def screen(level: Level, boxes: Cells, player: int) -> Array:
    """Of one size for every level."""
    height, width = level.size
    side = _PIXELS // max(height, width)
    top, left = (_PIXELS - side * height) // 2, (_PIXELS - side * width) // 2
    picture = np.array(Image.new("RGB", (_PIXELS, _PIXELS), _NIGHT))
    for cell in level.walls | level.floor | level.goals | boxes:
        y, x = top + side * (cell // SIDE), left + side * (cell % SIDE)
        picture[y : y + side, x : x + side] = _tile(level.tile(cell, boxes, player), side)
    return picture


def text_screen(level: Level, boxes: Cells, player: int) -> str:
    rows = "\n".join(map(" ".join, level.rows(boxes, player)))
    inks = {ord(tile): f"\x1b[{code}m{tile}\x1b[0m" for tile, code in _COLOURS.items() if code}
    return f"{rows.translate(inks)}\n\n{_KEY}"


@cache
def _tile(tile: str, side: int) -> Array:
    picture = Image.new("RGB", (side, side), _MORTAR if tile == levels.WALL else _FLOOR)
    draw, line = ImageDraw.Draw(picture), max(side // 16, 1)

    def scaled(*shares: float) -> list[float]:
        return [share * (side - 1) for share in shares]

    if tile == levels.WALL:
        for brick in (0, 0, 0.94, 0.44), (0, 0.52, 0.44, 0.94), (0.52, 0.52, 1, 0.94):
            draw.rectangle(scaled(*brick), _BRICK)
    if tile in (levels.GOAL, levels.PLAYER_ON_GOAL):
        draw.ellipse(scaled(0.2, 0.2, 0.8, 0.8), outline=_GOAL, width=2 * line)
    if tile in (levels.BOX, levels.BOX_ON_GOAL):
        draw.rectangle(
            scaled(0.08, 0.08, 0.92, 0.92), _WOOD if tile == levels.BOX else _PLACED, _EDGE, line
        )
        for brace in (0.1, 0.1, 0.9, 0.9), (0.1, 0.9, 0.9, 0.1):
            draw.line(scaled(*brace), _EDGE, line)
    if tile in (levels.PLAYER, levels.PLAYER_ON_GOAL):
        draw.ellipse(scaled(0.26, 0.4, 0.74, 0.94), _SHIRT, _EDGE, line)
        draw.ellipse(scaled(0.33, 0.08, 0.67, 0.44), _SKIN, _EDGE, line)
    return np.asarray(picture)
