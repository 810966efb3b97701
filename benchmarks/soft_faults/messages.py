"""What a game prints or logs when it survives an error, and chatter that only looks like it."""

import logging
import os
import sys
import tempfile
import threading
import traceback
import uuid
import warnings
from datetime import datetime
from functools import cache
from pathlib import Path

ERRORS = {
    "plain": "ERROR: could not spawn enemy {number} at ({x:.2f}, {y:.2f})",
    "stamped": "{now:%Y-%m-%d %H:%M:%S.%f} [error] audio: voice {address} has no buffer",
    "columns": "{now:%H:%M:%S} ERROR save - slot {uuid} was not written after {number} ms",
    "godot 3": """\
SCRIPT ERROR: _on_hit: Invalid get index '{number}' (on base: 'Array').
   At: res://actors/slime.gd:48.""",
    "godot 4": """\
ERROR: Node not found: "Loot/Chest{number}" (relative to "/root/World").
   at: get_node (scene/main/node.cpp:1638)""",
    "unity": """\
NullReferenceException: Object reference not set to an instance of an object
  at Spawner.Place (System.Int32 index) [0x0001a] in <9f3c2b7e51d04a68>:0
  at Spawner.Update () [0x00042] in <9f3c2b7e51d04a68>:0
""",
    "unity assertion": """\
Assertion failed on expression: 'm_Count == {number}'
UnityEngine.StackTraceUtility:ExtractStackTrace ()
Pool:Release (UnityEngine.GameObject) (at Assets/Scripts/Pool.cs:73)
""",
    "unreal": "[{now:%Y.%m.%d-%H.%M.%S}:{milli:03}][{frame:3}]LogNavigation: Error: "
    "No path for BP_Guard_C_{number} from X={x:.3f} Y={y:.3f}",
    "unreal ensure": "[{now:%Y.%m.%d-%H.%M.%S}:{milli:03}][{frame:3}]LogOutputDevice: Error: "
    "Ensure condition failed: IsValid(Target) [File:Source/Turret.cpp] [Line: 112]",
}
EXCEPTIONS = "traceback", "assertion", "chained", "thread"

CHATTER = [
    "Saved, 0 errors",
    "Compiled {number} shaders: 0 errors, 2 warnings",
    "sync done: sent={number} errors=0 failed=0",
    "No errors were found in slot {uuid}",
    "[INFO] Error reporting is on",
    "{now:%H:%M:%S} DEBUG exception handler installed at {address}",
    "Loaded res://ui/error_dialog.tscn in {milli} ms",
    "physics: mean position error {x:.4f} mm",
    "ErrorOverlay hidden",
    "Assertions are enabled",
    "The terror level rose to {number}",
    'Guide: "It is all trial and error in here."',
    "[{now:%Y.%m.%d-%H.%M.%S}:{milli:03}][{frame:3}]LogNet: Display: Error count: 0",
]
WARNINGS = [
    "WARNING: texture {number} is not a power of two",
    "{now:%H:%M:%S} [warn] clock error of {milli} ms was corrected",
    "Warning: this will be an error in the next version",
    "[{now:%Y.%m.%d-%H.%M.%S}:{milli:03}][{frame:3}]LogAudio: Warning: Error margin is low",
    """\
WARNING: _update: The signal 'error_shown' is declared but never emitted.
   At: res://ui/hud.gd:12.""",
    """\
The sprite atlas is larger than recommended
UnityEngine.Debug:LogWarning (object)
ErrorOverlay:Awake () (at Assets/Scripts/ErrorOverlay.cs:21)
""",
]


def filled(text, step):
    now, (x, y) = datetime.now(), step.info["position"]
    return text.format(
        now=now,
        milli=now.microsecond // 1000,
        frame=step.number % 1000,
        number=step.dice.randrange(2000),
        address=hex(step.dice.getrandbits(47)),
        uuid=uuid.UUID(int=step.dice.getrandbits(128)),
        x=x,
        y=y,
    )


@cache
def logger(to):
    """Left without a handler, a logger prints the bare message with no word of its level."""
    log = logging.getLogger(f"game.{to}")
    log.setLevel(logging.INFO)
    if to == "logging to a file":
        handler = logging.FileHandler(Path(tempfile.gettempdir(), "soft-faults.log"), "w")
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        log.addHandler(handler)
        log.propagate = False
    return log


def write(text, to, level):
    if to == "warnings":
        warnings.warn(text, RuntimeWarning, stacklevel=1)
    elif to.startswith("logging"):
        logger(to).log(level, text)
    elif to == "descriptor":  # as a compiled library would
        os.write(2, f"{text}\n".encode())
    elif to == "log file":
        logging.getLogger("journal").info(text)
    else:
        print(text, file=getattr(sys, to))


def fail(form, number):
    assert form != "assertion", f"{number} coins are in a purse for 0"
    try:
        return {}[f"sprite_{number}"]
    except KeyError as error:
        if form == "chained":
            raise RuntimeError(f"cannot draw {object()}") from error
        raise


def survive(form, to, step):
    number = 1 + step.dice.randrange(2000)
    if form == "thread":
        loader = threading.Thread(target=fail, args=(form, number))
        loader.start()
        loader.join()
    elif form in EXCEPTIONS:
        try:
            fail(form, number)
        except Exception:
            if to.startswith("logging"):
                logger(to).exception("Actor %d was not updated", number)
            else:
                write(traceback.format_exc().rstrip(), to, logging.ERROR)
    elif form == "bare":
        write(f"Door {number} has no room behind it", to, logging.ERROR)
    else:
        write(filled(ERRORS[form], step), to, logging.ERROR)
