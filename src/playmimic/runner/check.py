"""Trying a game with random actions, to say what it offers, what it lacks and what is wrong."""

import copy
import signal
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from operator import getitem
from pathlib import Path
from typing import Any

import numpy as np

from playmimic.agents.random_play import random_player
from playmimic.core.controls import MASK
from playmimic.core.errors import InputError, describe
from playmimic.core.game import Game, Step
from playmimic.core.moves import FEATURES, Moves
from playmimic.core.spec import Channel, Spec
from playmimic.core.words import count, quoted

_MOST_STEPS = 3000
_MOST_MATCHES = 20
_MOST_STEPS_REPEATED = 300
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


@dataclass(frozen=True)
class Checkup:
    offers: list[str]
    lacks: list[str]
    warnings: list[str]
    faults: list[str]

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


class _Hang(BaseException):
    """Not an Exception, so that a game's own handlers let it through."""


class _Trial:
    """Plays the game, and keeps what it noticed."""

    def __init__(self, game: Game, hang_seconds: float) -> None:
        self.game = game
        self.seen: set[str] = set()
        self.warnings: dict[str, str] = {}
        self.steps = self.matches = self.ended = self.late_steps = 0
        self.seconds_in_steps = 0.0
        self.where = "before the first match"
        self.has_level_picture = self.is_real_time = False
        self._hang_seconds = hang_seconds
        self._first_match: list[tuple[Any, int]] = []  # each action, and a digest of its result

    def play(self, seed: int, deadline: float) -> None:
        self.matches += 1
        act = random_player(self.game.spec)(seed)
        action = None
        step = self._ask(partial(self.game.reset, seed), seed, 0)
        for number in range(1, _MOST_STEPS - self.steps + 1):
            if self.matches == 1 and number <= _MOST_STEPS_REPEATED:
                self._first_match.append((action, step.digest))
            if step.is_last or (number > 1 and time.monotonic() > deadline):
                break
            action = act(step.observation, step.info)
            step = self._ask(partial(self.game.step, copy.deepcopy(action)), seed, number)
            self.steps += 1
            if number == self.game.spec.max_steps:
                break
        self.ended += step.is_last

    def first_difference(self, seed: int) -> int | None:
        """Play the start of the first match again, and give the first step that is not the same."""
        for number, (action, digest) in enumerate(self._first_match):
            call = partial(self.game.step, action) if number else partial(self.game.reset, seed)
            if self._ask(call, seed, number, timed=False).digest != digest:
                return number
        return None

    def _ask(self, call: Callable[[], Step], seed: int, number: int, timed: bool = True) -> Step:
        self.where = f"{f'at step {number}' if number else 'at the start'} with seed {seed}"
        began = time.perf_counter()
        with _time_limit(self._hang_seconds):
            step = call()
        if number and timed:
            self.seconds_in_steps += time.perf_counter() - began
        if place := step.nan_in:
            raise InputError(f"It gave NaN or infinity in {place}.")
        if MASK in step.values and not (step.is_last or step.values[MASK].any()):
            raise InputError(f'Its "{MASK}" allows no action, but the match is not over.')
        self.is_real_time = step.clock is not None
        self.late_steps += step.is_late
        signs = {
            "position": step.position is not None,
            "rewards": step.reward != 0,
            "events": "events" in step.info,
            "wins": step.won is not None,
        }
        self.seen.update(name for name, present in signs.items() if present)
        for oddity, detail in _oddities(self.game.spec, step):
            self.warnings.setdefault(oddity, f"{oddity} ({detail}, {self.where}).")
        return step


