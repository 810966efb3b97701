"""Every texture, sprite and model, made by code. Colours are packed as 0xAABBGGRR."""

from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from playmimic.core.arrays import Array
from playmimic.samples.arena.maps import GROUNDS, OBSTACLES, WALLS

TEXELS, SPRITE_TEXELS = 128, 256
LEVELS = 7  # of each mipmap, so that far things do not shimmer
HAZE = (196, 208, 220)
SKY_HEIGHT = 0.62  # the tangent of the highest angle that the sky covers
SURFACES = [ground.name for ground in GROUNDS.values()] + [wall.name for wall in WALLS.values()]
SPRITES = (*(o.name for o in OBSTACLES.values()), "fire", "smoke", "tracer", "bonnet")
FIRE, SMOKE, TRACER, BONNET = range(len(OBSTACLES), len(SPRITES))

Colour = tuple[int, int, int]

PAINT = -1  # stands for the colour of the car that is being drawn
PAINTS = (0x1A78F0, 0x2828E0, 0x20D8F8, 0xD038D8, 0xD8D820, 0xF0F0F0, 0xF04870, 0x9070FF)

# Boxes: the middle forward and to the left, half the length and width, bottom, top, colour.
CAR_SHAPE = np.array(
    [
        (0.0, 0.0, 1.55, 1.1, 0.0, 0.01, 0x242424),  # shadow
        *((x, y, 0.38, 0.17, 0.0, 0.72, 0x1A1A1A) for x in (-0.85, 0.85) for y in (-0.92, 0.92)),
        (0.0, 0.0, 1.4, 0.88, 0.3, 0.98, PAINT),
        (0.0, 0.0, 1.5, 0.8, 0.26, 0.46, 0x505050),  # bumpers
        *((1.4, y, 0.03, 0.16, 0.62, 0.84, 0xD8FFFF) for y in (-0.6, 0.6)),
        *((-1.4, y, 0.03, 0.16, 0.66, 0.84, 0x1010A8) for y in (-0.6, 0.6)),
        (-0.25, 0.0, 0.66, 0.72, 0.98, 1.42, 0x48321E),  # windows
        (-0.25, 0.0, 0.7, 0.76, 1.42, 1.58, PAINT),
        (-0.25, 0.0, 0.3, 0.26, 1.58, 1.9, 0x484444),  # turret
        (0.5, 0.0, 0.5, 0.07, 1.68, 1.82, 0x282828),
    ]
)
CRATE_SHAPE = np.array(
    [
        (0.0, 0.0, 0.6, 0.6, 0.0, 0.01, 0x383838),
        (0.0, 0.0, 0.6, 0.6, 0.5, 1.7, 0x38C830),
        *((0.0, y, 0.62, 0.08, 0.75, 1.45, 0x40E0FF) for y in (-0.3, 0.0, 0.3)),  # rockets
        *((x, 0.0, 0.08, 0.62, 0.75, 1.45, 0x40E0FF) for x in (-0.3, 0.0, 0.3)),
    ]
)


class Textures(NamedTuple):
    surfaces: Array  # [surface, level, across, down]
    sprites: Array  # [sprite, level, across, down]
    sky: Array  # [heading, height]


@cache
def textures() -> Textures:
    surfaces, sprites = _surfaces(), _sprites()
    return Textures(
        np.stack([_mipmaps(surfaces[name]) for name in SURFACES]),
        np.stack([_mipmaps(sprites[name]) for name in SPRITES]),
        _packed(_image(_sky())),
    )


def _noise(blur: float | tuple[float, float], shape: tuple[int, int] = (TEXELS, TEXELS)) -> Array:
    """Smooth, with a deviation of 1, and without a seam where it repeats."""
    white = np.random.default_rng(round(100 * np.sum(blur))).normal(size=shape)
    smooth = np.fft.ifft2(ndimage.fourier_gaussian(np.fft.fft2(white), blur)).real
    return np.asarray((smooth - smooth.mean()) / smooth.std())


def _tint(colour: Colour, brightness: Array) -> Array:
    return brightness[..., None] * np.array(colour, np.float64)


