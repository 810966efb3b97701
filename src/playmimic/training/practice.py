"""Practice: a bot that scores less than its players learns from its own best moments.

It is filtered behaviour cloning. Half of each batch is still the recordings, which holds the bot
near their style, and it stops at their score.
"""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from playmimic.agents.bots.manifest import PlayStyle, Practice
from playmimic.agents.players import BotPlayer
from playmimic.core.arrays import Bools, Floats
from playmimic.core.progress import progress
from playmimic.core.spec import Spec
from playmimic.recordings.match import Match
from playmimic.recordings.schema import Header, new_batch
from playmimic.runner.executor import Pool
from playmimic.runner.match import Job
from playmimic.training.dataset import subsample
from playmimic.training.examples import Examples
from playmimic.training.networks.policy import PolicyNetwork
from playmimic.training.selection import MAX_TRIAL_LENGTH
from playmimic.training.trainer import Trainer

_FIRST_SEED = 2_000_000  # far from those of playtests and of trials
_ROUNDS, _PLAYING_SHARE = 5, 0.7  # of a round's time
_MIN_MATCHES, _MAX_MATCHES = 4, 100  # in a round
_NEAR_ENOUGH = 0.02  # of the recordings' score
_KEPT_SHARE = 0.35
_HORIZON_SECONDS = 1, 30  # at least and at most
_FEATURES, _MAX_ROWS = 256, 20_000  # of the value function


@dataclass(frozen=True)
class Coach:
    trainer: Trainer
    style: PlayStyle
    pool: Pool
    spec: Spec  # the game's
    save: Callable[[PolicyNetwork, str], Path]  # as a bot's file of this name

    def practise(self, deadline: float) -> tuple[PolicyNetwork, Practice] | None:
        """The network that scored nearest the recordings, unless that is the cloned one."""
        recordings = self.trainer.examples.dataset.matches
        if not all(match.header.has_rewards for match in recordings):
            return None
        goal, seeds = float(np.mean([*map(_score, recordings)])), count(_FIRST_SEED)
        networks, scores, played = [self.trainer.average], [], []
        began = time.monotonic()
        with progress("Practising in the game") as advance:
            for left in range(_ROUNDS, 0, -1):
                seconds = (deadline - time.monotonic()) / left
                end = time.monotonic() + seconds
                until = end - (1 - _PLAYING_SHARE) * seconds * (left > 1)
                matches = list(self._play(networks[-1], seeds, until, deadline))
                if len(matches) < _MIN_MATCHES:
                    break
                played += matches
                scores.append(float(np.mean([*map(_score, matches)])))
                advance((time.monotonic() - began) / (deadline - began))
                if left == 1 or scores[-1] >= goal - _NEAR_ENOUGH * abs(goal):
                    break
                own = self.trainer.examples.of_own_play(played, takes_route=self.style.takes_route)
                own.weights = _went_well(own, _horizon(recordings)).astype(float)
                if not own.weights.any():
                    break
                networks.append(self.trainer.fine_tune(networks[-1], own, end))
        print("PRACTICE", goal, scores, len(played))
        if not scores or not (best := int(np.abs(np.subtract(scores, goal)).argmin())):
            return None
        return networks[best], Practice(matches=len(played), before=scores[0], after=scores[best])

    def _play(
        self, network: PolicyNetwork, seeds: Iterator[int], until: float, deadline: float
    ) -> Iterator[Match]:
        examples, batch = self.trainer.examples, new_batch()
        bot = self.save(network, f"practice {batch}")
        max_steps = MAX_TRIAL_LENGTH * max(map(len, examples.dataset.matches))
        keeps_pictures, folder = bool(examples.coding.frame_channels), bot.parent / "practice"

        def jobs() -> Iterator[Job]:
            for number in range(_MAX_MATCHES):
                if number < _MIN_MATCHES or time.monotonic() < until:
                    header = Header(spec=self.spec, batch=batch, index=number, seed=next(seeds))
                    yield Job(header, BotPlayer(bot), folder, keeps_pictures, max_steps)

        for result in self.pool.play(jobs(), deadline):
            if result.ending == "finished" and (match := result.match) and len(match):
                yield match


def _rewards(match: Match) -> Floats:
    """A win counts too, for the games that give no other reward."""
    rewards = match.read_track().earnings
    rewards[-1] += bool(match.outcome.won)
    return rewards


def _score(match: Match) -> float:
    return float(_rewards(match).sum())


def _horizon(recordings: Sequence[Match]) -> float:
    """The steps from one reward to the next: so long before it may the decisive action come."""
    rewards = np.concatenate([*map(_rewards, recordings)])
    shortest, longest = (seconds * recordings[0].spec.nominal_rate for seconds in _HORIZON_SECONDS)
    return float(np.clip(len(rewards) / max(np.count_nonzero(rewards), 1), shortest, longest))


def _went_well(own: Examples, horizon: float) -> Bools:
    """The steps with the greatest advantage: more reward followed than is usual in their state."""
    discount = [1, -math.exp(-1 / horizon)]
    returns = np.concatenate(
        [lfilter([1], discount, _rewards(match)[::-1])[::-1] for match in own.dataset.matches]
    )
    advantages = returns - _values(own, returns)
    return np.asarray(advantages > max(np.quantile(advantages, 1 - _KEPT_SHARE), 0))


def _values(own: Examples, returns: Floats) -> Floats:
    """Ridge regression on random Fourier features of the state and of the time."""
    step, rng = own.dataset.step_of, np.random.default_rng(0)
    states = np.column_stack([own.levels, own.facts, own.route, 3 * step / (step.max() + 1)])
    frequencies = rng.normal(0, 1.5 / math.sqrt(states.shape[1]), (states.shape[1], _FEATURES))
    features = np.cos(states @ frequencies + rng.uniform(0, math.tau, _FEATURES), dtype=np.float32)
    some = subsample(np.arange(len(returns)), _MAX_ROWS)
    x, y = features[some], returns[some] - returns.mean()
    weights = np.linalg.solve(x.T @ x + 0.01 * len(x) * np.eye(_FEATURES), x.T @ y)
    return np.asarray(returns.mean() + features @ weights.astype(np.float32))
