"""Crashes and hangs as the first release stored and named them. Its runs and ids must still hold.

It knew a crash by its message and last line of code, and all hangs as one.
"""

import re
from pathlib import Path

from playmimic.core.constants import LAST_STEP, PRINTED, STACK
from playmimic.findings.causes import cause_of
from playmimic.recordings.schema import Outcome

_PARTICULARS = re.compile(
    r"(\b(?:signal|status|code|errno) -?\d+)|0x[0-9a-f]+|-?\d+(?:\.\d*)?(?:e[-+]?\d+)?|'[^']*'",
    re.IGNORECASE,
)
_RAISED_IN = re.compile(r'^  File ".*", line \d+, in (.+(?:\n    .+)?)$', re.MULTILINE)
_SIGNALLED_IN = re.compile(r'^Current thread.*\n +File ".*", line \d+ in (.+)$', re.MULTILINE)
_DUMPED_IN = re.compile(r'^  File ".*", line \d+ in (.+)$', re.MULTILINE)
_IN = re.compile(r'^  File "(?!.*playmimic[/\\]).*", line \d+, in (.+)$', re.MULTILINE)
# A program's crash was known by the line of playmimic that noticed it.
_NOTICED_IN = (
    'check raise self.failure(f"The game {how_it_ended(status)}.")',
    'has_left raise self.failure(f"The game {how_it_ended(status)}.")',
    'check raise self.failure(f"The game printed: {self._fatal_line}")',
    '_receive raise self._program.failure("The game closed its connection.")',
    '_parsed raise ProgramError(f"The game failed: {error!s:.500}")',
)


def released_signatures(outcome: Outcome) -> set[str]:
    if outcome.ending == "hang":
        return {"in a step" if outcome.steps else "in the reset"}
    log, cause = (outcome.log or "").replace(LAST_STEP, ""), outcome.cause or ""
    raised = _RAISED_IN.findall(log.partition(STACK)[0]) if log.startswith("Traceback") else []
    origins = [(_SIGNALLED_IN.findall(log) or raised or [""])[-1], *_NOTICED_IN * (PRINTED in log)]
    return {
        "".join(_PARTICULARS.sub(lambda found: found[1] or "#", f"{text} in {origin}").split())
        for text in (cause, cause.replace("~", str(Path.home())))
        for origin in origins
    }


def may_be_the_same(then: Outcome, now: Outcome) -> bool:
    """For a log of that release, which has no steps marked and no lines of code in its stack."""
    old, new = then.log or "", now.log or ""
    if LAST_STEP in old or LAST_STEP not in new or then.ending != now.ending:
        return False
    if not released_signatures(then) & released_signatures(now):
        return False
    # Its one look at a hang may have been deeper than the loop.
    had, has = set(_DUMPED_IN.findall(old)), set(_IN.findall(new.partition(STACK)[2]))
    if had and not has <= had:
        return False
    if now.ending == "hang" and has:
        return True
    unmarked = now.model_copy(update={"log": new.replace(LAST_STEP, "")})
    return cause_of(then).last_words in (cause_of(now).last_words, cause_of(unmarked).last_words)
