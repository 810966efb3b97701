import pytest

from playmimic.core.logs import errors_in
from playmimic.findings.causes import error_signature

TRACEBACK = """Traceback (most recent call last):
  File "game.py", line 3, in step
    self.loot[name]
KeyError: 'sword'"""
UNITY = """No spawn point
UnityEngine.StackTraceUtility:ExtractStackTrace ()
UnityEngine.Debug:Log{} (object)
Spawner:Start () (at Assets/Spawner.cs:12)

(Filename: Assets/Spawner.cs Line: 12)"""
ENSURE = "\n".join(
    f"[2026.01.02-10.11.12:345][ 71]LogOutputDevice: Error: {line}"
    for line in (
        "=== Handled ensure: ===",
        "",
        "Ensure condition failed: Target",
        "Stack: ",
        "[Callstack] 0x00007ff6 Game.exe!ATurret::Tick()",
    )
)


def messages(*steps):
    return [error.message for error in errors_in(enumerate(steps))]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ERROR: no path", "no path"),
        ("ERROR no path", "no path"),
        ("Error: no path", "no path"),
        ("  [ERROR] no path", "no path"),
        ("ERROR:game.ai:no path", "game.ai:no path"),
        ("2026-01-02 10:11:12,345 - game - ERROR - no path", "no path"),
        ("10:11:12 game ERROR no path", "no path"),
        ("[10:11:12] [ai] [error] no path", "no path"),
        ("[step 12] error: no path", "no path"),
        ("step 12 ERROR: no path", "no path"),
        ("Loading level 3: ERROR no path", "no path"),
        ('time=10:11 level=error msg="no path"', 'msg="no path"'),
        ("CRITICAL: no path", "no path"),
        ("FATAL ERROR: no path", "no path"),
        ("frame 12 ERROR no path", "no path"),
        ("  Error: no path", "no path"),
        ("Error 404: no path", "404: no path"),
        ("TypeError: no path", "TypeError: no path"),
        ("inventory: KeyError: 'x'", "KeyError: 'x'"),
        ("Unhandled exception in update: boom", "Unhandled exception in update: boom"),
        ("Error loading wall.png", "Error loading wall.png"),
        (
            "SCRIPT ERROR: _ready: Assertion failed.\n   At: res://a.gd:3.",
            "_ready: Assertion failed.",
        ),
        ("USER ERROR: no path\n   at: push_error (core/variant.cpp:9)", "no path"),
        ("[2026.01.02-10.11.12:345][ 71]LogAI: Error: No path", "No path"),
        (ENSURE, "Ensure condition failed: Target"),
        (
            "NullReferenceException: Not set\n  at A.Update () [0x1] in <f>:0",
            "NullReferenceException: Not set",
        ),
        (UNITY.format("Error"), "No spawn point"),
        ("Assertion failed: hp >= 0", "Assertion failed: hp >= 0"),
        ("game: a.c:9: tick: Assertion `hp' failed.", "game: a.c:9: tick: Assertion `hp' failed."),
        (TRACEBACK, "KeyError: 'sword'"),
        (f"Exception in thread Thread-1 (load):\n{TRACEBACK}", "KeyError: 'sword'"),
        (f"ERROR:root:no loot\n{TRACEBACK}", "root:no loot: KeyError: 'sword'"),
        (
            f"{TRACEBACK}\n\nDuring handling of the above exception, another occurred:\n\n"
            + TRACEBACK.replace("KeyError", "ValueError"),
            "ValueError: 'sword'",
        ),
    ],
)
def test_an_error_is_one_entry_among_chatter(text, message):
    assert messages(f"saved\n{text}\nsaved") == [message]


@pytest.mark.parametrize(
    "text",
    [
        "saved, 0 errors",
        "Build finished: 0 ERROR(S), 2 WARNING(S)",
        "errors=0 failed=0",
        "ERROR_COUNT=0",
        "ERROR count: 0",
        "error: 0.031",
        "last error: none",
        "mean position error: 3 px",
        "No ERROR was found",
        '{"error": null, "level": "info"}',
        "WARNING: error rate is high",
        "[warn] Assertion failed softly",
        "INFO: ERROR handler installed",
        "Error reporting is on",
        "Loaded res://ui/error.tscn",
        "CRITICAL hit for 50",
        "Critical! 12 damage",
        "[combat] critical: goblin takes 12",
        "Log level: ERROR",
        "0 ERROR, 0 WARNING",
        "Error in position: 0.02",
        "The terror rises",
        "0 assertions failed",
        "game.py:3: RuntimeWarning: overflow error\n  x * y",
        UNITY.format("Warning"),
        "ERROR: set_locale: Unsupported locale 'C'.\n   At: core/translation.cpp:969.",
        "ERROR: Condition is true.\n   at: init_device (drivers/alsa/audio_driver_alsa.cpp:90)",
        "error: XDG_RUNTIME_DIR is invalid or not set in the environment.",
        "ALSA lib conf.c:5178:(_snd_config_evaluate) function returned error: No such file",
    ],
)
def test_chatter_and_warnings_are_no_errors(text):
    assert messages(text) == []


def test_a_trace_may_run_on_into_the_next_step():
    (error,) = errors_in(enumerate(["saved", *TRACEBACK.split("\n", 2)]))
    assert (error.step, error.text) == (1, TRACEBACK)


def test_the_changing_parts_of_a_message_are_not_part_of_its_cause():
    def causes(*texts):
        return {error_signature(one.message, one.text) for one in errors_in(enumerate(texts))}

    assert (
        len(
            causes(
                "[1.5] ERROR: 'orc' 7 at 0x1f can't move",
                "[12.25] ERROR: 'elf' 31 at 0xa0 can't move",
            )
        )
        == 1
    )
    assert len(causes("ERROR: can't move, won't stop", "ERROR: can't jump, won't stop")) == 2
    assert len(causes(TRACEBACK, TRACEBACK.replace("sword", "bow").replace("3", "9"))) == 1
    assert len(causes(TRACEBACK, TRACEBACK.replace("loot", "doors"))) == 2
