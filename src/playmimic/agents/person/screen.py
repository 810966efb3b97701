"""Drawing: the game's picture, as large as the window allows, and text over it."""

import os
import sys
from collections.abc import Sequence
from typing import NamedTuple

from playmimic.core.arrays import Array
from playmimic.core.sdl import pygame
from playmimic.core.spec import Point

_HEADLESS_DRIVERS = ("dummy", "offscreen", "evdev")
_FIRST_SIZE = (1280, 960)  # at most
_MIN_SIZE = (560, 400)
_MAX_ROWS = 20  # in a table, before only its keys are listed, in columns
_TEXT_WIDTH = 760
_WHITE, _GREY, _GOLD, _SHADE = "#f2f2f2", "#a9b1bd", "#ffd166", (14, 17, 23, 232)


class Overlay(NamedTuple):
    heading: str
    commands: Sequence[tuple[str, str]] = ()  # what to press, and what it does
    notes: Sequence[str] = ()
    table: Sequence[tuple[str, ...]] = ()  # its first row names the columns


def find_display() -> bool:
    """Starts SDL. Where it finds no display, it falls back on one that nobody can see."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))):
        return False  # SDL's search would only print errors of its own.
    try:
        pygame.display.init()
    except pygame.error:
        return False
    if pygame.display.get_driver() in _HEADLESS_DRIVERS:
        pygame.display.quit()
        return False
    return True


class Screen:
    """Opens with the first picture."""

    def __init__(self) -> None:
        self._area = pygame.Rect(0, 0, 1, 1)  # of the picture, in the window

    def draw(self, picture: Array, title: str, overlay: Overlay | None) -> None:
        height, width, _ = picture.shape
        pygame.display.set_caption(title)
        canvas = pygame.display.get_surface() or _open(width, height)
        self._area = area = pygame.Rect(0, 0, width, height).fit(canvas.get_rect())
        if area.size != canvas.get_size():
            canvas.fill("black")
        # Scaling straight onto the window saves a copy, and needs the window's pixel format.
        image = pygame.image.frombuffer(picture.data, (width, height), "RGB").convert(canvas)
        scale = pygame.transform.smoothscale if area.width < width else pygame.transform.scale
        scale(image, area.size, canvas.subsurface(area))
        if overlay:
            text, room = _render(overlay), canvas.get_rect().scale_by(0.96)
            if text.get_width() > room.width or text.get_height() > room.height:
                text = pygame.transform.smoothscale(text, text.get_rect().fit(room).size)
            canvas.blit(text, text.get_rect(center=room.center))
        pygame.display.flip()

    def to_picture(self, pixel: tuple[int, int]) -> Point:
        """Where a pixel of the window lies on the picture, as shares of its width and height."""
        x = (pixel[0] - self._area.left) / max(1, self._area.width - 1)
        y = (pixel[1] - self._area.top) / max(1, self._area.height - 1)
        return min(max(x, 0), 1), min(max(y, 0), 1)

    def grab_mouse(self, grab: bool) -> None:
        if pygame.display.get_surface() and grab != pygame.mouse.get_relative_mode():
            pygame.mouse.set_relative_mode(grab)

    def hide(self) -> None:
        if canvas := pygame.display.get_surface():
            pygame.display.set_mode(canvas.get_size(), pygame.RESIZABLE | pygame.HIDDEN)


def _open(width: int, height: int) -> pygame.Surface:
    if pygame.display.get_driver() == "x11":
        # SDL would pass each picture through OpenGL, which is slow without a graphics card.
        os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
    pygame.font.init()
    desktop = pygame.display.get_desktop_sizes()[0]
    sides = zip((width, height), _FIRST_SIZE, desktop, strict=True)
    room = min(min(most, 0.9 * whole) / side for side, most, whole in sides)
    zoom = int(room) or room  # Whole pixels stay sharp.
    size = max(round(width * zoom), _MIN_SIZE[0]), max(round(height * zoom), _MIN_SIZE[1])
    canvas = pygame.display.set_mode(size, pygame.RESIZABLE)
    pygame.key.stop_text_input()  # An input method would swallow the letters.
    return canvas


def _render(overlay: Overlay) -> pygame.Surface:
    large, plain, small = (pygame.Font(None, size) for size in (44, 27, 23))
    parts = [_write(large, overlay.heading)]
    if len(overlay.table) > _MAX_ROWS:
        entries = [f"{row[0]}: {row[1]}" for row in overlay.table[1:]]
        starts = range(0, len(entries), _MAX_ROWS)
        columns = ("\n".join(entries[start : start + _MAX_ROWS]) for start in starts)
        parts.append(_grid([[_write(small, column) for column in columns]]))
    elif overlay.table:
        heads, *rows = overlay.table
        cells = [[_write(small, head, _GREY) for head in heads]]
        cells += [[_write(small, cell, width=_TEXT_WIDTH // 2) for cell in row] for row in rows]
        parts.append(_grid(cells))
    if overlay.notes:
        parts.append(_write(small, "\n".join(overlay.notes), _GREY))
    if overlay.commands:
        cells = [
            [_write(plain, keys, _GOLD), _write(plain, does)] for keys, does in overlay.commands
        ]
        parts.append(_grid(cells))
    words = _grid([[part] for part in parts], leading=22)
    whole = pygame.Surface(words.get_rect().inflate(56, 48).size, pygame.SRCALPHA)
    pygame.draw.rect(whole, _SHADE, whole.get_rect(), border_radius=12)
    whole.blit(words, words.get_rect(center=whole.get_rect().center))
    return whole


def _write(
    font: pygame.Font, text: str, colour: str = _WHITE, width: int = _TEXT_WIDTH
) -> pygame.Surface:
    lines = font.render(text, True, colour, None, width)
    # Text of several lines comes as wide as it was allowed to be.
    return lines.subsurface(0, 0, lines.get_bounding_rect().right, lines.get_height())


def _grid(rows: Sequence[Sequence[pygame.Surface]], leading: int = 8) -> pygame.Surface:
    gutter = 24
    widths = [max(c.get_width() for c in column) + gutter for column in zip(*rows, strict=True)]
    heights = [max(cell.get_height() for cell in row) + leading for row in rows]
    grid = pygame.Surface((sum(widths) - gutter, sum(heights) - leading), pygame.SRCALPHA)
    for line, row in enumerate(rows):
        for place, cell in enumerate(row):
            grid.blit(cell, (sum(widths[:place]), sum(heights[:line])))
    return grid
