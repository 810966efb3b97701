"""Inside a worker: many plays of one level, of which only the results are kept."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from playmimic.agents.bots.moves.bot import MoveBot, MovePolicy, mean_features, sample_moves
from playmimic.agents.players import MovePlayer, PlayerFactory
from playmimic.core.arrays import Bools, Floats
from playmimic.core.capabilities import Batch
from playmimic.core.errors import BotError, InputError, WontStartError, describe
from playmimic.core.game import Game, Step
from playmimic.core.heartbeat import Heartbeat, Phase
from playmimic.core.moves import as_legal
from playmimic.core.spec import Point
from playmimic.recordings.schema import Header
from playmimic.recordings.writer import Observer
from playmimic.runner.match import Job, observe_match, player_for, step_limit

_MAX_BATCH = 2048
_SAMPLED_PLAYS = 16  # whose features are averaged


class Rollouts:
    """The arrays have a row for each seed."""

    def __init__(self, seeds: range) -> None:
        self.seeds = seeds
        self.samples = len(seeds)  # that are independent of each other
        self.scores, self.steps = np.zeros(len(seeds)), np.zeros(len(seeds), np.int64)
        self.won = np.full(len(seeds), np.nan)  # 1, 0, or NaN where the game did not say
        self.ends = np.full((len(seeds), 2), np.nan)  # the last known position
        self.timed_out = np.zeros(len(seeds), bool)
        self.planned = np.zeros(len(seeds), bool)  # by a planner, and not in the game itself
        self.crashes: dict[int, str] = {}  # causes, by seed
        self.feature_sums: Floats | float = 0.0  # over the sampled steps
        self.sampled_steps = 0

    def sample(self, features: Floats, legal: Bools) -> None:
        self.feature_sums += mean_features(features, legal).sum(axis=0)
        self.sampled_steps += len(legal)

    @property
    def wins(self) -> Bools:
        return np.asarray(self.won == 1)

    @property
    def losses(self) -> Bools:
        """By the game's rules, and not by a crash or by giving up."""
        return np.asarray(~self.wins & ~self.planned & ~np.isin(self.seeds, list(self.crashes)))


@dataclass(frozen=True)
class PlayLevel:
    player: PlayerFactory
    level: str | None  # None: whatever the game begins with
    seeds: range
    max_steps: int | None = None
    in_batches: bool = True  # where the game and the player can
    until_won: bool = False  # may leave the seeds after a win unplayed

    def __call__(self, game: Game, heartbeat: Heartbeat) -> Rollouts:
        player = player_for(self.player, game)
        bot = player.bot if isinstance(player, MovePlayer) else None
        start = game.capabilities.start_matches
        if bot and start and self.in_batches and self.level is not None:
            return self._in_batches(partial(start, self.level), bot.policy, game, heartbeat)
        return self._one_by_one(bot, game, heartbeat)

    def _one_by_one(self, bot: MoveBot | None, game: Game, heartbeat: Heartbeat) -> Rollouts:
        results = Rollouts(self.seeds)
        for row, seed in enumerate(self.seeds):
            header = Header(spec=game.spec, batch="", seed=seed, level=self.level)
            job = Job(header, self.player, Path(), keep_pictures=False, max_steps=self.max_steps)
            tally = _Tally(results, bot if row < _SAMPLED_PLAYS else None)
            ending, error = observe_match(job, game, tally, heartbeat)
            if isinstance(error, WontStartError):
                raise error
            if error and ending == "bot-error":
                raise BotError(f"The player failed with the seed {seed}: {describe(error)}")
            if error:
                results.crashes[seed] = describe(error)
            results.scores[row], results.steps[row] = tally.score, tally.steps
            results.won[row], results.ends[row] = tally.won, tally.position  # None becomes NaN.
            results.timed_out[row] = tally.timed_out
            if self.until_won and tally.won:
                break
        return results

    def _in_batches(
        self, start: Callable[[range], Batch], policy: MovePolicy, game: Game, heartbeat: Heartbeat
    ) -> Rollouts:
        set_up(self.level, self.seeds[0], game, heartbeat)
        results, limit = Rollouts(self.seeds), step_limit(game.spec, self.max_steps)
        for first in range(0, len(self.seeds), _MAX_BATCH):
            part = self.seeds[first : first + _MAX_BATCH]
            rows, seeds = first + np.arange(len(part)), np.array(part, np.uint64)
            batch = start(part)
            for step in range(limit):
                heartbeat.beat(Phase.GAME)
                features, masks = batch.look(policy.columns)
                legal = as_legal(masks)
                features = policy.seen(features, legal)
                if sampled := np.searchsorted(rows, _SAMPLED_PLAYS):
                    results.sample(features[:sampled], legal[:sampled])
                moves = sample_moves(policy.probabilities(features, legal, seeds), seeds, step)
                rewards, is_over, has_won = batch.step(moves)
                results.scores[rows] += rewards
                results.timed_out[rows] = ~is_over
                if (is_over := is_over | (step == limit - 1)).any():
                    over, going = rows[is_over], np.flatnonzero(~is_over)
                    results.steps[over], results.won[over] = step + 1, has_won[is_over]
                    results.ends[over] = batch.positions()[is_over]
                    if not len(going):
                        break
                    batch, rows, seeds = batch.take(going), rows[going], seeds[going]
        heartbeat.beat(Phase.SETTING_UP)
        return results


@dataclass
class _Tally(Observer):
    """Observes a match in place of a recording's writer."""

    results: Rollouts
    bot: MoveBot | None  # whose features are sampled
    score: float = 0.0
    won: bool | None = None
    position: Point | None = None
    timed_out: bool = False

    def on_step(self, step: Step) -> None:
        self.score += step.reward
        self.won, self.position = step.won, step.position or self.position
        self.timed_out = step.truncated and not step.won
        if self.bot and not step.is_last:
            features, legal = self.bot.moves.read(step.observation)
            if np.isfinite(features[legal]).all():
                self.results.sample(self.bot.policy.seen(features, legal), legal)


def reset_level(level: str | None, seed: int, game: Game, heartbeat: Heartbeat) -> int:
    """Gives a digest of how the level begins, or raises what the game finds wrong with it."""
    heartbeat.beat(Phase.GAME)
    try:
        return game.reset(seed, level).digest
    except (Exception, SystemExit) as error:
        raise InputError(describe(error)) from error
    finally:
        heartbeat.beat(Phase.SETTING_UP)


def set_up(level: str | None, seed: int, game: Game, heartbeat: Heartbeat) -> None:
    """A game may set itself up in reset(), so that comes before any of its other methods."""
    with suppress(InputError):  # It may need a level, and none is at hand before random_level().
        reset_level(level, seed, game, heartbeat)
