"""Practice: a bot that scores less than its players goes on learning from its own matches.

It is PPO (Schulman et al., 2017) beside the cloning loss, which holds the bot near its players'
style. It ends at their score.
"""

import copy
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from scipy.signal import lfilter

from playmimic.agents.bots.manifest import PlayStyle
from playmimic.agents.players import BotPlayer
from playmimic.core.arrays import Floats
from playmimic.core.progress import progress, remark
from playmimic.core.spec import Spec
from playmimic.recordings.match import Match
from playmimic.recordings.schema import Header, new_batch
from playmimic.runner.executor import Pool
from playmimic.runner.match import Job
from playmimic.training.dataset import subsample
from playmimic.training.examples import Examples, Flags
from playmimic.training.fit_features import ridge
from playmimic.training.loader import Loader
from playmimic.training.networks.policy import PolicyNetwork
from playmimic.training.optimizers import Schedule
from playmimic.training.selection import trial_steps
from playmimic.training.trainer import Trainer

_FIRST_SEED = 2_000_000  # far from those of playtests and of trials
_PLAYING_SHARE, _LEARNING_SHARE = 0.11, 0.05  # of the whole time, for one round
_MIN_MATCHES, _MAX_MATCHES = 4, 60  # in a round
_MAX_ROUNDS, _PATIENCE = 40, 5  # rounds, and those since the best
_NEAR_ENOUGH = 0.02  # of the recordings' score
_EPOCHS, _RATE, _CLIP, _CLONING_WEIGHT = 4, 0.1, 0.3, 0.1
_HORIZON_SECONDS = 1, 30  # at least and at most
_FEATURES, _MAX_ROWS = 256, 20_000  # of the value function


def can_practise(trainer: Trainer) -> bool:
    """Not with a frozen encoder, which would first have to look at every new picture."""
    matches = trainer.examples.dataset.matches
    return not trainer.network.frozen and all(match.header.has_rewards for match in matches)


@dataclass(frozen=True)
class Practice:
    trainer: Trainer
    style: PlayStyle
    pool: Pool
    spec: Spec  # the game's
    save: Callable[[PolicyNetwork, str], Path]  # as a bot's file of this name

    def run(self, deadline: float) -> tuple[PolicyNetwork, int]:
        """The network that scored nearest the recordings, and the matches that it learned from."""
        recordings, network = self.trainer.examples.dataset.matches, self.trainer.average
        best, least_miss, best_round, played = (network, 0), math.inf, 0, 0
        if not can_practise(self.trainer):
            return best
        goal, horizon = _mean_score(recordings), _horizon(recordings)
        seconds = deadline - time.monotonic()
        with progress("Practising in the game") as advance:
            for number in range(_MAX_ROUNDS):
                until = time.monotonic() + _PLAYING_SHARE * seconds
                matches = list(self._play(network, number, until, deadline))
                if len(matches) < _MIN_MATCHES:
                    if not number:
                        remark("Too few matches were played to the end in time to practise on.")
                    break
                shortfall = goal - _mean_score(matches)
                if abs(shortfall) < least_miss:
                    best, least_miss, best_round = (network, played), abs(shortfall), number
                left = (deadline - time.monotonic()) / seconds
                advance(1 - left, f"round {number + 1}")
                is_done = shortfall <= _NEAR_ENOUGH * abs(goal) or number - best_round >= _PATIENCE
                if is_done or left < _LEARNING_SHARE + _PLAYING_SHARE / 2:
                    break
                own = self.trainer.examples.of_own_play(matches, takes_route=self.style.takes_route)
                if (advantages := _advantages(own, horizon)).any():
                    until = time.monotonic() + _LEARNING_SHARE * seconds
                    network = self._reinforce(network, own, advantages, number, until)
                played += len(matches)
                del own  # It holds their files open.
                for match in matches:
                    match.path.unlink()
        return best

    def _play(
        self, network: PolicyNetwork, number: int, until: float, deadline: float
    ) -> Iterator[Match]:
        examples, batch = self.trainer.examples, new_batch()
        bot = self.save(network, f"practice {number}")
        max_steps = trial_steps(examples.dataset.matches)
        keeps_pictures, folder = bool(examples.coding.frame_channels), bot.parent / "practice"

        def jobs() -> Iterator[Job]:
            for index in range(_MAX_MATCHES):
                if index < _MIN_MATCHES or time.monotonic() < until:
                    seed = _FIRST_SEED + number * _MAX_MATCHES + index
                    header = Header(spec=self.spec, batch=batch, index=index, seed=seed)
                    yield Job(header, BotPlayer(bot), folder, keeps_pictures, max_steps)

        for result in self.pool.play(jobs(), deadline):
            if result.ending == "finished" and (match := result.match):
                yield match

    def _reinforce(
        self, start: PolicyNetwork, own: Examples, advantages: Floats, number: int, deadline: float
    ) -> PolicyNetwork:
        trainer, style = self.trainer, self.style
        network, first, done = trainer.network.eval(), (number + 1) << 32, 0  # new batches
        network.load_state_dict(start.state_dict())
        own.weights = np.abs(advantages)  # The other steps would hardly count.
        exact = trainer.settings.model_copy(update={"jitter": False})
        flags = Flags(*map(float, (style.history, style.lead, style.takes_route)))
        loader = Loader(own, exact, trainer.loader.device)
        played = loader.stream(first, trainer.batch_size, flags, trainer.threads)
        schedule = Schedule(math.ceil(_EPOCHS * len(advantages) / trainer.batch_size), 0, deadline)
        with closing(trainer.batches(first)) as recorded, closing(played):
            while (left := schedule.updates_left(done)) > 0:
                rows, batch = next(played)
                with torch.no_grad(), torch.random.fork_rng():  # so both draw the same negatives
                    before = start.loss(*batch)
                # The loss stands for minus the log of the action's chance.
                ratios = (before - network.loss(*batch)).clamp(max=1).exp()
                signs = ratios.new_tensor(np.sign(advantages[rows]))
                gains = torch.minimum(signs * ratios, signs * ratios.clamp(1 - _CLIP, 1 + _CLIP))
                cloning = _CLONING_WEIGHT * network.loss(*next(recorded)[1]).mean()
                trainer.descend(cloning - gains.mean(), _RATE * left / (done + left))
                done += 1
        return copy.deepcopy(network)


