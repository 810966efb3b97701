"""Look-ahead: a depth-limited tree search, with a learned value function at the leaves."""

import copy
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from gymnasium import Env
from gymnasium.utils import EzPickle

from playmimic.agents.bots.moves.bot import MoveBot, q_values
from playmimic.agents.players import MovePlayer, PlayerFactory
from playmimic.core.arrays import Bools, Floats, Ints
from playmimic.core.capabilities import Batch
from playmimic.core.errors import InputError, WontStartError, describe
from playmimic.core.game import NEXT_LEVEL, FrameSkip, Game, Player, Step, read_step
from playmimic.core.moves import as_legal
from playmimic.core.spec import Spec

DEPTH = 6
_CHANCE_SAMPLES = 3  # of each move, in a stochastic game
_MAX_WIDTH, _MAX_WIDTH_OF_COPIES = 200_000, 1_000  # matches at one depth
_TIE = 1e-9


@dataclass(frozen=True)
class LookAhead:
    player: PlayerFactory  # a q-mimic bot
    depth: int = DEPTH
    expects_worst: bool = False  # minimax; else expectimax

    def __call__(self, game: Game) -> Player:
        player = self.player(game)
        if not (isinstance(player, MovePlayer) and player.bot.manifest.values):
            raise InputError(
                "Look-ahead needs a bot that has learned values: train one with "
                "--method q-mimic --converge."
            )
        if isinstance(game.env.unwrapped, EzPickle) and not game.capabilities.copy_match:
            raise InputError(
                "Look-ahead must copy the game, but a copy of an EzPickle starts afresh. "
                "Give the game a copy_match() method."
            )
        return lambda seed: FrameSkip(_TreeSearch(self, player.bot, game, seed), every=0)


class _TreeSearch:
    """For one match."""

    def __init__(self, plan: LookAhead, bot: MoveBot, game: Game, seed: int) -> None:
        self._plan, self._bot, self._game = plan, bot, game
        self._copy_match = game.capabilities.copy_match
        self._max_width = _MAX_WIDTH if self._copy_match else _MAX_WIDTH_OF_COPIES
        self._rng = np.random.default_rng([seed, 4])
        self._is_stochastic = False
        self._tried_moves: dict[bytes, set[int]] = {}  # by state, since the last reward

    def __call__(self, observation: Any, info: dict[str, Any]) -> Any:
        features, legal = self._bot.moves.read(observation)
        try:
            now = self._copy_match() if self._copy_match else self._deep_copies(observation)
            rewards, is_fatal = self._probe(now, legal[0])
            (q,) = self._q_values(now, self._plan.depth)
        except (Exception, SystemExit) as error:
            # No match can be played so, and the bot is not to blame: this ends the whole call.
            way = "Check its" if self._copy_match else "Give the game a"
            raise WontStartError(
                "Look-ahead must copy the game and play on in the copies, which failed "
                f"({describe(error)}). {way} copy_match() method, or play without look-ahead."
            ) from error
        # The horizon effect: a search puts off what hurts beyond its depth, and walks in circles.
        state = self._bot.policy.seen(features, legal)[legal].tobytes()
        tried_moves = self._tried_moves.setdefault(state, set())
        untried = [move for move in np.flatnonzero(legal[0] & ~is_fatal) if move not in tried_moves]
        if tried_moves and untried and not self._is_stochastic:
            q[np.setdiff1d(np.arange(len(q)), untried)] = -np.inf
        move = int(self._rng.choice(np.flatnonzero(q >= q.max() - _TIE)))
        tried_moves.add(move)
        if rewards[move] > 0:
            self._tried_moves.clear()
        return self._bot.as_action(move)

    def _deep_copies(self, observation: Any) -> Batch:
        match = self._game.env, Step({}, observation=observation)
        return _DeepCopies([match], self._game.spec, self._bot, self._rng)

    def _q_values(self, matches: Batch, depth: int) -> Floats:
        """Of each move in each match, by searching as deep as the width allows."""
        policy, values = self._bot.policy, self._bot.manifest.values
        assert values
        features, masks = matches.look(policy.columns)
        legal = as_legal(masks)
        q = q_values(values, policy.seen(features, legal), legal)
        samples = _CHANCE_SAMPLES if self._is_stochastic else 1
        if depth == 0 or legal.sum() * samples > self._max_width:
            return q
        rows, moves = (each.repeat(samples) for each in np.nonzero(legal))
        after = matches.take(rows)
        rewards, is_over, _ = after.step(moves)
        returns = np.array(rewards, float)
        if len(ongoing := np.flatnonzero(~is_over)):
            next_values = self._q_values(after.take(ongoing), depth - 1).max(axis=1)
            returns[ongoing] += values.discount * next_values
        tried = returns.reshape(-1, samples)
        q[legal] = tried.min(axis=1) if self._plan.expects_worst else tried.mean(axis=1)
        return q

    def _probe(self, now: Batch, legal: Bools) -> tuple[Floats, Bools]:
        """Each move's reward, and whether it loses. Two outcomes of one show a game of chance."""
        moves = np.tile(np.flatnonzero(legal), 2)
        after = now.take(np.zeros(len(moves), np.int64))
        rewards, is_over, has_won = after.step(moves)
        features = after.look(self._bot.policy.columns)[0].reshape(len(moves), -1)
        results = np.column_stack([rewards, np.where(is_over[:, None], 0, features)])
        once, again = np.split(results, 2)
        self._is_stochastic |= not np.array_equal(once, again, equal_nan=True)
        of_each, is_fatal = np.zeros(len(legal)), np.zeros(len(legal), bool)
        of_each[moves], is_fatal[moves] = rewards, is_over & ~has_won
        return of_each, is_fatal


@dataclass(frozen=True)
class _DeepCopies:
    """A `Batch` of any game that Python can copy. It neither uses nor foresees the game's draws."""

    matches: list[tuple[Env[Any, Any], Step]]
    spec: Spec
    bot: MoveBot
    rng: np.random.Generator

    def look(self, columns: Collection[int]) -> tuple[Floats, Bools]:
        rows = [self.bot.moves.read(step.observation) for _, step in self.matches]
        features, legal = map(np.concatenate, zip(*rows, strict=True))
        return features, legal

    def step(self, actions: Ints) -> tuple[Floats, Bools, Bools]:
        results = []
        for row, ((env, _), move) in enumerate(zip(self.matches, actions, strict=True)):
            step = read_step(self.spec, env.step(self.bot.as_action(move)))
            self.matches[row], is_cleared = (env, step), NEXT_LEVEL in step.events
            results.append((step.reward, step.is_last or is_cleared, bool(step.won) or is_cleared))
        rewards, is_over, has_won = map(np.array, zip(*results, strict=True))
        return rewards, is_over, has_won

    def positions(self) -> Floats:
        return np.array([step.position or (np.nan, np.nan) for _, step in self.matches])

    def take(self, rows: Ints) -> Self:
        chosen = (self.matches[row] for row in rows)
        return replace(self, matches=[(self._copy(env), step) for env, step in chosen])

    def _copy(self, env: Env[Any, Any]) -> Env[Any, Any]:
        shared = env.observation_space, env.action_space, env.metadata, env.spec
        memo: dict[int, Any] = {id(each): each for each in shared}
        return copy.deepcopy(env, memo | {id(env.unwrapped.np_random): self.rng})
