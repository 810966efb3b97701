"""The view from the bonnet, drawn a column at a time: nothing in the arena leans."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from playmimic.samples.arena.art import (
    BONNET,
    FIRE,
    HAZE,
    LEVELS,
    SKY_HEIGHT,
    SMOKE,
    SPRITE_TEXELS,
    TEXELS,
    TRACER,
    Art,
    paint,
)
from playmimic.samples.arena.maps import TILE, WALLS
from playmimic.samples.arena.scenery import (
    CAR_SHAPE,
    CRATE_SHAPE,
    LIGHT_SAMPLES,
    PAINT,
    PAINTS,
    Scenery,
)
from playmimic.samples.arena.state import BLAST_SECONDS, HALF_VIEW, PLAYER, State
from playmimic.samples.arena.terrain import OUTSKIRTS
from playmimic.samples.compiling import compiled, helper

DEPTH_LEVELS = 4  # in a metre
HORIZON = 0.46  # of the way down the picture
_EYE_HEIGHT = 1.5
_NEAREST = 0.4
_FAR = 1000.0
_TALLEST = max(wall.height for wall in WALLS.values())
# Shifts that turn a texel's number into its tile's, and into its sample of light's.
_TILE_BITS, _LIGHT_BITS = int(math.log2(TEXELS)), int(math.log2(TEXELS / TILE / LIGHT_SAMPLES))
_HAZE = HAZE[0] | HAZE[1] << 8 | HAZE[2] << 16

Picture = NDArray[np.uint8]


class _View(NamedTuple):
    x: float
    y: float
    heading: float
    cos: float
    sin: float
    focal: float  # the pixels that a metre covers at a distance of one metre
    horizon: float
    colours: NDArray[np.uint32]
    depths: NDArray[np.float32]


class Camera:
    def __init__(self, width: int, height: int) -> None:
        self._art = paint()
        self._colours = np.empty((height, width), np.uint32)
        self._depths = np.empty((height, width), np.float32)

    def shoot(self, state: State, scenery: Scenery) -> tuple[Picture, Picture]:
        """New pictures of colour and of depth."""
        shape = self._colours.shape
        rgb, depth = np.empty((*shape, 3), np.uint8), np.empty(shape, np.uint8)
        _draw(state, scenery, self._art, self._colours, self._depths)
        _develop(self._colours.ravel(), self._depths.ravel(), rgb.ravel(), depth.ravel())
        return rgb, depth


@compiled
def _develop(
    colours: NDArray[np.uint32], depths: NDArray[np.float32], rgb: Picture, depth: Picture
) -> None:
    for pixel in range(len(colours)):
        colour = colours[pixel]
        rgb[3 * pixel], rgb[3 * pixel + 1], rgb[3 * pixel + 2] = colour, colour >> 8, colour >> 16
    for pixel in range(len(depths)):
        depth[pixel] = min(depths[pixel] * np.float32(DEPTH_LEVELS), np.float32(255))


@compiled
def _draw(
    state: State,
    scenery: Scenery,
    art: Art,
    colours: NDArray[np.uint32],
    depths: NDArray[np.float32],
) -> None:
    height, width = colours.shape
    eye = state.cars[PLAYER]
    cos, sin = math.cos(eye.heading), math.sin(eye.heading)
    focal = width / 2 / math.tan(HALF_VIEW)
    horizon = float(int(HORIZON * height))
    view = _View(eye.x, eye.y, eye.heading, cos, sin, focal, horizon, colours, depths)
    _ground(view, scenery, art.surfaces)
    for column in range(width):
        _sky(view, art.sky, column, _walls(view, scenery, art.surfaces, column))
    for sprite, x, y, across, up in scenery.obstacles:
        _sprite(view, art.sprites[int(sprite)], x, y, up / 2, across, up)
    _moving_things(view, state, art.sprites)
    if eye.health > 0:
        _sprite(view, art.sprites[BONNET], eye.x + cos / 2, eye.y + sin / 2, 1.21, 0.8, 0.11)


@helper
def _moving_things(view: _View, state: State, sprites: NDArray[np.uint32]) -> None:
    for number, car in enumerate(state.cars):
        if number != PLAYER and car.health > 0:
            paintwork = 0xFFFFFF if car.hurt_for > 0.05 else PAINTS[number]
            _model(view, CAR_SHAPE, car.x, car.y, car.heading, paintwork)
    for crate in state.crates:
        if crate.back_in <= 0:
            _model(view, CRATE_SHAPE, crate.x, crate.y, 2 * crate.back_in, PAINTS[PLAYER])
    for shot in state.shots:
        if shot.flying_for > 0:
            size = 0.8 if shot.is_rocket else 0.2
            _sprite(
                view, sprites[FIRE if shot.is_rocket else TRACER], shot.x, shot.y, 0.9, size, size
            )
    for blast in state.blasts:
        if blast.burning_for > 0:
            age = 1 - blast.burning_for / BLAST_SECONDS
            size = blast.size * (0.5 + 0.5 * age)
            sprite = sprites[SMOKE if age > 0.7 and blast.size > 3 else FIRE]
            _sprite(view, sprite, blast.x, blast.y, 0.9 + 0.25 * age * size, size, size)


@helper
def _ground(view: _View, scenery: Scenery, surfaces: NDArray[np.uint32]) -> None:
    height, width = view.colours.shape
    east, north = scenery.surfaces.shape[0] * TEXELS, scenery.surfaces.shape[1] * TEXELS
    texels = TEXELS / TILE  # in a metre
    for row in range(int(view.horizon), height):
        depth = _depth_of_flat(view, 0.0, row)
        stride = depth / view.focal * texels
        level, haze = _level(stride * math.sqrt(depth / _EYE_HEIGHT)), _haze(depth)
        dx, dy = _ray(view, 0)
        x, y = (
            (view.x + OUTSKIRTS + depth * dx) * texels,
            (view.y + OUTSKIRTS + depth * dy) * texels,
        )
        for column in range(width):
            view.depths[row, column] = depth
        for column in range(width):
            u, v = int(x), int(y)
            x, y = x + stride * view.sin, y - stride * view.cos
            if 0 <= u < east and 0 <= v < north:  # Walls hide whatever lies beyond.
                surface = scenery.surfaces[np.uintp(u >> _TILE_BITS), np.uintp(v >> _TILE_BITS)]
                texel = surfaces[surface, level, _texel(u, level), _texel(v, level)]
                light = scenery.light[np.uintp(u >> _LIGHT_BITS), np.uintp(v >> _LIGHT_BITS)]
                view.colours[row, column] = _lit(texel, light, haze)


@helper
def _walls(view: _View, scenery: Scenery, surfaces: NDArray[np.uint32], column: int) -> int:
    """Follow a ray from tile to tile, as taller walls show over nearer ones. Returns their top."""
    dx, dy = _ray(view, column)
    x, y = (view.x + OUTSKIRTS) / TILE, (view.y + OUTSKIRTS) / TILE
    i, j = int(x), int(y)
    to_x = (i + 1 - x if dx > 0 else x - i) / abs(dx)
    to_y = (j + 1 - y if dy > 0 else y - j) / abs(dy)
    top: int = view.colours.shape[0]
    while top > 0:
        if to_x < to_y:
            tiles, along, light = to_x, y + to_x * dy, 255 if dx > 0 else 170
            i, to_x = i + (1 if dx > 0 else -1), to_x + 1 / abs(dx)
        else:
            tiles, along, light = to_y, x + to_y * dx, 228 if dy > 0 else 195
            j, to_y = j + (1 if dy > 0 else -1), to_y + 1 / abs(dy)
        if not (0 <= i < scenery.heights.shape[0] and 0 <= j < scenery.heights.shape[1]):
            break
        height, depth = scenery.heights[i, j], tiles * TILE
        if (view.horizon - top) * depth > (_TALLEST - _EYE_HEIGHT) * view.focal:
            break  # Nothing farther away is tall enough to show.
        first = _row(view, height, depth) if height > 0 else top
        if first >= top:
            continue
        pace = TEXELS * depth / (height * view.focal)  # texels to a pixel
        level, haze = _level(max(pace, TEXELS * tiles / view.focal)), _haze(depth)
        strip = surfaces[scenery.surfaces[i, j], level, _texel(int(along * TEXELS), level)]
        start = TEXELS * (1 - _EYE_HEIGHT / height) + (0.5 - view.horizon) * pace
        for row in range(first, min(top, _row(view, 0.0, depth))):
            texel = strip[_texel(int(start + row * pace), level)]
            view.colours[row, column], view.depths[row, column] = _lit(texel, light, haze), depth
        top = first
    return top


@helper
def _sky(view: _View, sky: NDArray[np.uint32], column: int, bottom: int) -> None:
    dx, dy = _ray(view, column)
    strip = sky[int((math.atan2(dy, dx) / math.tau + 1) * len(sky)) % len(sky)]
    pace = len(strip) / (SKY_HEIGHT * view.focal * math.hypot(dx, dy))
    for row in range(min(bottom, int(view.horizon))):
        view.colours[row, column] = strip[min(int((view.horizon - row) * pace), len(strip) - 1)]
        view.depths[row, column] = _FAR


@helper
def _sprite(
    view: _View, levels: NDArray[np.uint32], x: float, y: float, z: float, across: float, up: float
) -> None:
    depth, middle = _project(view, x, y)
    if depth < _NEAREST:
        return
    wide, tall = across * view.focal / depth, up * view.focal / depth
    left, top = middle - wide / 2, view.horizon + (_EYE_HEIGHT - z) * view.focal / depth - tall / 2
    level, haze = _level(SPRITE_TEXELS / wide), _haze(depth)
    texels = SPRITE_TEXELS >> level
    rows = range(_row(view, z + up / 2, depth), _row(view, z - up / 2, depth))
    for column in range(_column(view, left), _column(view, left + wide)):
        strip = levels[level, min(int((column + 0.5 - left) / wide * texels), texels - 1)]
        for row in rows:
            texel = strip[min(int((row + 0.5 - top) * (texels / tall)), texels - 1)]
            if texel >> 31:  # more than half opaque
                _plot(view, row, column, depth, _lit(texel, 255, haze))


@helper
def _model(
    view: _View, boxes: NDArray[np.float64], x: float, y: float, heading: float, paintwork: int
) -> None:
    depth, middle = _project(view, x, y)
    if depth < _NEAREST:
        return
    half = 2.6 * view.focal / max(depth - 2, _NEAREST)  # No model reaches farther to a side.
    cos, sin = math.cos(heading), math.sin(heading)
    eye_x, eye_y = (view.x - x) * cos + (view.y - y) * sin, (view.y - y) * cos - (view.x - x) * sin
    haze = _haze(depth)
    for column in range(_column(view, middle - half), _column(view, middle + half)):
        dx, dy = _ray(view, column)
        dx, dy = dx * cos + dy * sin, dy * cos - dx * sin
        for forward, left, length, width, bottom, top, colour in boxes:
            to_end, to_side = (forward - eye_x) / dx, (left - eye_y) / dy
            end, side = to_end - length / abs(dx), to_side - width / abs(dy)
            near = max(end, side, _NEAREST)
            far = min(to_end + length / abs(dx), to_side + width / abs(dy))
            if near >= far:
                continue
            tone = paintwork if colour == PAINT else int(colour)
            edge = _row(view, top, near)
            for row in range(edge, _row(view, bottom, near)):
                _plot(view, row, column, near, _lit(tone, 225 if end > side else 180, haze))
            for row in range(_row(view, top, far), edge):
                _plot(view, row, column, _depth_of_flat(view, top, row), _lit(tone, 255, haze))


@helper
def _plot(view: _View, row: int, column: int, depth: float, colour: int) -> None:
    if depth < view.depths[row, column]:
        view.colours[row, column], view.depths[row, column] = colour, depth


@helper
def _depth_of_flat(view: _View, height: float, row: int) -> float:
    """Where the rays of a row meet a flat surface below the eye."""
    return (_EYE_HEIGHT - height) * view.focal / (row + 0.5 - view.horizon)


@helper
def _ray(view: _View, column: int) -> tuple[float, float]:
    """The move on the map that goes one metre deeper into the picture."""
    right = (column + 0.5 - view.colours.shape[1] / 2) / view.focal
    return view.cos + right * view.sin, view.sin - right * view.cos


@helper
def _project(view: _View, x: float, y: float) -> tuple[float, float]:
    """A point's depth, and how far across the picture it is."""
    depth = (x - view.x) * view.cos + (y - view.y) * view.sin
    right = (x - view.x) * view.sin - (y - view.y) * view.cos
    return depth, view.colours.shape[1] / 2 + right * view.focal / depth


