"""Where a Python game was when it hung or got a signal."""

import ast
import json
import linecache
import re
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path
from types import FrameType

from playmimic.core import game
from playmimic.core.constants import STACK
from playmimic.core.files import write_text
from playmimic.core.heartbeat import Call, Heartbeat

_SAMPLES = 8  # within --hang-seconds
_MAX_FRAMES = 30
_DUMP = re.compile(r"^(?:Current thread|Stack) .*\n((?:  .*\n)+)", re.MULTILINE)  # by faulthandler
_DUMPED_FRAME = re.compile(r'  File "(.*)", line (\d+) in (.+)')
_BLOCKS = ast.If, ast.While, ast.For, ast.With, ast.match_case


def save_stack(heartbeat: Heartbeat, file: Path, calls: list[Call]) -> None:
    with suppress(OSError):
        write_text(file, json.dumps([heartbeat.beats, calls]))


def sample_hangs(heartbeat: Heartbeat, file: Path, hang_seconds: float) -> None:
    """In a worker's thread: save the calls that do not return while the game is silent.

    One sample would catch a busy loop in another of the functions that it calls each time.
    """
    while True:
        beats, first = heartbeat.beats, None
        time.sleep(hang_seconds / _SAMPLES)
        while beats == heartbeat.beats and heartbeat.is_playing:
            first = first or _stack()
            calls = [
                (frame.f_code.co_filename, line or 0, frame.f_code.co_name)
                for (frame, line), (now, _) in zip(first, _stack(), strict=False)
                if frame is now
            ]
            with suppress(OSError):
                write_text(file, json.dumps([beats, calls]))
            time.sleep(hang_seconds / _SAMPLES)


def _stack() -> list[tuple[FrameType, int]]:
    innermost = sys._current_frames()[threading.main_thread().ident or 0]
    return [*traceback.walk_stack(innermost)][::-1]


def sampled_calls(file: Path, beats: int) -> list[Call]:
    """There are none where the game hangs in compiled code that lets no other thread run."""
    sampled_at, calls = json.loads(file.read_bytes()) if file.exists() else (None, [])
    return [Call(*call) for call in calls] if sampled_at == beats else []


def with_stack(log: str, sampled: list[Call], *, has_hung: bool) -> str:
    """Adds a traceback in which each line comes with the conditions that lead to it."""
    frames = _DUMPED_FRAME.findall("".join(_DUMP.findall(log)[-1:]))
    calls = [Call(file, int(line), function) for file, line, function in reversed(frames)]
    if has_hung:
        calls, log = sampled or calls, _DUMP.sub("", log)
    linecache.checkcache()
    called = max((row for row, call in enumerate(calls) if call.file == game.__file__), default=0)
    stack = ""
    for call in calls[called:][-_MAX_FRAMES:]:
        stack += f'  File "{call.file}", line {call.line}, in {call.function}\n'
        for depth, line in enumerate(_lines_to(call, has_hung and call is calls[-1]), 1):
            stack += f"{'    ' * depth}{linecache.getline(call.file, line).strip()}\n"
    return log + (stack and STACK + stack)


def _lines_to(call: Call, is_looping: bool) -> list[int]:
    """A loop is caught at any of its lines, so there they end with its head."""
    try:
        node: ast.AST = ast.parse("".join(linecache.getlines(call.file)))
    except (SyntaxError, ValueError):
        return []
    heads: dict[int, type[ast.AST]] = {}
    while inner := next((c for c in ast.iter_child_nodes(node) if call.line in _span(c)), None):
        node = inner
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            heads.clear()
        elif isinstance(node, _BLOCKS):
            heads[_span(node).start] = type(node)
    loops = [line for loop in (ast.While, ast.For) for line in heads if heads[line] is loop]
    last = loops[0] if is_looping and loops else call.line
    has_source = bool(linecache.getline(call.file, last).strip())
    return [*(line for line in heads if line < last), last] if has_source else []


def _span(node: ast.AST) -> range:
    first, last = (node.pattern, node.body[-1]) if isinstance(node, ast.match_case) else (node,) * 2
    return range(getattr(first, "lineno", 0), getattr(last, "end_lineno", -1) + 1)
