"""Finding the errors in what a game prints: those of Python, Godot, Unity, Unreal and loggers."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from playmimic.core.heartbeat import Call

_MAX_LINE, _MAX_TRACE = 2000, 60  # characters that are read, and lines that are kept
_TRACEBACK = "Traceback (most recent call last):"
_CHAINED = "During handling of the above exception", "The above exception was the direct cause"
_HINT = re.compile(r"err|exception|assert|fatal|critical|severe|traceback|failed", re.IGNORECASE)
_SEVERITY = re.compile(
    r"(?<![\w./\\])(?:(error|fatal|critical|severe)|warn(?:ing)?|info|debug|trace|verbose|display)"
    r"(?![\w/(-]|\.\w)",
    re.IGNORECASE,
)
_BRACKETS = re.compile(r"\[[^\]]*\]|\([^)]*\)")
_QUALIFIERS = re.compile(r"(?i)\b(?:script|user|shader|internal|runtime|parse|lua|unexpected) ")
_PROSE = re.compile(r"[A-Za-z]{2},? +(?:[A-Za-z]|\d+ $|$)")
_CLOCK = re.compile(r"\d:\d\d:\d\d")
_TAG_ENDS = re.compile(r"\s*[:\])>|]|\s+- |(?i: error\b)| \d+:")
_NUMBERED = re.compile(r"(?i)\b(?:step|frame|tick|t) ?=? ?\d+ ")
_FIELD = re.compile(r"""(?:level|levelname|severity)["']?\s*[=:]\s*["']?$""", re.IGNORECASE)
_WHAT_FAILED = re.compile(r" (?:(?!handl|report|logg|track|check|correct)\w+ing|in|on|at|while) ")
_FIGURE = re.compile(r"[:=] ?-?\d*\.\d+ ?\w{0,3}$")
_ALL_IS_WELL = re.compile(
    r"(?i)(?:count|rate|total|code)?\W*(?:[0.%]+|none|null|false|no|off|ok|success|no errors?)\W*"
)
_EXCEPTION = re.compile(
    r"""(?:\[[^\]]*\]\ ?|[\d:.,/ -]|(?<=\d)T|[a-z][\w.]*:\ (?=[A-Z]))*
    (?:(?i:uncaught|caught|unhandled\ exception[.:])\ |Exception\ in\ thread\ "[^"]*"\ )?
    ((?:[\w.]*Exception|[\w.]+Error)(?::\ .*|$)
    | (?i:(?:(?:unhandled|uncaught|caught)\ exception\b[^:]*|exception):\ (?!none|0).*))""",
    re.VERBOSE,
)
_ASSERTION = re.compile(
    r"(?i)(?<!no )(?<!0 )\b(?:assert(?:ion)?( [`'\"(].*)?|ensure condition) failed"
)
_IN_A_TRACE = re.compile(
    r"""(?:[Aa]t:?|\#\d+|Caused\ by:|\(Filename:)\ |(?i:stack\ ?trace(?:back)?):
    | [\w.<>`/+]+[:.][\w<>`]+\ ?\(.*\)$  # a frame of Unity's
    | .*Log\w+:\ Error:\ *(?:$|Stack:|===|\[Callstack\])  # Unreal repeats its prefix""",
    re.VERBOSE,
)
_SCRIPT_CALL = re.compile(
    r"(?m)^ +at (?:async |new )?(?:(?P<function>[^\s(]+)(?: \[.*\])? \()?"
    r"(?P<file>[^\s(]*):\d+:\d+\)?$"
)
_ENGINE_CALL = re.compile(  # in a script of Godot's, or of Unity's
    r"(?m)^ *(?:at: |\[\d+\] )?(?P<function>[\w.:<>/+`@]+)(?: ?\(.*\))? \((?:at )?"
    r"(?P<file>(?:res:/|Assets)/.+):(?P<line>\d+)\)$"
)
_BY_UNITY = re.compile(r"UnityEngine\.Debug[:.](?:LogError|LogException|LogAssertion|Assert)")
# These system libraries complain of the machine, such as one with no sound card, and carry on.
_OF_THE_MACHINE = re.compile(r"ALSA lib |lib[EG]{1,2}L |MESA|error: XDG_RUNTIME_DIR")
# So does Godot as it starts: of the locale, the user's folder, and drivers that it does without.
_GODOT_ON_THE_MACHINE = re.compile(
    r"(?m)^ +[Aa]t: (?:.*\()?(?:\./)?"
    r"(?:(?:drivers|platform|main|servers|core/os)/|core/.*(?:translation|dir_access)\.cpp)"
)


@dataclass
class LogEntry:
    """A line of a log, with the trace that follows it."""

    step: int
    lines: list[str]
    message: str | None  # None unless it is an error

    @property
    def text(self) -> str:
        first, last = self.lines[: _MAX_TRACE // 2], self.lines[_MAX_TRACE // 2 :]
        return "\n".join(first + last[-_MAX_TRACE // 2 :]).strip()


def may_hold_errors(text: str) -> bool:
    return bool(_HINT.search(text))


def script_calls(trace: str) -> list[tuple[str, str]]:
    """The file and the function of each call in a JavaScript stack, the innermost last."""
    calls = ((found["file"], found["function"] or "") for found in _SCRIPT_CALL.finditer(trace))
    return [(file.partition("?")[0], function) for file, function in calls][::-1]


def engine_call(trace: str) -> Call | None:
    """The innermost in the game's own scripts."""
    found = _ENGINE_CALL.search(trace)
    return Call(found["file"], int(found["line"]), found["function"]) if found else None


def errors_in(log: Iterable[tuple[int, str]]) -> Iterator[LogEntry]:
    """`log` has the text of each step. A trace may run on into the next."""
    for entry in _entries(log):
        if not entry.message and any(map(_BY_UNITY.match, entry.lines[1:])):
            entry.message = entry.lines[0]
        if entry.message and (entry.step or not _GODOT_ON_THE_MACHINE.search(entry.text)):
            yield entry


def error_message(line: str) -> str | None:
    """What a line says has gone wrong, without its time, its source and its severity."""
    if not _HINT.search(line) or _OF_THE_MACHINE.match(line):
        return None
    if exception := _EXCEPTION.match(line):
        return exception[1]
    severity = _SEVERITY.search(line)
    if severity and severity[1] and _is_a_tag(severity):
        message = re.sub(r"(?i)^\"?[\s:\])>|!=,-]*(error:\s*)?", "", line[severity.end() :]).strip()
        is_a_figure = not (severity[1].isupper() or re.search(r"[^\W\d]{3}", message))
        return (
            None
            if is_a_figure or _ALL_IS_WELL.fullmatch(message) or _is_a_count(severity)
            else message or line
        )
    says_what_failed = (
        severity and severity[0] == "Error" and _WHAT_FAILED.match(line, severity.end())
    )
    if severity and says_what_failed and not _FIGURE.search(line):
        return None if _is_in_prose(severity) else line[severity.start() :]
    return line.strip() if _ASSERTION.search(line) and not (severity and not severity[1]) else None


def _is_a_count(severity: re.Match[str]) -> bool:
    return bool(re.search(r"(?:^|[,:] )0 $", severity.string[: severity.start()]))


def _is_a_tag(severity: re.Match[str]) -> bool:
    """As in "[12:00] ERROR: ...", and not in "critical hit" or "no error"."""
    line = severity.string
    if _FIELD.search(line, 0, severity.start()):
        return bool(line[severity.end() :].strip())
    # A blow may be critical or fatal too.
    is_of_a_fight = severity[0].casefold() != "error" and not severity[0].isupper()
    if is_of_a_fight and not (line[severity.end() :].lower().startswith(("]", " error"))):
        return False
    is_marked = severity[0] == "ERROR" or _TAG_ENDS.match(line, severity.end())
    return bool(is_marked) and not _is_in_prose(severity)


def _is_in_prose(severity: re.Match[str]) -> bool:
    before = severity.string[: severity.start()]
    is_set_off = before.rstrip().endswith(tuple(":|[-")) or severity.string.startswith(
        ":", severity.end()
    )
    if severity[0].isupper() and (is_set_off or _CLOCK.search(before)):
        return False
    return bool(_PROSE.search(_QUALIFIERS.sub("", _NUMBERED.sub("", _BRACKETS.sub("", before)))))


def _entries(log: Iterable[tuple[int, str]]) -> Iterator[LogEntry]:
    entry, logged = LogEntry(0, [], None), None  # `logged` is the message above a traceback.
    is_in_traceback = is_chained = False
    for step, text in log:
        for line in (line[:_MAX_LINE].rstrip() for line in text.splitlines()):
            is_indented = not line[:1].strip()
            if is_in_traceback and not is_indented:
                entry.message = f"{logged}: {line}" if logged else line
                is_in_traceback = False
            elif line == _TRACEBACK:
                is_logged = entry.message and len(entry.lines) == 1 and entry.step == step
                if not is_chained:
                    logged = entry.message if is_logged else None
                if not (is_logged or is_chained):
                    yield entry
                    entry = LogEntry(step, [], None)
                is_in_traceback, is_chained = True, False
            elif line.startswith(_CHAINED):
                is_chained = True
            elif not (is_in_traceback or _continues(line, is_indented)):
                yield entry
                entry, is_chained = LogEntry(step, [], error_message(line)), False
            entry.lines.append(line)
    yield entry


def _continues(line: str, is_indented: bool) -> bool:
    if is_indented:
        return not (line.lstrip().lower().startswith(("error", "[error")) and error_message(line))
    return bool(_IN_A_TRACE.match(line))
