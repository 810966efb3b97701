"""`check`: trying a game with random actions, to say what it offers, lacks and does wrong."""

import copy
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from operator import getitem
from pathlib import Path
from typing import Any

import numpy as np

from playmimic.agents.players import random_player
from playmimic.core.capabilities import Capability, ControlHints
from playmimic.core.controls import MASK
from playmimic.core.errors import InputError, describe
from playmimic.core.game import BLOCKED, UNREAD, Game, Step
from playmimic.core.heartbeat import Heartbeat
from playmimic.core.moves import FEATURES, Moves
from playmimic.core.progress import progress
from playmimic.core.spec import Channel, Spec
from playmimic.core.words import count, on_a_page, quoted
from playmimic.runner.executor import Pool
from playmimic.runner.worker import GameConfig

_MAX_STEPS = 3000
_MAX_MATCHES = 20
_MAX_STEPS_REPEATED = 300
_CAN = {
    Capability.RENDER: "give pictures",
    Capability.COPY: "copy a match",
    Capability.LEVELS: "make random levels",
    Capability.BATCHES: "play matches in batches",
}
_LACKS = {
    "rate": 'A rate, for times in seconds: set metadata["render_fps"] to the steps in a second.',
    "time": 'A time limit, for time alive and so that every match ends: set metadata["max_steps"], '
    "or Gymnasium's max_episode_steps.",
    "position": "Positions, for heat maps, likeness to people and finding where players get stuck: "
    'set info["position"] to (x, y) in each step.',
    "bounds": 'Bounds, for finding players who leave the map: set metadata["bounds"] to '
    "[[x_min, y_min], [x_max, y_max]].",
    "level": "A picture of the level, to lie under the report's maps: add a method "
    "level_picture() that returns it from above, from corner to corner of the bounds.",
    "rewards": "Rewards, for each match's score: return the points gained as each step's reward. "
    "Random play may just have earned none.",
    "events": 'Events, for counts of kills, pickups and the like: set info["events"] to a list '
    "of names in each step.",
    "wins": 'Wins, for win rates and rating levels: set info["won"] in a match\'s last step.',
    "names": "Names for the features, to say in words what a bot likes: set metadata"
    '["feature_names"] to a list such as ["being near the exit", ...].',
    "features": "Features of each move, for the training method `choice`: add "
    'observation["action_features"] and observation["action_mask"], a row and a 0 or 1 a move.',
}


@dataclass
class CheckResult:
    offers: list[str]
    lacks: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def in_words(self) -> str:
        sections = {
            "The game offers": self.offers,
            "It could also offer": self.lacks,
            "Warnings": self.warnings,
            "Faults": self.faults,
        }
        parts = ["\n  ".join([f"{title}:", *lines]) for title, lines in sections.items() if lines]
        verdict = "Mend the faults, then check again." if self.faults else "No fault was found."
        return "\n\n".join([*parts, verdict])


def check(game: GameConfig, seed: int) -> CheckResult:
    """In a worker, where even a crash of the game's process can be told."""
    with progress("Trying the game with random actions"), Pool(game, 1) as pool:
        return pool.ask(partial(_check_in_worker, seed, game.hang_seconds))


def _check_in_worker(seed: int, hang_seconds: float, game: Game, _: Heartbeat) -> CheckResult:
    return check_game(game, seed, hang_seconds=hang_seconds)


def check_game(
    game: Game, seed: int = 0, *, seconds: float = 10, hang_seconds: float = 60
) -> CheckResult:
    """Plays for `seconds` at most, then the first match's start again. Leaves the game open."""
    result, checker = CheckResult(_declared(game)), _Checker(game, hang_seconds)
    try:
        if any(channel.name == FEATURES for channel in game.spec.observation):
            Moves.of(game.spec, "It")
        checker.hints = game.try_controls(is_thorough=True)
        result.offers += checker.hints.facts
        checker.play(seed, time.monotonic() + seconds)
        if game.level_picture() is not None:
            checker.seen.add("level")
        checker.summarise(result, checker.first_difference(seed))
    except _Hang:  # After a fault, too little was played to say what the game lacks.
        result.faults += [f"The game hung {checker.where}: no answer in {hang_seconds:g} seconds."]
    except (Exception, SystemExit) as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        origin = f" ({Path(frame.filename).name}, line {frame.lineno})"
        cause = describe(error) + ("" if isinstance(error, InputError) else origin)
        result.faults += [f"The game failed {checker.where}. {cause}"]
    result.warnings[:0] = checker.warnings.values()
    return result


