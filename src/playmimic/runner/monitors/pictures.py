"""A few figures of a game's picture, several times a second, and small copies of some."""

import base64
import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from playmimic.core.arrays import Array
from playmimic.core.game import Game, Step
from playmimic.core.pictures import to_jpeg
from playmimic.recordings.signals import Signals

PICTURE, KEYFRAME = "picture", "keyframe"
NEARLY_BLANK = 0.1  # of the pixels
_SIDE, _KEYFRAME_SIDE, _MAX_KEYFRAMES = 64, 200, 120
_SECONDS_APART = 0.25, 1.0  # where pictures cost nothing, and at most
_SAMPLES_IN_A_MATCH, _MIN_STEPS_APART = 60, 4  # where each has to be drawn
_CLOSE_SECONDS, _MAX_CLOSE_SAMPLES = 0.1, 100  # around a picture that looks wrong
_SHADES = 4  # to one of 255, in the sum of red, twice green and blue
_FAINT, _STRONG = 2 * _SHADES, 14 * _SHADES
_VIVID = 2  # eighths, between a colour's strongest channel and its weakest
_MIN_SEAM = 0.15  # of a column


class PictureStats(NamedTuple):
    """Of one picture, or with a column of many in each field."""

    content: Any  # the share of pixels that are not of the commonest colour
    contrast: Any  # their standard deviation, in shades of 255
    magenta: Any  # the share that has the colour of a missing texture
    noise: Any  # the share that is unlike all its neighbours
    colours: Any  # how many vivid ones fill flat patches
    new_colours: Any  # those of them that the picture before had none like
    seams: Any  # the columns, or rows if fewer, that stay edges while what they divide changes
    edges: Any  # the share of pixels that are unlike the next
    x: Any  # with `y`, the centre of what is not of the commonest colour
    y: Any
    change: Any  # the mean difference from that picture; 0 only where they are the same
    moved: Any  # how far the player has gone since; without a position, 1 if anything else is new

    @classmethod
    def read(cls, signals: Signals) -> tuple[Array, "PictureStats"]:
        """With the steps that they are of."""
        texts = signals.texts(PICTURE)
        table = np.array([text.split() for text in texts.values()], float)
        return np.array([*texts], int), cls(*table.reshape(-1, len(cls._fields)).T)


class _Sample(NamedTuple):
    step: Step
    picture: Array
    shades: Array
    palette: set[tuple[int, ...]]
    edges: tuple[Array, Array]  # between columns, and between rows


def read_keyframes(signals: Signals) -> dict[int, bytes]:
    """JPEG files, by step."""
    return {step: base64.b64decode(text) for step, text in signals.texts(KEYFRAME).items()}


