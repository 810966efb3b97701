"""What tells one crash or hang from another, and stays the same each time that it strikes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import takewhile
from pathlib import PureWindowsPath
from typing import NamedTuple

from playmimic.core.constants import LAST_STEP, PRINTED, STACK
from playmimic.core.logs import engine_call, script_calls
from playmimic.recordings.schema import Outcome

_FRAMES, _LAST_WORDS, _LAST_LINES = 3, 3, 5
_MAX_LENGTH = 1000  # of a message. The search for paths grows by the square of it.
_MAX_SHIFT = 10  # of a line's number, by an edit above it

_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_SOURCE_FILE = (
    r"(?:(?:res:/|Assets)/[\w/-]+/)?[\w-]+\.(?:gd|cs|c|cc|cpp|h|hpp|rs|go|java|js|ts|lua|py)"
)
_VARIABLE = re.compile(
    rf"""
    (?P<kept> \b(?:signal|status|code|errno)\ -?\d+ )  # This number says which fault it is.
    | (?:\b[a-z]+:|(?<!\w)[.~]*) (?:[/\\]+[\w.~@%+=-]+ (?:\ [\w()]+(?=[/\\]))?)+  # a path
    | [\w.-]+ (?:[/\\][\w.-]+){{2,}} | [\w.-]+[/\\][\w-]+\.\w+  # but not "audio/video"
    | \b[\w-]+\.(?:png|jpe?g|ogg|wav|sav|tmp|dat|bin|json|txt|log|t?scn|t?res)\b | \btmp\w{{6,}}
    | \b(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\ +)? (?:\d+\ )? (?:{_MONTHS})[a-z]*\ +\d+
    | (?<=\d)\ ?[ap]m\b
    | \b[0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}\b | \b(?=[a-f]*\d)[0-9a-f]{{6,}}\b
    | 0x[0-9a-f]+ | -?\b(?:inf|nan)\b
    | -?\d+(?:\.\d*)?(?:e[-+]?\d+)? (?:\ ?(?:[nuµm]?s|min|[kmg]i?b)\b)?
    """,
    re.IGNORECASE | re.VERBOSE,
)
_NAME = re.compile(r"""'[^']*'|"[^"]*\"""")
_QUOTED = re.compile(rf"(?<!\w)(?:{_NAME.pattern})")  # but not from the apostrophe of "can't"
_PROPERTY = re.compile(r"\((?:reading|setting) '([A-Za-z_$][\w$]*)'\)")  # in a JavaScript TypeError
_GRAVE = re.compile(r"err(or)?\b|fatal|panic|abort|assert|exception", re.IGNORECASE)
_ALARMING = re.compile(
    rf"{_GRAVE.pattern}|fail|corrupt|invalid|\blost\b|missing|unable"
    r"|cannot|can't|could not|no such|not found|out of|denied|timed out",
    re.IGNORECASE,
)
_SOURCE = re.compile(rf"(?:(\w+)[ ()]+(?:at )?\S*?)??\b({_SOURCE_FILE})(?::|\()(?:line )?(\d+)")
_IN_A_TRACE = re.compile(r"(?:at:? |#\d+ |\[\d+\] )|.*\(at \S+:\d+\)$", re.IGNORECASE)
_FRAME = re.compile(r'^  File "(.*)", line \d+, in (.+)((?:\n    .+)*)', re.MULTILINE)
_LIBRARY = re.compile(r"[/\\](?:site-packages|dist-packages|lib[/\\]python[\d.]+|Lib)[/\\]|^<")
# Stored logs name these packages "games" and "running".
_CONNECTOR = re.compile(
    r"playmimic[/\\](?:connectors[/\\]\w+|games[/\\](?:engine|window|programs))[/\\]"
)
_OURS = re.compile(rf"playmimic[/\\](?:core|runner|running)[/\\]|{_CONNECTOR.pattern}")
_CONTENT_HASH = re.compile(r"[.-](?=[\w-]*[\dA-Z])[\w-]{8,}(?=\.m?js$)")  # that a bundler adds
_COMMENT = re.compile(r"""('[^']*'|"[^"]*")|#.*""")
_PASSES_ON = re.compile(r"""raise [^'"]*[^'"(]""")


