import os

import pytest

from playmimic.core.errors import InputError
from playmimic.core.sdl import controller
from playmimic.games.window.pad import Pad


def test_reading_a_pad_does_not_hide_the_window_of_the_next_game(monkeypatch):
    monkeypatch.delenv("SDL_VIDEODRIVER", raising=False)
    controller.quit()
    tilts, presses = Pad(["Left Stick X", "pad a"]).read()
    assert (len(tilts), len(presses)) == (1, 1)
    assert "SDL_VIDEODRIVER" not in os.environ


def test_a_misspelt_part_of_a_pad_is_named():
    with pytest.raises(InputError, match='Did you mean "left trigger"'):
        Pad(["left triger"])
