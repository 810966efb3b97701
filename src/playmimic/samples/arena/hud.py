"""The head-up display, which a person sees and a bot does not."""

import math
from functools import cache, lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from playmimic.core.arrays import Array
from playmimic.samples.arena.art import textures
from playmimic.samples.arena.camera import HORIZON, scenery_of
from playmimic.samples.arena.maps import INSIDE, TILE, size_of
from playmimic.samples.arena.simulation import FULL_HEALTH, MAX_ROCKETS, PLAYER, ArenaState

SCREEN = WIDTH, HEIGHT = 600, 450
_MARGIN, _MAP_SIZE = 12, 120
_PANEL = (12, 14, 20, 150)
_EMPTY = (255, 255, 255, 50)
_GREEN, _RED, _AMBER = (96, 224, 96), (240, 64, 48), (255, 200, 64)


def with_hud(
    view: Array, state: ArenaState, rows: str, kills: int, deaths: int, seconds_left: float
) -> Array:
    image = Image.fromarray(view)
    pen = ImageDraw.Draw(image, "RGBA")
    player = state.cars[PLAYER]

    def write(text: str, x: float, y: float, size: int) -> None:
        label = _label(text, size)
        image.paste(label, (round(x - label.width / 2), round(y - label.height / 2)), label)

    if player["health"] <= 0:
        pen.rectangle((0, 0, *SCREEN), (110, 0, 0, 110))
        write("WRECKED", WIDTH / 2, HEIGHT * HORIZON, 48)
    else:
        if player["hurt_for"] > 0:
            pen.rectangle((0, 0, *SCREEN), outline=(*_RED, 110), width=14)
        x, y = WIDTH / 2, HEIGHT * HORIZON + 6
        for dx, dy in (1, 0), (-1, 0), (0, 1), (0, -1):
            pen.line((x + 6 * dx, y + 6 * dy, x + 13 * dx, y + 13 * dy), "white", 2)

    pen.rounded_rectangle((_MARGIN, _MARGIN, 196, 62), 6, _PANEL)
    health = player["health"] / FULL_HEALTH
    write("HEALTH", 48, 26, 12)
    pen.rectangle((84, 21, 186, 31), _EMPTY)
    if health > 0:
        pen.rectangle((84, 21, 84 + 102 * health, 31), _GREEN if health > 0.35 else _RED)
    write("ROCKETS", 48, 47, 12)
    for rocket in range(MAX_ROCKETS):
        x = 84 + 12 * rocket
        outline = [(x, 54), (x, 44), (x + 3, 39), (x + 6, 44), (x + 6, 54)]
        pen.polygon(outline, _AMBER if rocket < player["ammunition"] else _EMPTY)

    minutes, seconds = divmod(math.ceil(seconds_left), 60)
    pen.rounded_rectangle((WIDTH / 2 - 66, _MARGIN, WIDTH / 2 + 66, 62), 6, _PANEL)
    write(f"{minutes}:{seconds:02}", WIDTH / 2, 29, 24)
    write(f"KILLS {kills}    DEATHS {deaths}", WIDTH / 2, 51, 12)
    write(f"{abs(player['speed']) * 3.6:.0f} km/h", WIDTH - 52, HEIGHT - 72, 18)
    _draw_minimap(image, state, rows)
    return np.array(image)


def _draw_minimap(image: Image.Image, state: ArenaState, rows: str) -> None:
    pen, plan = ImageDraw.Draw(image, "RGBA"), plan_of(rows, _MAP_SIZE)
    left = WIDTH - _MARGIN - plan.width
    image.paste(plan, (left, _MARGIN))
    scale = plan.width / size_of(rows)[0]

    def point(x: float, y: float) -> tuple[float, float]:
        return left + scale * x, _MARGIN + plan.height - scale * y

    for crate in state.crates[state.crates["back_in"] <= 0]:
        pen.circle(point(crate["x"], crate["y"]), 2, _GREEN, "black")
    player = state.cars[PLAYER]
    x, y = point(player["x"], player["y"])
    corners = player["heading"] + np.array([0, 2.5, -2.5])
    pen.polygon([(x + 6 * math.cos(a), y - 6 * math.sin(a)) for a in corners], "white", "black")


@lru_cache(maxsize=4)
def plan_of(rows: str, pixels: int) -> Image.Image:
    """The map from above, each tile in the colour of its texture."""
    scenery = scenery_of(rows)
    palette = textures().surfaces[:, -1, 0, :1].copy().view(np.uint8)[:, :3]
    colours = palette[scenery.surfaces[INSIDE]]
    colours[scenery.heights[INSIDE] > 0] //= 3
    scale = pixels * TILE / max(size_of(rows))
    plan = Image.fromarray(np.rot90(colours))
    size = round(plan.width * scale), round(plan.height * scale)
    return plan.resize(size, Image.Resampling.NEAREST)


@lru_cache(maxsize=256)
def _label(text: str, size: int) -> Image.Image:
    """Cached, as setting type takes longer than drawing the view."""
    font = _font(size)
    label = Image.new("RGBA", (round(font.getlength(text)) + 4, 2 * size))
    pen, middle = ImageDraw.Draw(label), (label.width / 2, size)
    pen.text(middle, text, "white", font, "mm", stroke_width=1, stroke_fill="black")
    return label


_font = cache(ImageFont.load_default)
