"""Usage: console.py FILE ARGUMENT... Runs playmimic, and presses Ctrl-C once FILE is there."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import win32api

win32api.SetConsoleCtrlHandler(None, False)  # A build server may have had it ignored.
signal.signal(signal.SIGINT, lambda *_: None)
with subprocess.Popen([sys.executable, "-m", "playmimic", *sys.argv[2:]]) as call:
    while call.poll() is None and not Path(sys.argv[1]).exists():
        time.sleep(0.05)
    win32api.GenerateConsoleCtrlEvent(signal.CTRL_C_EVENT, 0)
sys.exit(call.returncode)