def _surfaces() -> dict[str, Array]:
    down, across = np.indices((TEXELS, TEXELS))
    grain, patches, stains = _noise(0.6), _noise(5), _noise((14, 2))
    worn = 1 + 0.035 * grain + 0.025 * patches

    joints = (across % 64 < 2) | (down % 64 < 2)
    chequer = (across // 64 + down // 64) % 2
    ripples = np.sin(down * np.pi / 8 + 1.5 * patches)

    concrete = _tint((176, 176, 170), worn + 0.03 * stains - 0.3 * ((across < 2) | (down == 9)))
    band = (down > 76) & (down < 96)
    concrete[band] = _tint((236, 190, 40), worn * (1 - 0.82 * ((across + down) // 16 % 2)))[band]

    mortar = (down % 4 == 0) | ((across + 8 * (down // 4)) % 16 == 0)
    building = _tint((164, 82, 60), worn + 0.05 * _noise((1, 4)) + 0.2 * mortar)
    from_middle = np.maximum(abs(across - 63.5) / 28, abs(down % 56 - 27.5) / 13)
    building[(from_middle < 1.12) & (down < 112)] = (222, 214, 196)
    glass = (from_middle < 1) & (abs(across - 63.5) > 1) & (down < 112)
    building[glass] = _tint((62, 92, 124), 1.4 - down % 56 / 50)[glass]
    building[(down < 4) | (down > 118)] = (120, 114, 108)

    frame = (across < 4) | (across > 123) | (down < 7) | (down > 120)
    ribs = np.where(frame, 0.62, 1 + 0.16 * np.sin(across * np.pi / 5.33))
    container = _tint((38, 112, 176), ribs * worn)
    container[stains + 0.6 * grain > 2.3] = (128, 84, 56)
    container[(abs(down - 30) < 6) & (abs(across - 40) < 24) & (across % 10 < 8)] = (226, 230, 232)

    strata = _noise((2.5, 12))
    cracks = abs(_noise((5, 9))) < 0.07
    return {
        "road": _tint((78, 80, 86), worn + 0.04 * grain),
        "paving": _tint((168, 164, 156), worn - 0.25 * joints - 0.07 * chequer),
        "grass": _tint((88, 142, 60), 1 + 0.08 * grain + 0.05 * patches),
        "sand": _tint((216, 184, 126), worn + 0.03 * ripples),
        "bog": _tint((62, 50, 34), 1 + 0.14 * np.sin(3 * patches)),
        "concrete": concrete,
        "building": building,
        "container": container,
        "hedge": _tint((48, 106, 50), 1.15 + 0.2 * _noise(1.3) + 0.06 * patches - down / 400),
        "rock": _tint((178, 126, 88), worn + 0.09 * strata - 0.25 * cracks),
    }


def _sprites() -> dict[str, Array]:
    shape = (SPRITE_TEXELS, SPRITE_TEXELS)
    y, x = (np.indices(shape) + 0.5) / SPRITE_TEXELS  # y runs down from 0 to 1
    x = 2 * x - 1
    grain, lumps = _noise(2, shape), _noise(9, shape)
    radius = np.hypot(x, 2 * y - 1)

    def rounded(across: Array) -> Array:
        return 0.55 + 0.5 * np.sqrt(np.clip(1 - (0.8 * across + 0.2) ** 2, 0, 1))

    def cut(pixels: Array, outline: Array) -> Array:
        return np.dstack([pixels, 255.0 * outline])

    drum = np.where(y < 0.5, 2 * x, 2 * (x % 1) - 1)  # one drum standing on two
    hoops = abs(y % 0.5 - 0.25) > 0.235
    barrels = _tint((214, 66, 40), rounded(drum) * (1 + 0.03 * grain - 0.45 * hoops))
    stripe = abs(y % 0.5 - 0.25) < 0.055
    barrels[stripe] = _tint((240, 232, 214), rounded(drum))[stripe]

    is_shaft = (y > 0.07) & (y < 0.9)
    flutes = 0.07 * np.sin(14 * np.arcsin(x)) * is_shaft - 0.14 * ~is_shaft
    pillar = _tint((226, 218, 200), rounded(x) * (1 + 0.02 * grain + flutes))

    crown = np.hypot(x, (y - 0.34) / 0.34) + 0.05 * lumps + 0.025 * grain < 0.88
    trunk = (y > 0.5) & (abs(x) < 0.15 + 0.14 * y**10)
    tree = _tint((112, 80, 54), rounded(5 * x) * (1 + 0.1 * _noise((14, 1), shape)))
    tree[crown] = _tint((66, 138, 56), 1.25 - 0.8 * y - 0.15 * x + 0.1 * (grain + lumps))[crown]

    boulder = _tint((150, 128, 110), rounded(x) * (1.15 - 0.4 * y + 0.06 * lumps + 0.04 * grain))
    heat = 1 - radius + 0.09 * lumps
    flames = np.dstack([150 + 500 * heat, 420 * heat - 10, 520 * heat - 240])
    return {
        "barrels": cut(barrels, abs(drum) < 0.96),
        "pillar": cut(pillar, ~is_shaft | (abs(x) < 0.8)),
        "tree": cut(tree, crown | trunk),
        "boulder": cut(boulder, np.hypot(x, (y - 0.7) / 0.68) + 0.03 * lumps < 0.96),
        "fire": cut(flames, heat > 0.15),
        "smoke": cut(_tint((84, 80, 80), 1.3 - 0.6 * y + 0.12 * lumps), heat + 0.1 * grain > 0.25),
        "tracer": cut(_tint((255, 226, 110), 1.7 - radius), radius < 1),
        "bonnet": _bonnet(),
    }


def _bonnet() -> Array:
    image = Image.new("RGBA", (SPRITE_TEXELS, SPRITE_TEXELS))
    pen = ImageDraw.Draw(image)

    def panel(colour: Colour, far: tuple[int, int], near: tuple[int, int], top: int) -> None:
        """And its mirror image. `far` and `near` are spans, counted from the middle."""
        corners = [(far[0], top), (far[1], top), (near[1], 256), (near[0], 256)]
        for side in (-1, 1):
            pen.polygon([(127.5 + side * x, y) for x, y in corners], colour)

    panel((150, 62, 14), (0, 84), (0, 128), 120)
    panel((240, 120, 26), (0, 70), (0, 108), 92)
    panel((250, 244, 232), (7, 15), (11, 25), 92)
    panel((58, 36, 24), (32, 54), (41, 70), 170)
    panel((44, 46, 52), (0, 3), (0, 7), 0)
    panel((110, 116, 126), (0, 1), (0, 2), 8)
    pixels = np.array(image, float)
    pixels[..., :3] *= np.linspace(1.15, 0.8, SPRITE_TEXELS)[:, None, None]
    return pixels


def _sky() -> Array:
    shape = (192, 2048)
    height = np.linspace(0, 1, shape[0])[:, None] * np.ones(shape)

    def blend(under: Array, over: Colour, share: Array) -> Array:
        return np.asarray(under + np.clip(share, 0, 1)[..., None] * np.subtract(over, under))

    sky = blend(_tint(HAZE, np.ones(shape)), (66, 128, 214), height**0.7)
    clouds = _noise((7, 45), shape) + 0.35 * _noise((2.5, 10), shape) - 0.7
    sky = blend(sky, (250, 250, 252), np.minimum(clouds, 1) * np.minimum(2.5 * height, 0.9))
    for colour, level, blur in ((160, 176, 202), 0.2, 50), ((132, 152, 174), 0.11, 30):
        ridge = level + 0.05 * _noise(blur, (1, shape[1])) + 0.007 * _noise(4, (1, shape[1]))
        sky = blend(sky, colour, (ridge - height) * shape[0])
    return sky


def _image(pixels: Array) -> Image.Image:
    return Image.fromarray(np.clip(pixels, 0, 255).astype(np.uint8)).convert("RGBA")


def _packed(image: Image.Image) -> Array:
    return np.ascontiguousarray(np.array(image).view("<u4")[..., 0].T)


def _mipmaps(pixels: Array) -> Array:
    image = _image(pixels)
    levels = np.zeros((LEVELS, *image.size), np.uint32)
    for level in range(LEVELS):
        size = image.width >> level
        levels[level, :size, :size] = _packed(image.reduce(1 << level))
    return levels
