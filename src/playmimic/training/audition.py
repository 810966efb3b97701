"""Choosing among a training's checkpoints and styles by letting them play."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from playmimic.agents.bots.manifest import InGameEvaluation, Style
from playmimic.agents.players import BotPlayer, IdlePlayer, PlayerFactory
from playmimic.core.arrays import Floats
from playmimic.core.progress import Advance, progress, remark
from playmimic.core.spec import Spec
from playmimic.recordings.match import Match
from playmimic.recordings.schema import Header, new_batch
from playmimic.runner.executor import Pool
from playmimic.runner.match import Job
from playmimic.training.resemblance import Traits, traits_of, unlikeness

_FIRST_SEED = 1_000_000  # far from those of playtests, which should be fresh
_HEATS_SHARE = 0.55  # of the time; the final has the rest
_MOST_IN_HEATS, _MOST_IN_FINAL = 60, 150  # matches for each candidate
_MATCHES_AT_REST = 3
_LONGEST = 4  # times the longest recording: a bot that stands still must not use up the time
_SCORE = ("score", "total")


@dataclass(frozen=True)
class Change:
    """One way to differ from the default: another checkpoint's file, or a setting of the style."""

    name: str
    value: Any

    def apply(self, player: BotPlayer) -> BotPlayer:
        assert player.style
        if self.name == "checkpoint":
            return BotPlayer(self.value, style=player.style)
        return BotPlayer(player.path, style=player.style.model_copy(update={self.name: self.value}))


class Audition:
    """Heats try each change alone. A final on new seeds decides whether to leave the default."""

    def __init__(self, pool: Pool, spec: Spec, recordings: Sequence[Match], folder: Path) -> None:
        self._pool, self._spec, self._folder = pool, spec, folder
        self._recordings = [traits_of(match) for match in recordings]
        self._max_steps = _LONGEST * max(map(len, recordings))
        self._played: dict[PlayerFactory, dict[int, Traits]] = {}
        self._failures: list[str] = []

    def choose(
        self, path: Path, style: Style, changes: Sequence[Change], deadline: float
    ) -> tuple[BotPlayer, InGameEvaluation | None]:
        default, resting = BotPlayer(path, style=style), IdlePlayer(path)
        self._began, self._deadline = time.monotonic(), deadline
        with progress("Trying ways to play in the game") as advance:
            heats = [default, *(change.apply(default) for change in changes)]
            end = self._began + _HEATS_SHARE * (deadline - self._began)
            self._play(heats, range(_MOST_IN_HEATS), end, advance, once_more=resting)
            finalists = self._finalists(heats, changes)
            seeds = range(_MOST_IN_HEATS, _MOST_IN_HEATS + _MOST_IN_FINAL)
            if len(finalists) > 1:
                self._play(finalists, seeds, deadline, advance)
        if self._failures:
            remark(f"{len(self._failures)} of the trial matches broke off: {self._failures[0]}")
        winner = self._winner(finalists)
        return winner, self._trial(winner, resting)

    def _finalists(self, heats: list[BotPlayer], changes: Sequence[Change]) -> list[BotPlayer]:
        default = heats[0]
        if (table := self._compare(heats)) is None:
            remark("Too few matches fitted in the time to choose by play. Give more --minutes.")
            return [default]
        gains = (table[0] - table[1:]).mean(axis=1)
        helpful = [changes[place] for place in np.argsort(-gains) if gains[place] > 0]
        combined = default
        for change in reversed(helpful):  # so that the better of two temperatures stands
            combined = change.apply(combined)
        singles = (change.apply(default) for change in helpful[:2])
        return list(dict.fromkeys([default, *singles, combined]))

    def _winner(self, finalists: list[BotPlayer]) -> BotPlayer:
        table = self._compare(finalists)
        if table is None and len(finalists) > 2:  # The last may have had no time to play.
            return self._winner(finalists[:-1])
        if table is None:
            return finalists[0]
        gains = table[0] - table
        # The best of several looks better than it is, so a gain must pass its standard error.
        sure_gains = gains.mean(axis=1) - gains.std(axis=1, ddof=1) / np.sqrt(gains.shape[1])
        return finalists[int(sure_gains.argmax())]

    def _compare(self, players: Sequence[PlayerFactory]) -> Floats | None:
        """On the seeds that all of them played."""
        played = [self._played.get(player, {}) for player in players]
        seeds = sorted(set.intersection(*map(set, played)))
        if len(seeds) < 2:
            return None
        return unlikeness(self._recordings, [[each[seed] for seed in seeds] for each in played])

    def _play(
        self,
        players: Sequence[PlayerFactory],
        numbers: range,
        end: float,
        advance: Advance,
        once_more: PlayerFactory | None = None,
    ) -> None:
        def jobs() -> Iterator[Job]:
            for number in numbers:
                if time.monotonic() > end:
                    return
                extra = [once_more] if once_more and number < _MATCHES_AT_REST else []
                for player in (*players, *extra):
                    header = Header(spec=self._spec, batch=new_batch(), seed=_FIRST_SEED + number)
                    yield Job(header, player, self._folder, False, self._max_steps)

        for result in self._pool.play(jobs(), self._deadline):
            matches = self._played.setdefault(result.job.player, {})
            matches[result.job.seed] = traits_of(Match(result.path))
            result.path.unlink()
            if result.cause and isinstance(result.job.player, BotPlayer):
                self._failures.append(result.cause)
            advance((time.monotonic() - self._began) / (self._deadline - self._began))

    def _trial(self, winner: BotPlayer, resting: IdlePlayer) -> InGameEvaluation | None:
        if (score := _mean_score(self._played.get(winner, {}))) is None:
            return None
        return InGameEvaluation(
            candidates=sum(len(each) > 1 for who, each in self._played.items() if who != resting),
            matches=len(self._played[winner]),
            score=score,
            score_doing_nothing=_mean_score(self._played.get(resting, {})),
            score_of_recordings=_mean_score(dict(enumerate(self._recordings))),
        )


def _mean_score(matches: Mapping[int, Traits]) -> float | None:
    scores = [traits[_SCORE] for traits in matches.values() if _SCORE in traits]
    return fmean(scores) if scores else None