def check_game(
    game: Game, seed: int = 0, *, seconds: float = 10, hang_seconds: float = 60
) -> Checkup:
    """Plays for `seconds` at most, then the first match's start again. Leaves the game open."""
    trial = _Trial(game, hang_seconds)
    offers = _declared(game)
    faults = []
    try:
        if any(channel.name == FEATURES for channel in game.spec.observation):
            Moves.of(game.spec, "It")
        deadline = time.monotonic() + seconds
        for match in range(_MOST_MATCHES):
            trial.play(seed + match, deadline)
            if trial.steps >= _MOST_STEPS or time.monotonic() > deadline:
                break
        trial.has_level_picture = game.level_picture() is not None
        differs_at = None if trial.is_real_time else trial.first_difference(seed)
    except _Hang:
        faults.append(f"The game hung {trial.where}: no answer in {hang_seconds:g} seconds.")
    except (Exception, SystemExit) as error:
        faults.append(f"The game failed {trial.where}. {describe(error)}{_origin(error)}")
    warnings = list(trial.warnings.values())
    if faults:  # Too little was played to say what the game lacks.
        return Checkup(offers, [], warnings, faults)
    if trial.seen:
        offers.append(f"In its steps: {', '.join(sorted(trial.seen))}")
    offers.append(f"Speed: {trial.steps / max(trial.seconds_in_steps, 1e-9):,.0f} steps a second")
    played = f"{count(trial.steps, 'step')} of random play"
    if trial.ended:
        offers.append(f"Matches end: {trial.ended} did, in {played}")
    elif not trial.is_real_time:
        warnings.append(f"No match ended in {played}, so its last step could not be checked.")
    if trial.is_real_time:
        offers.append(f"Real time: {trial.late_steps:,} of {played} were late")
    elif differs_at is None:
        offers.append("It repeats: the same seed and actions gave the same match")
    else:
        warnings.append(
            "The game does not repeat: the same seed and actions gave another match from step "
            f"{differs_at} on, so findings may not replay. Take all randomness from reset()'s seed."
        )
    return Checkup(offers, _lacks(game.spec, trial), warnings, faults)


def _declared(game: Game) -> list[str]:
    spec = game.spec
    lines = [f'Channel "{channel.name}": {channel.form}' for channel in spec.observation]
    lines += [f'Text: "{name}" is recorded, and no bot reads it' for name in spec.text_names]
    lines += [_control_in_words(control) for control in spec.action]
    facts = {
        "Rate": spec.rate and f"{spec.rate:.4g} steps in a second of play",
        "Turns": spec.turn_based and "it waits for each move",
        "Time limit": spec.max_steps and count(spec.max_steps, "step"),
        "Bounds": spec.bounds and f"from {spec.bounds[0]} to {spec.bounds[1]}",
        "Scripted players": game.scripted_players and quoted(game.scripted_players),
    }
    return lines + [f"{name}: {fact}" for name, fact in facts.items() if fact]


def _control_in_words(control: Channel) -> str:
    form = control.form
    if control.kind == "box":
        axes = "1 axis" if control.size == 1 else f"{control.size} axes"
        form = f"{axes}, from {min(control.low):g} to {max(control.high):g}"
    elif control.kind == "multi_binary":
        form = count(control.size, "button")
    return f'Control "{control.name}": {form}'


def _lacks(spec: Spec, trial: _Trial) -> list[str]:
    one_choice = [control.kind for control in spec.action] == ["discrete"]
    has_features = any(channel.name == FEATURES for channel in spec.observation)
    settled = {
        "rate": spec.rate or spec.turn_based,
        "time": spec.max_steps,
        "bounds": spec.bounds,
        "level": not spec.bounds or trial.has_level_picture,
        "wins": not trial.ended,
        "names": spec.feature_names or not has_features,
        "features": has_features or not (one_choice and spec.turn_based),
    }
    remedies = trial.game.offer("remedies") or {}
    return [
        f"{text.partition(':')[0]}: {remedies[name]}" if name in remedies else text
        for name, text in _LACKS.items()
        if not (name in trial.seen or settled.get(name))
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


def _origin(error: BaseException) -> str:
    if isinstance(error, InputError):
        return ""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f" ({Path(frame.filename).name}, line {frame.lineno})"


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Only the main thread can be interrupted, and not on Windows."""
    if not hasattr(signal, "SIGALRM") or threading.current_thread() is not threading.main_thread():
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
