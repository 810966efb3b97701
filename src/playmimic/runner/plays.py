"""Inside a worker: many plays of one level, of which only the results are kept."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from playmimic.agents.bots.moves.policy import draw, situations
from playmimic.agents.players import MovePlayer, PlayerFactory
from playmimic.core.arrays import Floats, Values
from playmimic.core.capabilities import Batch
from playmimic.core.errors import BotError, InputError, WontStartError, describe
from playmimic.core.game import Game, Step
from playmimic.core.heartbeat import Heartbeat, Phase
from playmimic.core.moves import as_legal
from playmimic.core.spec import Point
from playmimic.recordings.schema import Header
from playmimic.recordings.writer import ActionInfo
from playmimic.runner.match import Job, observe_match, player_for, step_limit
from playmimic.runner.play_results import Plays

_LARGEST_BATCH = 2048
_SAMPLED_PLAYS = 16  # whose situations are kept


@dataclass(frozen=True)
class PlayLevel:
    player: PlayerFactory
    level: str | None  # None: whatever the game begins with
    seeds: range
    max_steps: int | None = None
    in_batches: bool = True  # where the game and the player can
    until_won: bool = False

    def __call__(self, game: Game, pulse: Heartbeat) -> Plays:
        player = player_for(self.player, game)
        mover = player if isinstance(player, MovePlayer) else None
        if mover and self.in_batches and self.level is not None and game.offer("start_matches"):
            return self._all_at_once(mover, game, pulse)
        return self._one_by_one(mover, game, pulse)

    def job(self, game: Game, seed: int) -> Job:
        header = Header(spec=game.spec, batch="", seed=seed, level=self.level)
        return Job(header, self.player, Path(), keep_pictures=False, max_steps=self.max_steps)

    def _one_by_one(self, mover: MovePlayer | None, game: Game, pulse: Heartbeat) -> Plays:
        plays, sample = Plays.unplayed(self.seeds), list[Floats]()
        for number, seed in enumerate(self.seeds):
            tally = Tally(mover if number < _SAMPLED_PLAYS else None, sample)
            ending, error = observe_match(self.job(game, seed), game, tally, pulse)
            if isinstance(error, WontStartError):
                raise error
            if error and ending == "bot-error":
                raise BotError(f"The player failed with the seed {seed}: {describe(error)}")
            plays.note(number, tally.score, tally.steps, tally.won, tally.position)
            if error:
                plays.crashes[seed] = describe(error)
            if self.until_won and tally.won:
                return plays.first(number + 1)
        return plays.with_situations(sample)

    def _all_at_once(self, mover: MovePlayer, game: Game, pulse: Heartbeat) -> Plays:
        begin(game, pulse, self.level, self.seeds[0])
        plays, sample = Plays.unplayed(self.seeds), list[Floats]()
        policy, limit = mover.bot.policy, step_limit(game.spec, self.max_steps)
        for first in range(0, len(self.seeds), _LARGEST_BATCH):
            part = self.seeds[first : first + _LARGEST_BATCH]
            numbers, seeds = first + np.arange(len(part)), np.array(part, np.uint64)
            batch: Batch = game.offer("start_matches")(self.level, part)
            for step in range(limit):
                pulse.beat(Phase.GAME)
                features, masks = batch.look(policy.columns)
                legal = as_legal(masks)
                seen = policy.seen(features, legal)
                if sampled := np.searchsorted(numbers, _SAMPLED_PLAYS):
                    sample.append(situations(seen[:sampled], legal[:sampled]))
                moves = draw(policy.chances(seen, legal, seeds), seeds, step)
                rewards, is_over, has_won = batch.step(moves)
                plays.scores[numbers] += rewards
                if (is_over := is_over | (step == limit - 1)).any():
                    over, going = numbers[is_over], np.flatnonzero(~is_over)
                    plays.steps[over], plays.won[over] = step + 1, has_won[is_over]
                    plays.ends[over] = batch.positions()[is_over]
                    if not len(going):
                        break
                    batch, numbers, seeds = batch.take(going), numbers[going], seeds[going]
        pulse.beat(Phase.SETTING_UP)
        return plays.with_situations(sample)


@dataclass
class Tally:
    """Watches a match in place of a recording's writer."""

    mover: MovePlayer | None = None  # whose situations go into `sample`
    sample: list[Floats] = field(default_factory=list)
    steps: int = 0
    film_every: int = 0
    keeps_manner: bool = False
    score: float = 0.0
    won: bool | None = None
    position: Point | None = None

    def saw(self, step: Step) -> None:
        self.score += step.reward
        self.won, self.position = step.won, step.position or self.position
        if self.mover and not step.is_last:
            features, legal = self.mover.bot.moves.read(step.observation)
            if np.isfinite(features[legal]).all():
                self.sample.append(situations(self.mover.bot.policy.seen(features, legal), legal))

    def did(self, action: Values, manner: ActionInfo) -> None:
        self.steps += 1


@dataclass(frozen=True)
class TryLevel:
    """Gives a digest of how the level begins, or raises what the game finds wrong with it."""

    level: str | None
    seed: int

    def __call__(self, game: Game, pulse: Heartbeat) -> int:
        pulse.beat(Phase.GAME)
        try:
            return game.reset(self.seed, self.level).digest
        except (Exception, SystemExit) as error:
            raise InputError(describe(error)) from error
        finally:
            pulse.beat(Phase.SETTING_UP)


def begin(game: Game, pulse: Heartbeat, level: str | None, seed: int) -> None:
    """A game may set itself up in reset(), so that comes before any of its other methods."""
    with suppress(InputError):  # It may need a level, and none is at hand before random_level().
        TryLevel(level, seed)(game, pulse)
