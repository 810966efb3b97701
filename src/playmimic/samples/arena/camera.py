"""A raycaster for the view from the bonnet, which draws a column at a time: nothing leans."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from playmimic.core.arrays import Array, Values
from playmimic.samples.arena import art, maps
from playmimic.samples.arena.art import SPRITE_TEXELS, TEXELS
from playmimic.samples.arena.maps import OUTSKIRTS, TILE, WALLS
from playmimic.samples.arena.simulation import BLAST_SECONDS, HALF_VIEW, PLAYER, ArenaState
from playmimic.samples.jit import jit, jitable

DEPTH_LEVELS = 4  # in a metre
HORIZON = 0.46  # of the way down the picture
_EYE_HEIGHT = 1.5
_NEAREST, _FAR = 0.4, 1000.0
_TALLEST = max(wall.height for wall in WALLS.values())
_LIGHT_SAMPLES = 8  # in a metre
_SHADOW_LENGTH = 0.45  # to the east and to the north, for each metre of height
_CROWN = 6.0  # the width of a tree
# Shifts that turn a texel's number into its tile's, and into its sample of light's.
_TILE_BITS, _LIGHT_BITS = int(math.log2(TEXELS)), int(math.log2(TEXELS / TILE / _LIGHT_SAMPLES))
_HAZE = art.HAZE[0] | art.HAZE[1] << 8 | art.HAZE[2] << 16


class Scenery(NamedTuple):
    surfaces: Array  # of each tile, as an index into SURFACES
    heights: Array  # of each tile: 0 for all but walls
    light: Array  # on the ground
    obstacles: Array  # rows of sprite, x, y, width, height


@lru_cache(maxsize=4)
def scenery_of(rows: str) -> Scenery:
    terrain = maps.terrain_of(rows)
    surfaces, heights = terrain.ground.copy(), np.zeros(terrain.ground.shape)
    for kind, wall in WALLS.items():
        surfaces[terrain.has(kind)] = art.SURFACES.index(wall.name)
        heights[terrain.has(kind)] = wall.height
    obstacles = [
        (sprite, x, y, _CROWN if obstacle.name == "tree" else 2 * obstacle.radius, obstacle.height)
        for sprite, (kind, obstacle) in enumerate(maps.OBSTACLES.items())
        for x, y in terrain.spots(kind)
    ]
    light = _lightmap(terrain.clearance, heights)
    return Scenery(surfaces, heights, light, np.reshape(obstacles, (-1, 5)))


def _lightmap(clearance: Array, heights: Array) -> Array:
    """Walls cast shadows from a sun in the south-west, and the ground darkens near anything."""
    lengths = maps.upscaled(heights, maps.SAMPLES) * _SHADOW_LENGTH / maps.SPACING
    shaded = np.zeros(lengths.shape, bool)
    for shift in range(1, int(lengths.max()) + 1):
        shaded[shift:, shift:] |= lengths[:-shift, :-shift] >= shift
    nearness = np.exp(-np.maximum(clearance[:-1, :-1], 0) / 0.8)
    light = (255 * (1 - 0.32 * shaded) * (1 - 0.4 * nearness)).astype(np.uint8)
    finer = round(_LIGHT_SAMPLES * maps.SPACING)
    return ndimage.uniform_filter(maps.upscaled(light, finer), finer + 1)


class _Viewport(NamedTuple):
    x: float
    y: float
    cos: float
    sin: float
    focal: float  # the pixels that a metre covers at a distance of one metre
    horizon: float
    colours: Array
    depths: Array


class Camera:
    def __init__(self, width: int, height: int) -> None:
        self._colours = np.empty((height, width), np.uint32)
        self._depths = np.empty((height, width), np.float32)

    def render(self, state: ArenaState, rows: str) -> Values:
        shape = self._colours.shape
        rgb, depth = np.empty((*shape, 3), np.uint8), np.empty(shape, np.uint8)
        _draw(state, scenery_of(rows), art.textures(), self._colours, self._depths)
        _to_bytes(self._colours.ravel(), self._depths.ravel(), rgb.ravel(), depth.ravel())
        return {"rgb": rgb, "depth": depth}


@jit
def _to_bytes(colours: Array, depths: Array, rgb: Array, depth: Array) -> None:
    for pixel in range(len(colours)):
        red, green, blue = colours[pixel], colours[pixel] >> 8, colours[pixel] >> 16
        rgb[3 * pixel], rgb[3 * pixel + 1], rgb[3 * pixel + 2] = red & 255, green & 255, blue & 255
    for pixel in range(len(depths)):
        depth[pixel] = min(depths[pixel] * np.float32(DEPTH_LEVELS), np.float32(255))


@jit
def _draw(
    state: ArenaState, scenery: Scenery, textures: art.Textures, colours: Array, depths: Array
) -> None:
    (height, width), eye = colours.shape, state.cars[PLAYER]
    surfaces, sprites, sky = textures
    cos, sin = math.cos(eye.heading), math.sin(eye.heading)
    focal = width / 2 / math.tan(HALF_VIEW)
    view = _Viewport(eye.x, eye.y, cos, sin, focal, float(int(HORIZON * height)), colours, depths)
    _ground(view, scenery, surfaces)
    for column in range(width):
        _sky(view, sky, column, _walls(view, scenery, surfaces, column))
    for sprite, x, y, across, up in scenery.obstacles:
        _sprite(view, sprites[int(sprite)], x, y, up / 2, across, up)
    for number, car in enumerate(state.cars):
        if number != PLAYER and car.health > 0:
            paint = 0xFFFFFF if car.hurt_for > 0.05 else art.PAINTS[number]
            _model(view, art.CAR_SHAPE, car.x, car.y, car.heading, paint)
    for crate in state.crates:
        if crate.back_in <= 0:
            _model(view, art.CRATE_SHAPE, crate.x, crate.y, 2 * crate.back_in, art.PAINTS[PLAYER])
    for shot in state.shots:
        if shot.lasts_for > 0:
            look, size = (art.FIRE, 0.8) if shot.is_rocket else (art.TRACER, 0.2)
            _sprite(view, sprites[look], shot.x, shot.y, 0.9, size, size)
    for blast in state.blasts:
        if blast.lasts_for > 0:
            age = 1 - blast.lasts_for / BLAST_SECONDS
            size = blast.diameter * (0.5 + 0.5 * age)
            look = art.SMOKE if age > 0.7 and blast.diameter > 3 else art.FIRE
            _sprite(view, sprites[look], blast.x, blast.y, 0.9 + 0.25 * age * size, size, size)
    if eye.health > 0:
        _sprite(view, sprites[art.BONNET], eye.x + cos / 2, eye.y + sin / 2, 1.21, 0.8, 0.11)


@jitable
def _ground(view: _Viewport, scenery: Scenery, surfaces: Array) -> None:
    height, width = view.colours.shape
    east, north = scenery.surfaces.shape[0] * TEXELS, scenery.surfaces.shape[1] * TEXELS
    texels = TEXELS / TILE  # in a metre
    for row in range(int(view.horizon), height):
        depth = _depth_of_flat(view, 0.0, row)
        stride = depth / view.focal * texels
        level, haze = _level(stride * math.sqrt(depth / _EYE_HEIGHT)), _haze(depth)
        dx, dy = _ray(view, 0)
        x = (view.x + OUTSKIRTS + depth * dx) * texels
        y = (view.y + OUTSKIRTS + depth * dy) * texels
        view.depths[row].fill(depth)
        for column in range(width):
            u, v = int(x), int(y)
            x, y = x + stride * view.sin, y - stride * view.cos
            if 0 <= u < east and 0 <= v < north:  # Walls hide whatever lies beyond.
                surface = scenery.surfaces[np.uintp(u >> _TILE_BITS), np.uintp(v >> _TILE_BITS)]
                texel = surfaces[surface, level, _texel(u, level), _texel(v, level)]
                light = scenery.light[np.uintp(u >> _LIGHT_BITS), np.uintp(v >> _LIGHT_BITS)]
                view.colours[row, column] = _lit(texel, light, haze)


@jitable
def _walls(view: _Viewport, scenery: Scenery, surfaces: Array, column: int) -> int:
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
        stride = TEXELS * depth / (height * view.focal)  # texels to a pixel
        level, haze = _level(max(stride, TEXELS * tiles / view.focal)), _haze(depth)
        strip = surfaces[scenery.surfaces[i, j], level, _texel(int(along * TEXELS), level)]
        start = TEXELS * (1 - _EYE_HEIGHT / height) + (0.5 - view.horizon) * stride
        for row in range(first, min(top, _row(view, 0.0, depth))):
            texel = strip[_texel(int(start + row * stride), level)]
            view.colours[row, column], view.depths[row, column] = _lit(texel, light, haze), depth
        top = first
    return top


@jitable
def _sky(view: _Viewport, sky: Array, column: int, bottom: int) -> None:
    dx, dy = _ray(view, column)
    strip = sky[int((math.atan2(dy, dx) / math.tau + 1) * len(sky)) % len(sky)]
    stride = len(strip) / (art.SKY_HEIGHT * view.focal * math.hypot(dx, dy))
    for row in range(min(bottom, int(view.horizon))):
        view.colours[row, column] = strip[min(int((view.horizon - row) * stride), len(strip) - 1)]
        view.depths[row, column] = _FAR


@jitable
def _sprite(
    view: _Viewport, mipmap: Array, x: float, y: float, z: float, across: float, up: float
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
        strip = mipmap[level, min(int((column + 0.5 - left) / wide * texels), texels - 1)]
        for row in rows:
            texel = strip[min(int((row + 0.5 - top) * (texels / tall)), texels - 1)]
            if texel >> 31:  # more than half opaque
                _plot(view, row, column, depth, _lit(texel, 255, haze))


@jitable
def _model(view: _Viewport, boxes: Array, x: float, y: float, heading: float, paint: int) -> None:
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
            tone = paint if colour == art.PAINT else int(colour)
            edge = _row(view, top, near)
            for row in range(edge, _row(view, bottom, near)):
                _plot(view, row, column, near, _lit(tone, 225 if end > side else 180, haze))
            for row in range(_row(view, top, far), edge):
                _plot(view, row, column, _depth_of_flat(view, top, row), _lit(tone, 255, haze))


@jitable
def _plot(view: _Viewport, row: int, column: int, depth: float, colour: int) -> None:
    if depth < float(view.depths[row, column]):
        view.colours[row, column], view.depths[row, column] = colour, depth


@jitable
def _depth_of_flat(view: _Viewport, height: float, row: int) -> float:
    """Where the rays of a row meet a flat surface below the eye."""
    return (_EYE_HEIGHT - height) * view.focal / (row + 0.5 - view.horizon)


@jitable
def _ray(view: _Viewport, column: int) -> tuple[float, float]:
    """The move on the map that goes one metre deeper into the picture."""
    right = (column + 0.5 - view.colours.shape[1] / 2) / view.focal
    return view.cos + right * view.sin, view.sin - right * view.cos


@jitable
def _project(view: _Viewport, x: float, y: float) -> tuple[float, float]:
    """A point's depth, and how far across the picture it is."""
    depth = (x - view.x) * view.cos + (y - view.y) * view.sin
    right = (x - view.x) * view.sin - (y - view.y) * view.cos
    return depth, view.colours.shape[1] / 2 + right * view.focal / depth


