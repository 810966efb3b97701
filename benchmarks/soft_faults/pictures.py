"""Ways to break a picture, and ways to change it on purpose. Each returns a new one."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw

MAGENTA = 255, 0, 255


def flat(picture, step, colour):
    return np.full_like(picture, colour)


def missing(picture, step, surfaces, checked=False):
    """The surfaces, known by their colours, lose their texture."""
    rows, columns = np.indices(picture.shape[:2]) // (len(picture) // 16)
    is_lost = np.any([(picture == colour).all(axis=2) for colour in surfaces], axis=0)
    broken = picture.copy()
    broken[is_lost] = MAGENTA
    broken[is_lost & checked & ((rows + columns) % 2 == 0)] = 0
    return broken


def noisy(picture, step, share, strength):
    rng, broken = np.random.default_rng(step.dice.getrandbits(32)), picture.copy()
    band = broken[-round(share * len(picture)) :]
    band[:] = (1 - strength) * band + strength * rng.integers(256, size=band.shape)
    return broken


def blocky(picture, step, share, misplaced):
    """Blocks show random colours, or another part of the picture with its channels mixed up."""
    dice, broken, side = step.dice, picture.copy(), len(picture) // 8
    rows, columns = (range(0, length - side + 1, side) for length in picture.shape[:2])
    blocks = [np.s_[row : row + side, column : column + side] for row in rows for column in columns]
    for block in dice.sample(blocks, round(share * len(blocks))):
        other = picture[dice.choice(blocks)][..., dice.sample(range(3), 3)]
        broken[block] = other if misplaced else list(dice.randbytes(3))
    return broken


def tinted(picture, step, gains):
    return np.minimum(picture * np.float32(gains), 255).astype(np.uint8)


def decorated(picture, step, seed, scroll):
    """`scroll` is in pixels for each unit that the player moves to the right."""
    shift = -round(scroll * step.info["position"][0])
    layer = np.roll(trees(*picture.shape[:2], seed), shift, axis=1)
    return np.where(layer[..., 3:] > 0, layer[..., :3], picture)


@cache
def trees(height, width, seed):
    rng, layer = np.random.default_rng(seed), Image.new("RGBA", (width, height))
    pen, size = ImageDraw.Draw(layer), height / 12
    leaves = "forestgreen", "darkolivegreen", "orange", "hotpink", "mediumorchid"
    for x, y in rng.uniform((size, 0.2 * height), (width - size, 0.55 * height), (5, 2)):
        pen.rectangle((x - size / 5, y, x + size / 5, y + 2.5 * size), "saddlebrown")
        pen.ellipse((x - size, y - size, x + size, y + size), str(rng.choice(leaves)))
    return np.asarray(layer)


FILTERS = {each.__name__: each for each in (flat, missing, noisy, blocky, tinted, decorated)}