def _rewards(match: Match) -> Floats:
    """A win counts too, for the games that give no other reward."""
    rewards = match.read_track().earnings
    rewards[-1] += bool(match.outcome.won)
    return rewards


def _mean_score(matches: Sequence[Match]) -> float:
    return fmean(_rewards(match).sum() for match in matches)


def _horizon(recordings: Sequence[Match]) -> float:
    """The steps from one reward to the next: so long before it may the decisive action come."""
    rewards = np.concatenate([*map(_rewards, recordings)])
    shortest, longest = (seconds * recordings[0].spec.nominal_rate for seconds in _HORIZON_SECONDS)
    return float(np.clip(len(rewards) / (np.count_nonzero(rewards) or 1), shortest, longest))


def _advantages(own: Examples, horizon: float) -> Floats:
    """How much more reward followed each step than is usual in its state."""
    discount = [1, -math.exp(-1 / horizon)]
    returns = np.concatenate(
        [lfilter([1], discount, _rewards(match)[::-1])[::-1] for match in own.dataset.matches]
    )
    returns -= returns.mean()
    # The usual return, by ridge regression on random Fourier features of the state and the time.
    step, rng = own.dataset.step_of, np.random.default_rng(0)
    states = np.column_stack([own.levels, own.facts, own.route, step * (3 / (int(step.max()) + 1))])
    frequencies = rng.normal(0, 1.5 / math.sqrt(states.shape[1]), (states.shape[1], _FEATURES))
    phases = rng.uniform(0, math.tau, _FEATURES)
    some = subsample(np.arange(len(returns)), _MAX_ROWS)
    weights, _ = ridge(np.cos(states[some] @ frequencies + phases), returns[some, None])
    chunks = np.array_split(states, 1 + len(states) // _MAX_ROWS)
    usual = np.vstack([np.cos(chunk @ frequencies + phases) @ weights for chunk in chunks])[:, 0]
    return np.asarray(returns - usual + usual.mean())