@jitable
def _row(view: _Viewport, height: float, depth: float) -> int:
    row = view.horizon + (_EYE_HEIGHT - height) * view.focal / depth
    return int(min(max(row + 0.5, 0.0), view.colours.shape[0]))


@jitable
def _column(view: _Viewport, across: float) -> int:
    return int(min(max(across + 0.5, 0.0), view.colours.shape[1]))


@jitable
def _texel(number: int, level: int) -> np.uintp:
    # An unsigned index is faster, as it needs no test for counting from the end.
    return np.uintp((number & TEXELS - 1) >> level)


@jitable
def _level(texels_to_a_pixel: float) -> int:
    return min(int(math.log2(max(texels_to_a_pixel, 1.0))), art.LEVELS - 1)


@jitable
def _haze(depth: float) -> int:
    return int(256 * depth / (depth + 260))


@jitable
def _lit(colour: int, light: int, haze: int) -> int:
    """Shade a colour and fade it, both out of 256. Red and blue share one multiplication."""
    keep = int(light) * (256 - haze) >> 8
    red_blue = (colour & 0xFF00FF) * keep + (_HAZE & 0xFF00FF) * haze
    green = (colour & 0xFF00) * keep + (_HAZE & 0xFF00) * haze
    return (red_blue & 0xFF00FF00 | green & 0xFF0000) >> 8