class _Checker:
    """Plays the game, and keeps what it noticed."""

    def __init__(self, game: Game, hang_seconds: float) -> None:
        self.where = "before the first match"
        self.hints, self._blocked, self._unread = ControlHints(), set[str](), ""
        self.seen: set[str] = set()  # keys of _LACKS
        self.warnings: dict[str, str] = {}
        self._game, self._hang_seconds = game, hang_seconds
        self._steps = self._ended = self._late_steps = 0
        self._seconds, self._is_real_time = 0.0, False
        self._first_match: list[tuple[Any, int, int]] = []  # each action, with `_digests`
        self._pictures_differ = False

    def play(self, first_seed: int, deadline: float) -> None:
        for seed in range(first_seed, first_seed + _MAX_MATCHES):
            act, action = random_player(self._game.spec, self.hints)(seed), None
            for number in range((self._game.spec.max_steps or _MAX_STEPS) + 1):
                step, seconds = self._advance(seed, number, copy.deepcopy(action))
                if seed == first_seed and number < _MAX_STEPS_REPEATED:
                    self._first_match.append((action, *self._digests(step)))
                self._ended += step.is_last
                if number:
                    self._steps, self._seconds = self._steps + 1, self._seconds + seconds
                    if self._steps >= _MAX_STEPS or time.monotonic() > deadline:
                        return
                if step.is_last:
                    break
                action = act(step.observation, step.info)

    def first_difference(self, seed: int) -> int | None:
        """Play the start of the first match again, and give the first step that is not the same."""
        for number, (action, *then) in enumerate([] if self._is_real_time else self._first_match):
            now = self._digests(self._advance(seed, number, action)[0])
            if now[0] != then[0]:
                return number
            self._pictures_differ |= now[1] != then[1]
        return None

    def _digests(self, step: Step) -> tuple[int, int]:
        """Without its pictures, where it gives a position to go by, and then with them."""
        pictures = {one.name for one in self._game.spec.observation if one.is_picture}
        numbers = {name: part for name, part in step.values.items() if name not in pictures}
        return (replace(step, values=numbers) if step.position else step).digest, step.digest

    def summarise(self, result: CheckResult, differs_at: int | None) -> None:
        offer, warn = result.offers.append, result.warnings.append
        played = f"{count(self._steps, 'step')} of random play"
        if in_steps := sorted(self.seen - {"level"}):
            offer(f"In its steps: {', '.join(in_steps)}")
        result.warnings += self.hints.warnings
        result.warnings += on_a_page(self._blocked, self._unread.splitlines())
        speed, rate = self._steps / max(self._seconds, 1e-9), self._game.spec.rate or 0
        offer(f"Speed: {speed:,.{int(speed < 10)}f} steps a second")
        if speed < rate / 2 and (remedy := self._game.capabilities.remedies.get("speed")):
            warn(f"The game runs at under half of real time. {remedy}")
        if self._ended:
            offer(f"Matches end: {self._ended} did, in {played}")
        elif not self._is_real_time:
            warn(f"No match ended in {played}, so its last step could not be checked.")
        if self._is_real_time:
            offer(f"Real time: {self._late_steps:,} of {played} were late")
        elif differs_at is None:
            offer("It repeats: the same seed and actions gave the same match")
            if self._pictures_differ:
                warn("Its pictures do not repeat, so a bot that sees them may play otherwise.")
        else:
            remedies = {"repeat": "Take all randomness from reset()'s seed."}
            warn(
                "The game does not repeat: the same seed and actions gave another match from step "
                f"{differs_at} on, so findings may not replay. "
                + (remedies | dict(self._game.capabilities.remedies))["repeat"]
            )
        result.lacks = _lacks(self._game, self.seen, has_ended=self._ended > 0)

    def _advance(self, seed: int, number: int, action: Any) -> tuple[Step, float]:
        """Step `number` of a match, of which 0 is the reset, and the seconds that it took."""
        self.where = f"{f'at step {number}' if number else 'at the start'} with seed {seed}"
        with _time_limit(self._hang_seconds):
            began = time.perf_counter()
            step = self._game.step(action) if number else self._game.reset(seed)
            seconds = time.perf_counter() - began
        if place := step.nan_in:
            raise InputError(f"It gave NaN or infinity in {place}.")
        if MASK in step.values and not (step.is_last or step.values[MASK].any()):
            raise InputError(f'Its "{MASK}" allows no action, but the match is not over.')
        self._is_real_time = step.clock is not None
        self._late_steps += step.is_late
        self._blocked.update(str(step.signals.get(BLOCKED, "")).split())
        self._unread = str(step.signals.get(UNREAD, ""))
        signs = {
            "position": step.position is not None,
            "rewards": step.reward != 0,
            "events": "events" in step.info,
            "wins": step.won is not None,
        }
        self.seen.update(name for name, present in signs.items() if present)
        for oddity, detail in _oddities(self._game.spec, step):
            self.warnings.setdefault(oddity, f"{oddity} ({detail}, {self.where}).")
        return step, seconds