@helper
def _row(view: _View, height: float, depth: float) -> int:
    row = view.horizon + (_EYE_HEIGHT - height) * view.focal / depth
    return int(min(max(row + 0.5, 0.0), view.colours.shape[0]))


@helper
def _column(view: _View, across: float) -> int:
    return int(min(max(across + 0.5, 0.0), view.colours.shape[1]))


@helper
def _texel(number: int, level: int) -> np.uintp:
    # An unsigned index is faster, as it needs no test for counting from the end.
    return np.uintp((number & TEXELS - 1) >> level)


@helper
def _level(texels_to_a_pixel: float) -> int:
    return min(int(math.log2(max(texels_to_a_pixel, 1.0))), LEVELS - 1)


@helper
def _haze(depth: float) -> int:
    return int(256 * depth / (depth + 260))


@helper
def _lit(colour: int, light: int, haze: int) -> int:
    """Shade a colour and fade it, both out of 256. Red and blue share one multiplication."""
    keep = light * (256 - haze) >> 8
    red_blue = (colour & 0xFF00FF) * keep + (_HAZE & 0xFF00FF) * haze
    green = (colour & 0xFF00) * keep + (_HAZE & 0xFF00) * haze
    return (red_blue & 0xFF00FF00 | green & 0xFF0000) >> 8
