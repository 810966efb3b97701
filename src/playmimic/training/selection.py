"""Checkpoint selection: of several checkpoints and styles, which plays most like the recordings."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, TypeAlias

import numpy as np

from playmimic.agents.bots.manifest import InGameEvaluation, PlayStyle
from playmimic.agents.players import BotPlayer, IdlePlayer, PlayerFactory
from playmimic.core.arrays import Floats
from playmimic.core.controls import stack_channels
from playmimic.core.progress import progress, remark
from playmimic.core.spec import Spec
from playmimic.recordings.match import Match
from playmimic.recordings.schema import Header, new_batch
from playmimic.runner.executor import Pool
from playmimic.runner.match import Job

Summary: TypeAlias = dict[tuple[str, str], float]
"""A match in a few numbers, by aspect and name."""

# Far from those of playtests, which should be fresh.
_SCREENING_SEEDS, _FINAL_SEEDS = range(1_000_000, 1_000_060), range(1_000_060, 1_000_210)
_IDLE_SEEDS = _SCREENING_SEEDS[:3]
_SCREENING_SHARE = 0.55  # of the time; the final has the rest
_MAX_LENGTH = 4  # times the longest recording
_SCORE = ("score", "total")
# A bot can match the map without ever using its pictures, so results count the most.
_WEIGHTS = {"score": 2, "events": 1, "length": 0.5, "position": 1, "state": 1, "controls": 0.5}
_MAX_COLUMNS, _MAX_RECORDINGS = 64, 200


def select_by_play(
    pool: Pool,
    spec: Spec,
    recordings: Sequence[Match],
    bots: Sequence[Path],
    style: PlayStyle,
    style_changes: Sequence[tuple[str, Any]],
    deadline: float,
) -> tuple[BotPlayer, InGameEvaluation | None]:
    """Try each change to the first bot alone. A final on new seeds decides whether to make any."""
    began, reference = time.monotonic(), [summarise(match) for match in recordings]
    max_steps, folder = trial_steps(recordings), bots[0].parent / "trials"
    played: dict[PlayerFactory, dict[int, Summary]] = defaultdict(dict)
    idle: PlayerFactory = IdlePlayer(bots[0])
    failures: list[str] = []

    def candidate(*changes: tuple[str, Any]) -> BotPlayer:
        fields = dict(changes)
        return BotPlayer(fields.pop("bot", bots[0]), style=style.model_copy(update=fields))

    def jobs(players: Sequence[PlayerFactory], seeds: range, end: float) -> Iterator[Job]:
        for seed in seeds:
            if time.monotonic() > end:
                return
            for player in (*players, idle) if seed in _IDLE_SEEDS else players:
                header = Header(spec=spec, batch=new_batch(), seed=seed)
                yield Job(header, player, folder, False, max_steps)

    def play(players: list[BotPlayer], seeds: range, end: float) -> None:
        for result in pool.play(jobs(players, seeds, end), deadline):
            played[result.job.player][result.job.seed] = summarise(Match(result.path))
            result.path.unlink()
            if result.cause and result.job.player != idle:
                failures.append(result.cause)
            advance((time.monotonic() - began) / (deadline - began))

    def gains(players: list[BotPlayer]) -> Floats | None:
        """How much nearer the recordings each is than the first, on each seed that all played."""
        seeds = sorted(set.intersection(*(set(played[player]) for player in players)))
        if len(seeds) < 2:
            return None
        distances = energy_distances(reference, [[played[p][s] for s in seeds] for p in players])
        return np.asarray(distances[0] - distances)

    changes = [*(("bot", path) for path in bots[1:]), *style_changes]
    default = candidate()
    singles, finalists = [default, *map(candidate, changes)], [default]
    with progress("Trying ways to play in the game") as advance:
        play(singles, _SCREENING_SEEDS, began + _SCREENING_SHARE * (deadline - began))
        if (table := gains(singles)) is None:
            remark("Too few matches fitted in the time to choose by play. Give more --minutes.")
        elif ((means := table[1:].mean(axis=1)) > 0).any():
            helpful = [changes[index] for index in np.argsort(-means) if means[index] > 0]
            combined = candidate(*reversed(helpful))  # so the better of two temperatures stands
            finalists = list(dict.fromkeys([default, *map(candidate, helpful[:2]), combined]))
            play(finalists, _FINAL_SEEDS, deadline)
    if failures:
        remark(f"{len(failures)} of the trial matches broke off: {failures[0]}")

    while (table := gains(finalists)) is None and len(finalists) > 1:
        finalists.pop()  # The last may have had no time to play.
    winner = default
    if table is not None:
        # The best of several looks better than it is, so a gain must pass its standard error.
        standard_errors = table.std(axis=1, ddof=1) / np.sqrt(table.shape[1])
        winner = finalists[int((table.mean(axis=1) - standard_errors).argmax())]
    if (score := _mean_score(played[winner].values())) is None:
        return winner, None
    return winner, InGameEvaluation(
        candidates=sum(len(matches) > 1 for player, matches in played.items() if player != idle),
        matches=len(played[winner]),
        score=score,
        score_doing_nothing=_mean_score(played[idle].values()),
        score_of_recordings=_mean_score(reference),
    )


def trial_steps(recordings: Sequence[Match]) -> int:
    """At most: a bot that stands still must not use up the time."""
    return _MAX_LENGTH * max(map(len, recordings))


def _mean_score(matches: Iterable[Summary]) -> float | None:
    scores = [summary[_SCORE] for summary in matches if _SCORE in summary]
    return fmean(scores) if scores else None


def summarise(match: Match) -> Summary:
    track = match.read_track()
    summary: Summary = {("length", "steps"): len(match)}
    if match.header.has_rewards:
        summary[_SCORE] = float(track.rewards.sum())
    if match.outcome.won is not None:
        summary["score", "won"] = match.outcome.won
    summary |= Counter(("events", name) for _, name in track.events)
    if not len(match):
        return summary

    def add(aspect: str, channel: str, **rows: Floats) -> None:
        for kind, row in rows.items():
            for column, value in enumerate(row.tolist()):
                summary[aspect, f"{channel} {kind} {column}"] = value

    for name, rows in track.observations.items():
        table = rows.reshape(len(rows), -1)[:, :_MAX_COLUMNS].astype(float)
        add("state", name, mean=table.mean(axis=0), last=table[-1])
    if track.positions is not None:
        path = track.positions[np.isfinite(track.positions).all(axis=1)]
        if len(path) > 1:
            speed = np.linalg.norm(np.diff(path, axis=0), axis=1).mean(keepdims=True)
            add("position", "", mean=path.mean(axis=0), sd=path.std(axis=0), speed=speed)
    for control in match.spec.action:
        used = stack_channels((control,), track.actions, len(match))
        movement = np.abs(np.diff(used, axis=0, prepend=used[:1])).mean(axis=0)
        add("controls", control.name, mean=used.mean(axis=0), movement=movement)
    return summary


def energy_distances(recordings: Sequence[Summary], players: Sequence[Sequence[Summary]]) -> Floats:
    """For each player and each of its matches, that match's part in the energy distance.

    The mean of a row is least for a player whose matches are spread as the recordings are, so
    one that always plays the average match does not win. All need the same two or more matches.
    """
    recordings = recordings[:: -(-len(recordings) // _MAX_RECORDINGS)]
    played = [match for matches in players for match in matches]
    known, met = ({key for match in side for key in match} for side in (recordings, played))
    # An event that no player ever brings about still counts against them all.
    keys = sorted(key for key in known if key in met or key[0] == "events")
    rows = [[match.get(key, 0.0) for key in keys] for match in (*recordings, *played)]
    table = np.nan_to_num(np.array(rows, float)).clip(-1e100, 1e100)
    theirs, ours = np.split(table, [len(recordings)])
    # Where the recordings all agree, the players' own spread gives the scale.
    scale = np.hypot(theirs.std(axis=0), 0.25 * table.std(axis=0))
    varies = scale > 1e-9 * np.abs(theirs).max(axis=0)
    sizes = Counter(aspect for (aspect, _), used in zip(keys, varies, strict=True) if used)
    weights = np.array([_WEIGHTS[aspect] / max(sizes[aspect], 1) for aspect, _ in keys]) * varies
    scale = np.where(varies, scale, 1)

    def total(matches: Floats, others: Floats) -> Floats:
        gaps = (np.log1p(np.abs(others - each) / scale) for each in matches)
        return np.array([(gap @ weights).sum() for gap in gaps])

    owns = np.split(ours, len(players))
    to_recordings = np.array([total(own, theirs) / len(theirs) for own in owns])
    return 2 * to_recordings - [total(own, own) / (len(own) - 1) for own in owns]
