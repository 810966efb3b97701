"""Look-ahead: trying every run of moves to some depth, and judging the ends by a learned value."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.utils import EzPickle

from playmimic.agents.bots.moves.bot import MoveBot
from playmimic.agents.bots.moves.policy import worth_of
from playmimic.agents.copies import Copies
from playmimic.agents.movers import MovePlayer
from playmimic.agents.players import PlayerFactory
from playmimic.core.arrays import Bools, Floats
from playmimic.core.capabilities import Batch
from playmimic.core.errors import InputError, WontStartError, describe
from playmimic.core.game import FrameSkip, Game, Player, Step
from playmimic.core.moves import as_legal

DEPTH = 6
_OUTCOMES = 3  # that are tried of each move, in a game of chance
_WIDEST, _WIDEST_OF_COPIES = 200_000, 1_000  # matches at one depth
_TIE = 1e-9


class CannotCopyError(WontStartError):
    """A copy of the game could not be made, or played."""


@dataclass(frozen=True)
class LookAhead:
    player: PlayerFactory  # a q-mimic bot
    depth: int = DEPTH
    expects_worst: bool = False  # minimax; else expectimax

    def __call__(self, game: Game) -> Player:
        mover = self.player(game)
        if not (isinstance(mover, MovePlayer) and mover.bot.manifest.values):
            raise InputError(
                "Look-ahead needs a bot that has learned values: train one with "
                "--method q-mimic --converge."
            )
        if isinstance(game.env.unwrapped, EzPickle) and not game.offer("copy_match"):
            raise InputError(
                "Look-ahead must copy the game, but a copy of an EzPickle starts afresh. "
                "Give the game a copy_match() method."
            )
        return lambda seed: FrameSkip(_Search(self, mover.bot, game, seed).act, every=0)


class _Search:
    """For one match."""

    def __init__(self, plan: LookAhead, bot: MoveBot, game: Game, seed: int) -> None:
        self._plan, self._bot, self._game = plan, bot, game
        self._copy_match: Callable[[], Batch] | None = game.offer("copy_match")
        self._widest = _WIDEST if self._copy_match else _WIDEST_OF_COPIES
        self._rng = np.random.default_rng([seed, 4])
        self._has_chance = False
        self._made: dict[bytes, set[int]] = {}  # the moves in each situation, since the last gain

    def act(self, observation: Any, info: dict[str, Any]) -> Any:
        features, legal = self._bot.moves.read(observation)
        try:
            now = self._match_now(observation)
            rewards, is_fatal = self._try_each_twice(now, legal[0])
            (worth,) = self._worth(now, self._plan.depth)
        except (Exception, SystemExit) as error:
            # No match can be played so, and the bot is not to blame: this ends the whole call.
            way = "Check its" if self._copy_match else "Give the game a"
            raise CannotCopyError(
                "Look-ahead must copy the game and play on in the copies, which failed "
                f"({describe(error)}). {way} copy_match() method, or play without look-ahead."
            ) from error
        # A search puts off for ever what hurts only beyond its depth, and so walks in circles.
        situation = self._bot.policy.seen(features, legal)[legal].tobytes()
        made = self._made.setdefault(situation, set())
        fresh = [move for move in np.flatnonzero(legal[0] & ~is_fatal) if move not in made]
        if made and fresh and not self._has_chance:
            worth[np.setdiff1d(np.arange(len(worth)), fresh)] = -np.inf
        move = int(self._rng.choice(np.flatnonzero(worth >= worth.max() - _TIE)))
        made.add(move)
        if rewards[move] > 0:
            self._made.clear()
        return self._bot.as_action(move)

    def _match_now(self, observation: Any) -> Batch:
        if self._copy_match:
            return self._copy_match()
        match = self._game.env, Step({}, observation=observation)
        return Copies([match], self._game.spec, self._bot, self._rng)

    def _worth(self, matches: Batch, depth: int) -> Floats:
        """Of each move in each match."""
        policy, values = self._bot.policy, self._bot.manifest.values
        assert values
        features, masks = matches.look(policy.columns)
        legal = as_legal(masks)
        worth = worth_of(values, policy.seen(features, legal), legal)
        outcomes = _OUTCOMES if self._has_chance else 1
        if depth == 0 or legal.sum() * outcomes > self._widest:
            return worth
        rows, moves = (each.repeat(outcomes) for each in np.nonzero(legal))
        after = matches.take(rows)
        rewards, is_over, _ = after.step(moves)
        gains = np.array(rewards, float)
        if len(going := np.flatnonzero(~is_over)):
            onward = self._worth(after.take(going), depth - 1).max(axis=1)
            gains[going] += values.discount * onward
        tried = gains.reshape(-1, outcomes)
        worth[legal] = tried.min(axis=1) if self._plan.expects_worst else tried.mean(axis=1)
        return worth

    def _try_each_twice(self, now: Batch, legal: Bools) -> tuple[Floats, Bools]:
        """Each move's reward, and whether it loses. Two outcomes of one show a game of chance."""
        moves = np.tile(np.flatnonzero(legal), 2)
        after = now.take(np.zeros(len(moves), np.int64))
        rewards, is_over, has_won = after.step(moves)
        features = after.look(self._bot.policy.columns)[0].reshape(len(moves), -1)
        results = np.column_stack([rewards, np.where(is_over[:, None], 0, features)])
        once, again = np.split(results, 2)
        self._has_chance |= not np.array_equal(once, again, equal_nan=True)
        of_each, is_fatal = np.zeros(len(legal)), np.zeros(len(legal), bool)
        of_each[moves], is_fatal[moves] = rewards, is_over & ~has_won
        return of_each, is_fatal
