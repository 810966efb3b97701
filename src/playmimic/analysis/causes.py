"""What tells one crash or hang from another, and stays the same each time that it strikes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PureWindowsPath
from typing import NamedTuple

from playmimic.core.logs import LAST_STEP, PRINTED, STACK
from playmimic.recordings.schema import Outcome

_FRAMES, _LAST_LINES = 3, 5
_LARGEST_SHIFT = 10  # of a line's number, by an edit above it

_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_SOURCE_FILE = r"[\w-]+\.(?:gd|cs|c|cc|cpp|h|hpp|rs|go|java|js|ts|lua|py)"
_VARIABLE = re.compile(
    rf"""
    (?P<kept> \b(?:signal|status|code|errno)\ -?\d+ )  # This number says which fault it is.
    | (?:\b[a-z]+:|[\w.~-]*) (?:[/\\]+[\w.~@%+=-]+)+  # a path
    | \b[\w-]+\.(?:png|jpe?g|ogg|wav|sav|tmp|dat|bin|json|txt|log)\b
    | \b(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\ +)? (?:\d+\ )? (?:{_MONTHS})[a-z]*\ +\d+
    | (?<=\d)\ ?[ap]m\b
    | \b[0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}\b | \b(?=[a-f]*\d)[0-9a-f]{{6,}}\b
    | 0x[0-9a-f]+ | -?\d+(?:\.\d*)?(?:e[-+]?\d+)?
    """,
    re.IGNORECASE | re.VERBOSE,
)
_NAME = re.compile(r"""'[^']*'|"[^"]*\"""")
_ALARMING = re.compile(
    r"err(or)?\b|fail|fatal|panic|abort|assert|exception|corrupt|invalid|\blost\b|missing|unable"
    r"|cannot|can't|could not|no such|not found|out of|denied|timed out",
    re.IGNORECASE,
)
_SOURCE = re.compile(rf"(?:(\w+)[ ()]+(?:at )?\S*?)??\b({_SOURCE_FILE})(?::|\()(?:line )?(\d+)")
_FRAME = re.compile(r'^  File "(.*)", line \d+, in (.+)((?:\n    .+)*)', re.MULTILINE)
_LIBRARY = re.compile(r"[/\\](?:site-packages|dist-packages|lib[/\\]python[\d.]+|Lib)[/\\]|^<")
_CONNECTOR = re.compile(r"playmimic[/\\]games[/\\](?:engine|window|programs)[/\\]")
_OURS = re.compile(rf"playmimic[/\\](?:core|running)[/\\]|{_CONNECTOR.pattern}")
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
        lines = range(self.line - _LARGEST_SHIFT, self.line + _LARGEST_SHIFT + 1)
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
    if not marked:
        before, during = during[:-1], during[-1:]
    frames = _games_frames(stack)
    own = [frame for frame in frames if not _LIBRARY.search(frame.file)] or frames
    places = tuple(dict.fromkeys(_origin(frame, frame.source) for frame in reversed(own)))
    if outcome.ending == "hang":
        # A loop that prints is caught after another line each time.
        return Cause(cause, places[:_FRAMES], tuple(sorted(set(during) - set(before))[:_FRAMES]))
    return Cause(template(cause), places[:_FRAMES], _last_words(before, during))


def template(text: str) -> str:
    """Without the numbers, paths and times that change from one time to the next."""
    plain = " ".join(_VARIABLE.sub(lambda found: found["kept"] or "#", text).split())
    return re.sub(" ?# ?", "#", plain)  # Numbers are padded to a width.


def _of_exception(message: str, frames: Sequence[Frame]) -> Cause:
    if not frames:
        return Cause(template(message), is_exception=True)
    own = next((frame for frame in reversed(frames) if not _LIBRARY.search(frame.file)), frames[-1])
    places = tuple(_origin(frame, frame.source[:1]) for frame in dict.fromkeys([frames[-1], own]))
    # The line tells the fault, whichever name it met, unless it only passes a message on.
    if not _PASSES_ON.fullmatch("".join(frames[-1].source[:1])):
        message = _NAME.sub("#", message)
    return Cause(template(message), places, is_exception=True)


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
        lines = _lines(printed)
        told, words = raw[-_LAST_LINES:], _last_words(lines[:-1], lines[-1:])
    if raw and not fatal and _FRAME.search("\n".join(printed.splitlines()[-_LAST_LINES:])):
        return _of_exception(raw[-1], _games_frames(printed))
    source = next(filter(None, map(_SOURCE.search, told)), None) if words else None
    if not source:
        return Cause(template(cause), (), words)
    return Cause(template(cause), (f"{source[2]} {source[1] or ''}",), words, int(source[3]))


def _last_words(before: Sequence[str], during: Sequence[str]) -> tuple[str, ...]:
    """A line that the game has printed before and survived is chatter."""
    times = Counter([*before, *during])
    recent = [*before, *during][-_LAST_LINES:]
    usual = set(before) - set(recent[-1:]) if len(set(recent)) > 1 else set()
    words = [
        line
        for line in recent
        if _ALARMING.search(line) and (line in during or line not in usual or times[line] == 1)
    ]
    words += [line for line in during if line not in before][-1:]
    return tuple(dict.fromkeys(words))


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
    return frames


def _origin(frame: Frame, source: Sequence[str]) -> str:
    if not source:
        return f"{PureWindowsPath(frame.file).name} {template(frame.function)}"
    return template(re.sub(r"'[^']*'", "#", " ".join([frame.function, *source])))
