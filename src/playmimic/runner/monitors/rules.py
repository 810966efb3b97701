"""`--rules`: a user's functions that say what must always hold, and what must sometimes."""

import inspect
import json
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from playmimic.core.arrays import Values
from playmimic.core.errors import InputError, describe
from playmimic.core.game import Game, Step
from playmimic.core.heartbeat import Heartbeat
from playmimic.core.privacy import scrub
from playmimic.core.spec import Spec, join
from playmimic.core.user_code import import_file

ALWAYS, SOMETIMES = "always_", "sometimes_"
RULES, BROKEN, MET = "rules", "broken_rules", "met_rules"  # signals
_STEPS_BACK = 200  # A whole match of pictures would not fit in memory.


class RuleError(InputError):
    """A rule, or its file, is wrong."""


@dataclass(slots=True, repr=False)
class RuleStep:
    """An action, and what followed from it."""

    t: int  # from 0
    observation: Any
    action: Any
    reward: float
    score: float
    info: dict[str, Any]
    previous: "RuleStep | None"


@lru_cache(maxsize=1)
def load_rules(file: Path) -> dict[str, Callable[[RuleStep], Any]]:
    try:
        names = vars(import_file(file))
    except InputError as error:
        raise RuleError(f"{error}{_line_in(file, error.__cause__)}") from error
    rules = {n: f for n, f in names.items() if n.startswith((ALWAYS, SOMETIMES)) and callable(f)}
    if not rules:
        raise RuleError(f"{file} has no function whose name begins with {ALWAYS} or {SOMETIMES}.")
    return rules


def check_rules(file: Path, game: Game, heartbeat: Heartbeat) -> None:
    """A task, so that a mistake comes out before any match is played."""
    load_rules(file)


class RuleMonitor:
    """Rules are not asked after the reset, where a game's `info` often has other keys."""

    def __init__(self, file: Path, spec: Spec, seed: int) -> None:
        self._file, self._spec, self._seed = file, spec, seed
        self._rules = dict(load_rules(file))
        self._steps: deque[RuleStep] = deque(maxlen=_STEPS_BACK)
        self._score = 0.0
        source = file.read_bytes()
        pictures = [channel for channel in spec.observation if channel.is_picture]
        self.needs_pictures = any(not c.path or c.role.encode() in source for c in pictures)

    def __copy__(self) -> Self:
        """For a match that goes on from here in another way."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _steps=self._steps.copy())
        return twin

    def note(self, number: int, step: Step, action: Values | None) -> None:
        self._score += step.reward
        if action is None:
            summaries = {name: inspect.getdoc(rule) or "" for name, rule in self._rules.items()}
            step.signals[RULES] = json.dumps(summaries)
            return
        given = RuleStep(
            t=number - 1,
            observation=join(self._spec.observation, step.values),
            action=join(self._spec.action, action),
            reward=step.reward,
            score=self._score,
            info={"events": [], **_snapshot(step.info)},
            previous=self._steps[-1] if self._steps else None,
        )
        self._steps.append(given)
        self._steps[0].previous = None
        answers = {name: self._ask(name, given) for name in self._rules}
        if broken := [
            name for name in answers if name.startswith(ALWAYS) and answers[name] is False
        ]:
            step.signals[BROKEN] = " ".join(broken)
        if met := [name for name in answers if name.startswith(SOMETIMES) and answers[name]]:
            step.signals[MET] = " ".join(met)

    def _ask(self, name: str, step: RuleStep) -> bool | None:
        try:
            answer = self._rules[name](step)
            return None if answer is None else bool(answer)
        except (Exception, SystemExit) as error:
            code = getattr(self._rules[name], "__code__", None)
            line = _line_in(self._file, error) or f" (line {getattr(code, 'co_firstlineno', 1)})"
            raise RuleError(
                scrub(
                    f"The rule {name} in {self._file.name}{line} failed at t = {step.t} of the "
                    f"match with seed {self._seed}: {describe(error)}"
                )
            ) from None


def _line_in(file: Path, error: BaseException | None) -> str:
    frames = traceback.extract_tb(error.__traceback__ if error else None)
    own = [frame for frame in frames if Path(frame.filename) == file.resolve()]
    return f" (line {own[-1].lineno}: {own[-1].line})" if own else ""


def _snapshot(value: Any) -> Any:
    """A game may change its lists in place, and `previous` must keep what they held."""
    if isinstance(value, dict):
        return {key: _snapshot(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_snapshot(part) for part in value]
    return value.copy() if isinstance(value, np.ndarray | set) else value