def _declared(game: Game) -> list[str]:
    spec, can = game.spec, game.capabilities
    lines = [f'Channel "{channel.name}": {channel.form}' for channel in spec.observation]
    lines += [f'Text: "{name}" is recorded, and no bot reads it' for name in spec.text_names]
    lines += [f'Control "{control.name}": {_control_form(control)}' for control in spec.action]
    facts = {
        "Rate": spec.rate and f"{spec.rate:.4g} steps in a second of play",
        "Turns": spec.turn_based and "it waits for each move",
        "Time limit": spec.max_steps and count(spec.max_steps, "step"),
        "Bounds": spec.bounds and f"from {spec.bounds[0]} to {spec.bounds[1]}",
        "Scripted players": can.scripted_players and quoted(can.scripted_players),
        "It can": ", ".join(words for flag, words in _CAN.items() if flag in can),
    }
    return lines + [f"{name}: {fact}" for name, fact in facts.items() if fact]


def _control_form(control: Channel) -> str:
    if control.kind == "box":
        axes = "1 axis" if control.size == 1 else f"{control.size} axes"
        return f"{axes}, from {min(control.low):g} to {max(control.high):g}"
    return count(control.size, "button") if control.kind == "multi_binary" else control.form


def _lacks(game: Game, seen: set[str], has_ended: bool) -> list[str]:
    spec, remedies = game.spec, game.capabilities.remedies
    one_choice = [control.kind for control in spec.action] == ["discrete"]
    has_features = any(channel.name == FEATURES for channel in spec.observation)
    settled = {
        "rate": spec.rate or spec.turn_based,
        "time": spec.max_steps,
        "bounds": Capability.BOUNDS in game.capabilities,
        "level": Capability.BOUNDS not in game.capabilities,
        "wins": not has_ended,
        "names": spec.feature_names or not has_features,
        "features": has_features or not (one_choice and spec.turn_based),
    }
    return [
        f"{text.partition(':')[0]}: {remedies[name]}" if name in remedies else text
        for name, text in _LACKS.items()
        if not (name in seen or settled.get(name))
    ]


def _oddities(spec: Spec, step: Step) -> Iterator[tuple[str, str]]:
    """What is odd in a step but does not stop play, each with an example."""
    for channel in spec.without_text().observation:
        given: Any = reduce(getitem, channel.path, step.observation)
        name = f'The channel "{channel.name}"'
        if isinstance(given, np.ndarray) and given.dtype != channel.dtype:
            yield f"{name} is stored as the {channel.dtype} it declares", f"it is {given.dtype}"
        values = np.ravel(given)
        # Values are rounded to their declared type, and so may land exactly on a limit.
        values = step.values[channel.name].ravel() if channel.dtype[0] == "f" else values
        low, high = channel.limits
        if (outside := values[(values < low) | (values > high)]).size:
            yield f"{name} goes outside its declared space", f"it holds {outside[0]:g}"
    if spec.bounds and step.position:
        (left, bottom), (right, top), (x, y) = *spec.bounds, step.position
        if not (left <= x <= right and bottom <= y <= top):
            yield 'The player left metadata["bounds"]', f"to {x:g}, {y:g}"


class _Hang(BaseException):
    """Not an Exception, so that a game's own handlers let it through."""


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Only the main thread can be interrupted, and not on Windows."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return

    def give_up(*_: object) -> None:
        raise _Hang

    handler = signal.signal(signal.SIGALRM, give_up)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)
