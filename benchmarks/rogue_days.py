"""Recorded days of the roguelike, and the paper's four evaluations of a bot on them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import playmimic
from playmimic.agents.players import choose_player
from playmimic.connectors.catalog import open_game
from playmimic.core.heartbeat import Heartbeat
from playmimic.recordings.schema import Header, new_batch
from playmimic.runner.match import Job, play_match
from playmimic.samples.rogue.game import Rogue
from playmimic.samples.rogue.levels import RogueLevel


class Day(NamedTuple):
    level: str
    moves: list[int]
    score: float
    seconds: float
    won: bool


def record_days(style: str, days: int, first_seed: int, out: Path) -> list[Day]:
    """Runs of 15 days, of which the last is cut to make up the number."""
    out.mkdir(parents=True, exist_ok=True)
    while (left := days - len(recorded := days_in(out))) > 0:
        game = open_game("rogue", {"days": min(left, 15)})
        seed = first_seed + len(playmimic.load(out))
        header = Header(spec=game.spec, batch=new_batch(), seed=seed, game="rogue", player=style)
        play_match(
            Job(header, choose_player(style), out, False), game, Heartbeat(out / ".heartbeat")
        )
    return recorded


def days_in(folder: Path) -> list[Day]:
    days = []
    for match in playmimic.load(folder):
        track = match.read_track()
        ends = [step for step, name in track.events if name in ("exit", "death")]
        for first, last in zip([0, *ends], ends, strict=False):
            tiles = track.observations["board"][first][::-1].tobytes().decode()
            level = RogueLevel(tiles, int(track.observations["food"][first, 0]))
            days.append(
                Day(
                    level.text,
                    track.actions["action"][first:last].tolist(),
                    track.rewards[first + 1 : last + 1].sum(),
                    track.seconds[first:last].sum(),
                    (last, "exit") in track.events,
                )
            )
    return days


def steps_of(days: list[Day]) -> Iterator[tuple[int, Any, Any, int]]:
    """Each day's number, and each observation and info with the move that was taken on it."""
    env = Rogue()
    for number, day in enumerate(days):
        observation, info = env.reset(options={"level": day.level})
        for move in day.moves:
            yield number, observation, info, move
            observation, _, _, _, info = env.step(move)


def played_again(days: list[Day], player: Any, times: int = 3) -> list[Day]:
    """The same levels with the same food. The time is what the bot says a player would take."""
    env, again = Rogue(), []
    for seed, day in enumerate(days * times):
        observation, info = env.reset(options={"level": day.level})
        act, moves, score, seconds = player(seed), [], 0.0, 0.0
        while "won" not in info:
            moves.append(act(observation, info))
            seconds += act.seconds or np.nan
            observation, reward, _, _, info = env.step(moves[-1])
            score += reward
        again.append(Day(day.level, moves, score, seconds, info["won"]))
    return again


def spread_table(title: str, columns: dict[str, list[float]], decimals: int = 1) -> str:
    """As the paper's Tables 3 to 5."""
    rows = {"mean": np.mean, "standard deviation": np.std, "least": np.min}
    rows |= {"first quartile": lambda v: np.quantile(v, 0.25), "median": np.median}
    rows |= {"third quartile": lambda v: np.quantile(v, 0.75), "most": np.max}
    lines = [f"| {title} | {' | '.join(columns)} |", "|---" * (len(columns) + 1) + "|"]
    for name, figure in rows.items():
        cells = (f"{figure(values):.{decimals}f}" for values in columns.values())
        lines.append(f"| {name} | {' | '.join(cells)} |")
    return "\n".join(lines)
