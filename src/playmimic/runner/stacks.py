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
from typing import NamedTuple

from playmimic.core import game
from playmimic.core.files import write_text
from playmimic.core.heartbeat import Heartbeat

_LOOKS = 8  # within --hang-seconds
_MOST_FRAMES = 30
DUMP = re.compile(r"^(?:Current thread|Stack) .*\n((?:  .*\n)+)", re.MULTILINE)
_DUMPED_FRAME = re.compile(r'  File "(.*)", line (\d+) in (.+)')
_BLOCKS = ast.If, ast.While, ast.For, ast.With, ast.match_case


class Call(NamedTuple):
    file: str
    line: int
    function: str


def watch_for_hang(pulse: Heartbeat, file: Path, hang_seconds: float) -> None:
    """In a worker's thread: note the calls that do not return while the game is silent.

    One look would catch a busy loop in another of the functions that it calls each time.
    """
    while True:
        beats = pulse.beats
        time.sleep(hang_seconds / _LOOKS)
        if beats == pulse.beats and pulse.is_playing:
            _follow(pulse, beats, file, hang_seconds / _LOOKS)


def _follow(pulse: Heartbeat, beats: int, file: Path, seconds: float) -> None:
    first = _stack()
    while beats == pulse.beats:
        pairs = zip(first, _stack(), strict=False)
        lasting = [(frame.f_code, line) for (frame, line), (now, _) in pairs if frame is now]
        calls = [(code.co_filename, line or 0, code.co_name) for code, line in lasting]
        with suppress(OSError):
            write_text(file, json.dumps([beats, calls]))
        time.sleep(seconds)


def _stack() -> list[tuple[FrameType, int]]:
    innermost = sys._current_frames()[threading.main_thread().ident or 0]
    return [*traceback.walk_stack(innermost)][::-1]


def lasting_calls(file: Path, beats: int) -> list[Call]:
    """None were noted where the game hangs in compiled code that lets no other thread run."""
    noted_at, calls = json.loads(file.read_bytes()) if file.exists() else (None, [])
    return [Call(*call) for call in calls] if noted_at == beats else []


def dumped_calls(log: str) -> list[Call]:
    """From what `faulthandler` printed."""
    frames = _DUMPED_FRAME.findall("".join(DUMP.findall(log)[-1:]))
    return [Call(file, int(line), function) for file, line, function in reversed(frames)]


def format_stack(calls: list[Call], *, is_looping: bool) -> str:
    """As a traceback, but each line comes with the conditions that lead to it."""
    linecache.checkcache()
    called = max((row for row, call in enumerate(calls) if call.file == game.__file__), default=0)
    text = ""
    for call in calls[called:][-_MOST_FRAMES:]:
        text += f'  File "{call.file}", line {call.line}, in {call.function}\n'
        for depth, line in enumerate(_lines_to(call, is_looping and call is calls[-1]), 1):
            text += f"{'    ' * depth}{linecache.getline(call.file, line).strip()}\n"
    return text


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
