"""Sitting at playmimic's window: real key presses and mouse moves, through the X server."""

import ctypes
import ctypes.util
import os
import re
import subprocess
import sys
from contextlib import suppress

from PIL import ImageGrab

from tests.command import wait_for
from tests.display import need


class Desk:
    """Runs a command on a display. Its window's title says what state it is in."""

    def __init__(self, display, *arguments, program=("-m", "playmimic")):
        self._display = display
        self._xdotool = need("xdotool")
        self._environment = {**os.environ, "DISPLAY": display, "SDL_VIDEODRIVER": "x11"}
        command = [sys.executable, *program, *map(str, arguments)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen(command, env=self._environment, text=True, **pipes)
        self.window = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def do(self, *words):
        command = [self._xdotool, *map(str, words)]
        done = subprocess.run(command, env=self._environment, capture_output=True, text=True)
        return done.stdout.strip()

    def see(self, title):
        def is_there():
            assert self.process.poll() is None, self.process.communicate()
            self.window = self.window or self.do(
                "search", "--onlyvisible", "--pid", self.process.pid
            )
            return self.window and re.search(title, self.do("getwindowname", self.window))

        wait_for(is_there)

    def press(self, *keys):
        self.do("key", *keys)

    def start(self):
        self.see("ready")
        self.do("windowfocus", "--sync", self.window)
        self.press("Return")

    def screenshot(self):
        facts = self.do("getwindowgeometry", "--shell", self.window).split()
        _, x, y, width, height, _ = (int(fact.partition("=")[2]) for fact in facts)
        return ImageGrab.grab((x, y, x + width, y + height), xdisplay=self._display)

    def close_window(self):
        """As a window manager does when the close button is clicked. xdotool cannot."""
        xlib = ctypes.CDLL(ctypes.util.find_library("X11"))
        xlib.XOpenDisplay.restype = ctypes.c_void_p
        server = ctypes.c_void_p(xlib.XOpenDisplay(self._display.encode()))
        names = (b"WM_PROTOCOLS", b"WM_DELETE_WINDOW")
        protocols, delete = (xlib.XInternAtom(server, name, False) for name in names)
        client_message, window = 33, int(self.window)
        # type, serial, send_event, display, window, message_type, format, data
        event = (ctypes.c_long * 24)(client_message, 0, 1, 0, window, protocols, 32, delete)
        xlib.XSendEvent(server, ctypes.c_ulong(window), False, ctypes.c_long(0), event)
        xlib.XCloseDisplay(server)

    def end(self, status=0):
        """Standard output and standard error."""
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(120)
        assert self.process.poll() is not None, "it never ended"
        out, errors = self.process.communicate()
        assert self.process.returncode == status, errors
        return out, errors
