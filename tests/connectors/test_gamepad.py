import os
import sys
from types import SimpleNamespace

import pytest

from playmimic.connectors.window.gamepad import Gamepad
from playmimic.core.errors import InputError, WontStartError
from playmimic.core.sdl import controller


def test_reading_a_pad_does_not_hide_the_window_of_the_next_game(monkeypatch):
    monkeypatch.delenv("SDL_VIDEODRIVER", raising=False)
    controller.quit()
    tilts, presses = Gamepad(["Left Stick X", "pad a"]).read()
    assert (len(tilts), len(presses)) == (1, 1)
    assert "SDL_VIDEODRIVER" not in os.environ


def test_a_misspelt_part_of_a_pad_is_named():
    with pytest.raises(InputError, match='Did you mean "left trigger"'):
        Gamepad(["left triger"])


def install_vgamepad(folder, monkeypatch, version, source):
    (folder / "vgamepad.py").write_text(source)
    (facts := folder / f"vgamepad-{version}.dist-info").mkdir()
    (facts / "METADATA").write_text(f"Name: vgamepad\nVersion: {version}\n")
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setitem(sys.modules, "vgamepad", None)  # so that it is forgotten afterwards
    del sys.modules["vgamepad"]


@pytest.mark.parametrize(
    ("system", "version", "up"),
    [("linux", "0.2.0", 1), ("linux", "0.1.0", -1), ("win32", "0.2.0", 1), ("win32", "0.1.0", 1)],
)
def test_a_stick_that_the_bot_holds_up_is_up(tmp_path, monkeypatch, system, version, up):
    source = "from unittest.mock import MagicMock\nVX360Gamepad = XUSB_BUTTON = MagicMock()"
    install_vgamepad(tmp_path, monkeypatch, version, source)
    monkeypatch.setattr("playmimic.connectors.window.gamepad.sys", SimpleNamespace(platform=system))
    Gamepad(["left stick x", "left stick y", "right stick y"]).send([0.25, -1, -0.5], [])
    device = sys.modules["vgamepad"].VX360Gamepad()
    device.left_joystick_float.assert_called_once_with(0.25, up)
    device.right_joystick_float.assert_called_once_with(0, up / 2)


@pytest.mark.parametrize("error", ["RuntimeError", "Exception", "OSError", "ImportError"])
def test_a_missing_driver_is_no_crash_of_the_game(tmp_path, monkeypatch, error):
    install_vgamepad(tmp_path, monkeypatch, "0.2.0", f"raise {error}('VIGEM_ERROR_BUS_NOT_FOUND')")
    with pytest.raises(WontStartError, match=r"BUS_NOT_FOUND.*ViGEmBus"):
        Gamepad(["pad a"]).send([], [True])