class Frame(NamedTuple):
    file: str
    function: str
    source: tuple[str, ...]


@dataclass(frozen=True)
class Cause:
    """Python's lines are known by their text, so that an edit elsewhere changes nothing."""

    message: str
    stack: tuple[str, ...] = ()  # the innermost first
    last_words: tuple[str, ...] = ()
    line: int | None = None  # in an engine's script
    is_exception: bool = False

    @property
    def signature(self) -> str:
        text = f"{self.message} in {'|'.join(self.stack)}"
        if not self.is_exception:
            text += f" after {'|'.join(self.last_words)} at {self.line}"
        return "".join(text.split())

    @property
    def is_silent(self) -> bool:
        """Only its place can tell it from another."""
        return not (self.is_exception or self.stack or self.last_words)

    @property
    def shifted(self) -> list["Cause"]:
        """As it may have been before an edit."""
        if self.line is None:
            return []
        lines = range(self.line - _MAX_SHIFT, self.line + _MAX_SHIFT + 1)
        return [replace(self, line=line) for line in lines if line != self.line]


def cause_of(outcome: Outcome) -> Cause:
    log, cause = outcome.log or "", outcome.cause or ""
    if outcome.ending == "hang":
        cause = "in a step" if outcome.steps else "in the reset"
    if PRINTED in log:
        return _of_program(cause, log.partition(PRINTED)[2])
    if outcome.ending == "crash" and not cause.startswith(("The game exited", "The game was")):
        return _of_exception(cause, _games_frames(log))
    printed, _, stack = log.partition(STACK)
    if _CONNECTOR.search(stack or printed):
        return _of_program(cause, printed.replace(LAST_STEP, ""))
    earlier, marked, last = _without_dumps(printed).rpartition(LAST_STEP)
    before, during = _lines(earlier), _lines(last)
    frames = _games_frames(stack)
    own = [frame for frame in frames if not _LIBRARY.search(frame.file)] or frames
    places = tuple(dict.fromkeys(_origin(frame, frame.source) for frame in reversed(own)))
    if outcome.ending == "hang":
        # A loop that prints is caught after another line each time.
        return Cause(cause, places[:_FRAMES], tuple(sorted(set(during) - set(before))[:_FRAMES]))
    words = _last_words(before, during) if marked else _unmarked_last_words(during)
    return Cause(template(cause), places[:_FRAMES], words)


def template(text: str) -> str:
    """Without the numbers, paths and times that change from one time to the next."""
    plain = " ".join(_VARIABLE.sub(lambda found: found["kept"] or "#", text[:_MAX_LENGTH]).split())
    # Numbers are padded to a width, and come in lists of any length.
    return re.sub(r"\[[#,]+\]", "[#]", re.sub(" ?# ?", "#", plain))


@lru_cache(maxsize=1024)
def error_signature(message: str, trace: str) -> str:
    """Of an error that the game survived. Two `KeyError`s differ by the line that raised them."""
    frames = _games_frames(trace)[-1:]
    origins = [_origin(frame, frame.source[:1]) for frame in frames]
    if call := None if frames else engine_call(trace):
        origins = [f"{call.file} {call.function}"]
    return " in ".join([template(_QUOTED.sub("#", message)), *origins, *_PROPERTY.findall(message)])


def _of_exception(message: str, frames: Sequence[Frame]) -> Cause:
    if not frames:
        return Cause(template(message), is_exception=True)
    own = next((frame for frame in reversed(frames) if not _LIBRARY.search(frame.file)), frames[-1])
    places = tuple(_origin(frame, frame.source[:1]) for frame in dict.fromkeys([frames[-1], own]))
    # The line tells the fault, whichever name it met, unless it only passes a message on.
    places += (*_PROPERTY.findall(message),)
    if not _PASSES_ON.fullmatch("".join(frames[-1].source[:1])):
        typed = " ".join(line for frame in frames[:-1] for line in frame.source)
        message = _NAME.sub(lambda name: name[0] if _is_typed(name[0], typed) else "#", message)
    return Cause(template(message), places, is_exception=True)