class PictureMonitor:
    """Which steps it samples depends only on the match, so that a replay samples the same."""

    def __init__(self, game: Game, seed: int, *, keeps_keyframes: bool) -> None:
        spec, rate = game.spec, game.spec.nominal_rate
        self._numbers = [c.name for c in spec.observation if c.role in ("numbers", "grid")]
        least, most = (seconds * rate for seconds in _SECONDS_APART)
        # Where only the picture shows what the controls do, it is needed after every action.
        self._is_all = game.has_free_pictures and not self._numbers and keeps_keyframes
        if game.capabilities.shows_itself:
            stride = 1.0
        elif game.has_free_pictures:
            stride = least
        else:
            spread = (spec.max_steps or 0) / _SAMPLES_IN_A_MATCH
            stride = max(min(max(spread, least), most), _MIN_STEPS_APART)
        self._stride = max(round(stride), 1)
        self._keyframe_stride = self._stride * max(round(rate / self._stride), 1)
        self._close_stride, self._close_steps = max(round(_CLOSE_SECONDS * rate), 1), round(rate)
        self._offset = seed * 7 % self._stride  # Between them, the matches sample every step.
        self._keyframes_left = _MAX_KEYFRAMES if keeps_keyframes else 0
        self._close_until, self._close_left, self._most_content = -1, _MAX_CLOSE_SAMPLES, 0.0
        self._last: _Sample | None = None

    def is_due(self, number: int) -> bool:
        if self._is_all:
            return True
        stride = self._close_stride if number <= self._close_until else self._stride
        return (number + self._offset) % stride == 0 or (number + self._offset) % self._stride == 0

    def note(self, number: int, step: Step, picture: Array) -> None:
        self._is_all &= step.position is None
        stats = self.measure(step, picture)
        step.signals[PICTURE] = " ".join(f"{value:.4g}" for value in stats)
        if self._keyframes_left and (number + self._offset) % self._keyframe_stride == 0:
            self._keyframes_left -= 1
            small = np.ascontiguousarray(_thinned(picture, _KEYFRAME_SIDE))
            step.signals[KEYFRAME] = base64.b64encode(to_jpeg(small)).decode()
        # A fade or a freeze shows only in pictures that are close together.
        self._most_content = max(self._most_content, stats.content)
        is_blank = stats.content < min(NEARLY_BLANK, self._most_content / 4)
        self._close_left -= number <= self._close_until
        if self._close_left > 0 and (is_blank or (stats.moved and not stats.change)):
            self._close_until = number + self._close_steps

    def measure(self, step: Step, picture: Array) -> PictureStats:
        """Beside the picture that was measured last."""
        # Not a mean, which would smooth noise away.
        red, green, blue = planes = (
            _thinned(picture, _SIDE).transpose(2, 0, 1).astype(np.int16, "C")
        )
        shades = red + green + green + blue
        across, down = np.abs(shades[:, 1:] - shades[:, :-1]), np.abs(shades[1:] - shades[:-1])
        edges = across > _STRONG, down > _STRONG
        palette = _palette(planes, (across[:-1:2, ::2] + down[::2, :-1:2]) <= _FAINT)
        change, moved, new_colours, seams = math.nan, 0.0, 0, 0
        if (last := self._last) and last.picture.shape == picture.shape:
            change = np.abs(shades - last.shades).sum() / (_SHADES * shades.size)
            change = change or 1e-3 * (not np.array_equal(picture, last.picture))
            moved, new_colours = self._moved(last.step, step), _unlike(palette, last.palette)
            if change > 1 and (seams := _seams(edges[0], last.edges[0])):
                seams = min(seams, _seams(edges[1].T, last.edges[1].T))
        self._last = _Sample(step, picture.copy(), shades, palette, edges)
        background = np.sort(shades.ravel()[::13])[shades.size // 26]
        apart = (shades - background).ravel().astype(np.float32)
        weights = np.abs(apart)
        content = np.count_nonzero(weights > _FAINT) / apart.size
        y, x = _coordinates(shades.shape) @ weights / (weights.sum() or 1)
        variance = apart @ apart / apart.size - (apart.sum() / apart.size) ** 2
        return PictureStats(
            content=content or 1e-4 * bool(np.ptp(picture, axis=(0, 1)).max() > _FAINT / _SHADES),
            contrast=math.sqrt(max(variance, 0)) / _SHADES,
            magenta=np.count_nonzero((np.minimum(red, blue) > 224) & (green < 40)) / red.size,
            noise=_noise(shades, *edges),
            colours=len(palette),
            new_colours=new_colours,
            seams=seams,
            edges=(np.count_nonzero(edges[0]) + np.count_nonzero(edges[1])) / shades.size,
            x=x,
            y=y,
            change=change,
            moved=moved,
        )

    def _moved(self, then: Step, now: Step) -> float:
        if then.position and now.position:
            return math.dist(then.position, now.position)
        is_new = (not np.array_equal(then.values[name], now.values[name]) for name in self._numbers)
        return float(bool(now.reward or now.events) or any(is_new))


def _thinned(picture: Array, side: int) -> Array:
    every = -(-max(picture.shape[:2]) // side)
    return picture[::every, ::every]


@lru_cache(maxsize=4)
def _coordinates(shape: tuple[int, ...]) -> Array:
    return np.indices(shape, np.float32).reshape(2, -1)


def _noise(shades: Array, across: Array, down: Array) -> float:
    is_lone = across[1:-1, 1:] & across[1:-1, :-1] & down[1:, 1:-1] & down[:-1, 1:-1]
    if np.count_nonzero(is_lone):
        # A fine pattern repeats, and noise does not.
        is_lone[:, 1:] &= shades[1:-1, 2:-1] != shades[1:-1, :-3]
        is_lone[1:] &= shades[2:-1, 1:-1] != shades[:-3, 1:-1]
    return np.count_nonzero(is_lone) / max(is_lone.size, 1)


def _seams(edges: Array, before: Array) -> int:
    """Scenery's edges move with it, or stay as they are. Those of corrupt blocks do neither."""
    counts = np.array([edges, before, edges ^ before]).sum(axis=1, dtype=np.uint8)
    return int(np.count_nonzero(counts.min(axis=0) >= _MIN_SEAM * len(edges)))


def _palette(planes: Array, is_flat: Array) -> set[tuple[int, ...]]:
    """In eighths of each channel, of every other pixel."""
    red, green, blue = planes[:, :-1:2, :-1:2] >> 5
    counts = np.bincount((red * 64 + green * 8 + blue)[is_flat])
    codes = np.flatnonzero(counts).tolist()
    colours = ((code >> 6, code >> 3 & 7, code & 7) for code in codes)
    return {colour for colour in colours if max(colour) - min(colour) >= _VIVID}


def _unlike(palette: set[tuple[int, ...]], before: set[tuple[int, ...]]) -> int:
    return sum(all(math.dist(new, old) >= 2 for old in before) for new in palette - before)
