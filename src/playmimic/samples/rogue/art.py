"""The roguelike as a picture, and as coloured text."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from playmimic.core.arrays import Array
from playmimic.samples.rogue import levels
from playmimic.samples.rogue.rules import SIDE, State

_ZOOM = 5
_BAR = 44
_INKS = {
    "k": "#17141f", "w": "#f4efe2", "f": "#f0bd8e", "h": "#6b3f22", "b": "#3d7fd9", "r": "#d9433b",
    "g": "#79b552", "G": "#3f7a3c", "p": "#8d55b8", "s": "#8d93a1", "S": "#5d6270", "t": "#b98a4e",
    "y": "#ffd54a",
}  # fmt: skip
_GROUND = "#3a3340", "#352f3b"
_SPRITES = {
    levels.START: "...hhhh... ..hhhhhh.. ..fkffkf.. ..ffffff.. ...ffff... "
    ".bbbbbbbb. .fbbbbbbf. ..bbbbbb.. ..SS..SS.. ..kk..kk..",
    levels.ZOMBIE: ".......... ...gggg... ..grggrg.. ..gggggg.. ..ggkkgg.. "
    "gggGGGGggg ..GGGGGG.. ..GGGGGG.. ..SS..SS.. ..kk..kk..",
    levels.BIG_ZOMBIE: "..gggggg.. .ggrggrgg. .gggggggg. .ggkwwkgg. gppppppppg "
    "gppppppppg gppppppppg .pppppppp. .SSS..SSS. .kkk..kkk.",
    levels.EXIT: ".yyyyyyyy. .ykkkkkky. .ykkwwkky. .ykwwwwky. .ywwwwwwy. "
    ".ykkwwkky. .ykkwwkky. .ykkwwkky. .ykkkkkky. .yyyyyyyy.",
    levels.ROCK: "...ssss... .sssssssS. ssswssssSS sswsssssSS ssssssssSS "
    "sssssssSSS ssssssSSSS SsssSSSSSS .SSSSSSSS. ..........",
    levels.APPLE: ".......... .....hg... ....h..... ..rrrrrr.. ..rwrrrr.. "
    "..rrrrrr.. ..rrrrrr.. ...rrrr... .......... ..........",
    levels.SODA: "....ww.... ....bb.... ...bbbb... ...bbbb... ...wwww... "
    "...wrrw... ...wwww... ...bbbb... ...bbbb... ..........",
    "=": ".t..t..t.. .t..t..t.. hhhhhhhhhh .t..t..t.. .t..t..t.. "
    ".t..t..t.. hhhhhhhhhh .t..t..t.. .t..t..t.. .t..t..t..",
    "-": ".......... .t........ hhhh...... .t..t..... .t..t..t.. "
    ".t..t..t.. hhhhhhhhhh .t..t..t.. .t..t..t.. .t..t..t..",
    "_": ".......... .......... .......... .......... .......... "
    "....t..... hhhhhh.... .t..t..... .t..t..t.. .t..t..t..",
}
_COLOURS = dict(zip("@EzZas#=-_.", (96, 93, 92, 95, 91, 94, 37, 33, 33, 33, 90), strict=True))
_KEY = "@ you   E exit   z Z zombies   a apple   s soda   = sticks   # rock"


def board(tiles: str) -> Array:
    rows = [
        np.hstack([_tile(tiles[SIDE * y + x], (x + y) % 2) for x in range(SIDE)])
        for y in reversed(range(SIDE))
    ]
    return np.vstack(rows)


def screen(state: State, day: str) -> Array:
    field = board(levels.tiles_of(state))
    bar = Image.new("RGB", (field.shape[1], _BAR), _INKS["k"])
    draw, font = ImageDraw.Draw(bar), ImageFont.load_default(22)
    ink = _INKS["r" if state["bitten"] else "g" if state["ate"] else "w"]
    draw.text((12, _BAR / 2), day, _INKS["w"], font, "lm")
    draw.text((bar.width - 12, _BAR / 2), _food(state), ink, font, "rm")
    return np.vstack([field, np.asarray(bar)])


def text_screen(state: State, day: str) -> str:
    rows = levels.as_rows(levels.tiles_of(state), " ")
    coloured = rows.translate({ord(t): f"\x1b[{code}m{t}\x1b[0m" for t, code in _COLOURS.items()})
    return f"{day}   {_food(state)}\n\n{coloured}\n\n{_KEY}"


def _food(state: State) -> str:
    change = state["ate"] - state["bitten"]
    return f"Food {max(state['food'], 0)}" + (f" ({change:+d})" if change else "")


@cache
def _tile(tile: str, shade: int) -> Array:
    picture = Image.new("RGB", (12, 12), _GROUND[shade])
    draw = ImageDraw.Draw(picture)
    for y, row in enumerate(_SPRITES.get(tile, "").split(), start=1):
        for x, ink in enumerate(row, start=1):
            if ink in _INKS:
                draw.point((x, y), _INKS[ink])
    return np.asarray(picture).repeat(_ZOOM, axis=0).repeat(_ZOOM, axis=1)