def _is_typed(quoted: str, source: str) -> bool:
    """A name that a caller spells out says which check has failed."""
    return quoted[1:-1] in (name[1:-1] for name in _NAME.findall(source))


def _of_program(cause: str, printed: str) -> Cause:
    printed = _without_dumps(printed)
    raw = [line.strip() for line in printed.splitlines() if line.strip()]
    fatal = cause.partition("The game printed: ")[2]
    words: tuple[str, ...]
    if fatal:
        # An engine runs on after an error, so what it printed later is of no account.
        at = raw.index(fatal) if fatal in raw else len(raw)
        told, words = [fatal, *raw[at + 1 : at + 3]], (template(fatal),)
    else:
        trace = sum(1 for _ in takewhile(_IN_A_TRACE.match, reversed(raw)))
        end = len(raw) - trace
        words = _unmarked_last_words(_lines("\n".join(raw[:end])))
        told = raw[max(end - 1, 0) :] if trace else raw[-_LAST_LINES:]
    if raw and not fatal and _FRAME.search("\n".join(printed.splitlines()[-_LAST_LINES:])):
        return _of_exception(raw[-1], _games_frames(printed))
    source = next(filter(None, map(_SOURCE.search, told)), None) if words else None
    if not source:
        return Cause(template(cause), (), words)
    return Cause(template(cause), (f"{source[2]} {source[1] or ''}",), words, int(source[3]))


def _last_words(before: Sequence[str], during: Sequence[str]) -> tuple[str, ...]:
    """A line that the game has printed before and survived is chatter."""
    fresh = [*dict.fromkeys(line for line in during if line not in before)]
    if errors := [row for row, line in enumerate(fresh) if _ALARMING.search(line)]:
        # What follows an error tells of the moment, unless the error announces it.
        return tuple(fresh[: errors[-1] + 1 + fresh[errors[-1]].endswith(":")][-_LAST_WORDS:])
    return tuple(dict.fromkeys([*_recent_errors([*before, *during]), *fresh[-_LAST_WORDS:]]))


def _unmarked_last_words(lines: Sequence[str]) -> tuple[str, ...]:
    """Where nothing says which lines the failing step printed, the earlier ones may be old."""
    return tuple(_recent_errors(lines)) or _last_words(lines[:-2], lines[-2:])


def _recent_errors(lines: Sequence[str]) -> list[str]:
    usual, recent = set(lines[:-_LAST_LINES]), dict.fromkeys(lines[-_LAST_LINES:])
    errors = [line for line in recent if _ALARMING.search(line)]
    fresh = [line for line in errors if line not in usual or len(recent) == 1]
    return [line for line in fresh if _GRAVE.search(line)] or fresh


def _lines(text: str) -> list[str]:
    return list(filter(None, map(template, text.splitlines())))


def _without_dumps(log: str) -> str:
    """Python's or Godot's own account of a signal comes after the game's last words."""
    return re.split(
        r"handle_crash: |Fatal Python error:|Windows fatal exception:|Stack \(most recent", log
    )[0]


def _games_frames(text: str) -> list[Frame]:
    """Of the last trace, from where the game was called."""
    frames: list[Frame] = []
    for file, function, source in _FRAME.findall(text.rpartition("(most recent call last)")[2]):
        lines = tuple(line.strip() for line in source.splitlines() if line.strip(" ^~"))
        frames = [] if _OURS.search(file) else [*frames, Frame(file, function, lines)]
    # A minifier's names are others in each build.
    scripts = ((file, name.rpartition(".")[2]) for file, name in script_calls(text))
    return frames or [Frame(file, name * (len(name) > 2), ()) for file, name in scripts]


def _origin(frame: Frame, source: Sequence[str]) -> str:
    if not source:
        name = _CONTENT_HASH.sub("", PureWindowsPath(frame.file).name)
        return f"{name} {template(frame.function)}"
    code = (_COMMENT.sub(r"\1", line) for line in source)
    return template(re.sub(r"'[^']*'", "#", " ".join([frame.function, *code])))
