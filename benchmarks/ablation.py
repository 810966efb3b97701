"""What each part of the learner is worth: it is switched off alone, with several seeds, in each
small game in which it does anything."""

import json
import random
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pusht
from common import ROOT, parser_for
from scipy import stats

import playmimic
from playmimic.connectors.catalog import open_game
from playmimic.core.controls import Controls
from playmimic.core.game import Game, Player
from playmimic.core.spec import join
from playmimic.recordings.match import Match
from playmimic.samples import SAMPLES
from playmimic.training.settings import Settings
from playmimic.training.train import train

FIRST_PLAYED = 100_000
HELD_OUT_MATCHES, HELD_OUT_STEPS = 8, 600
LONGEST_WAIT_SECONDS = 3
DEFAULT = "default"


class Trial(NamedTuple):
    game: str
    teacher: str | None  # None: the first episodes of the people who played Push-T
    recorded: int
    updates: int
    played: int
    parts: str


ALWAYS, WITH_PICTURES = "steady_hands gated", "pointer joins_depth muon"
OF_AXES = "log_q proposal anchors jitter"
TRIALS = {
    "courier": Trial(
        f"{ROOT}/examples/courier.py:Courier", "dawdler", 10, 700, 12,
        f"{ALWAYS} history use_position shorten_openings",
    ),
    "hurdles": Trial(
        f"{ROOT}/examples/hurdles.py:Hurdles", "sprinter", 6, 500, 4,
        f"{ALWAYS} log_q proposal",
    ),
    "loft": Trial(
        f"{ROOT}/examples/loft.py:Loft", "wanderer", 40, 700, 32,
        f"{ALWAYS} history use_position shorten_openings",
    ),
    "loft-long": Trial(f"{ROOT}/examples/loft.py:Loft", "wanderer", 40, 2000, 40, "routes"),
    "alcove": Trial(f"{ROOT}/benchmarks/alcove.py:Alcove", "stroller", 40, 400, 100, "routes"),
    "signposts": Trial(f"{ROOT}/examples/signposts.py:Signposts", "reader", 40, 700, 24, "memory"),
    "push-t": Trial(pusht.GAME, None, 90, 2000, 30, f"{ALWAYS} history {OF_AXES}"),
    "doom": Trial("doom", "teacher", 20, 400, 3, WITH_PICTURES),
    "arena": Trial("arena", "mixed", 12, 400, 3, f"{WITH_PICTURES} frame_skip"),
}  # fmt: skip


def slow_to_start(teacher: Player, game: Game) -> Player:
    """People take a moment to reach for the controls."""
    controls = Controls(game.spec)
    rests = np.zeros(len(controls.axis_low)), np.zeros(len(controls.option_counts), int)
    rest = join(game.spec.action, controls.assemble(*rests))

    def start(seed: int) -> Callable[[Any, Any], Any]:
        longest = LONGEST_WAIT_SECONDS * game.spec.nominal_rate
        act, waits = teacher(seed), iter(range(int(random.Random(seed).uniform(0, longest))))
        return lambda *seen: act(*seen) if next(waits, None) is None else rest

    return start


def play(env: Any, player: Player, seeds: range) -> list[list[float]]:
    """The rewards of each match."""
    matches = []
    for seed in seeds:
        act, seen, rewards, is_over = player(seed), env.reset(seed=seed), [], False
        while not is_over:
            observation, reward, terminated, truncated, info = env.step(act(*seen))
            seen, is_over = (observation, info), terminated or truncated
            rewards.append(float(reward))
        matches.append(rewards)
    return matches


def recordings(trial: Trial, game: Game, folder: Path) -> tuple[Path, list[Match]]:
    """The folder to learn from, and a few more matches."""
    every = trial.recorded + HELD_OUT_MATCHES
    if trial.teacher is None:
        demos, more = (
            pusht.import_episodes(pusht.TABLE, n, folder) for n in (trial.recorded, every)
        )
        return demos, playmimic.load(more)[trial.recorded :]
    teacher = game.capabilities.scripted_players[trial.teacher]
    if trial.game not in SAMPLES:  # whose teachers count the time by their own steps
        teacher = slow_to_start(teacher, game)
    demos, more = folder / "demos", folder / "held-out"
    for out, seeds in (demos, range(trial.recorded)), (more, range(trial.recorded, every)):
        if not out.exists():
            with playmimic.Recorder(open_game(trial.game, {}).env, out) as env:
                play(env, teacher, seeds)
    return demos, playmimic.load(more)


def measure(
    trial: Trial, game: Game, demos: Path, file: Path, part: str, seed: int
) -> dict[str, float]:
    """The score, and how far the controls travel, each as a share of the recordings'."""
    if (result := file.with_suffix(".json")).exists():
        return json.loads(result.read_text())
    began, off = time.process_time(), {} if part == DEFAULT else {part: False}
    train([demos], file, Settings(seed=seed, updates=trial.updates, **off), minutes=600)
    seconds, bot, controls = (
        time.process_time() - began,
        playmimic.load_bot(file),
        Controls(game.spec),
    )
    actions = []

    def player(seed: int) -> Callable[[Any, Any], Any]:
        bot.reset(seed)
        return lambda observation, info: actions.append(bot.act(observation)) or actions[-1]

    first = FIRST_PLAYED + seed * trial.played
    rewards = play(game.env, player, range(first, first + trial.played))
    tracks = [match.read_track() for match in playmimic.load(demos)]
    # The score of Push-T is its highest reward, which is at most 1.
    score = fmean(map(max, rewards))
    if trial.teacher:
        score = fmean(map(sum, rewards)) / fmean(track.rewards.sum() for track in tracks)
    ours = np.array([np.concatenate(controls.flatten_one(action)) for action in actions])
    theirs = np.vstack([np.hstack(controls.flatten(track.actions)) for track in tracks])
    ours, theirs = (np.abs(np.diff(table, axis=0)).mean(axis=0) for table in (ours, theirs))
    measured = {"score": score, "travel": float(np.mean(ours / theirs)), "seconds": seconds}
    result.write_text(json.dumps(measured))
    return measured


def held_out_error(file: Path, matches: list[Match]) -> float:
    """As a share of that of the bot's own actions shuffled, and on average over the controls."""
    if not (result := file.with_suffix(".error")).exists():
        bot, controls, pairs = playmimic.load_bot(file), Controls(matches[0].spec), []
        for seed, match in enumerate(matches):
            bot.reset(seed)
            for step in range(min(len(match), HELD_OUT_STEPS)):
                both = bot.act(match.observation(step)), match.action(step)
                pairs.append([np.concatenate(controls.flatten_one(each)) for each in both])
        ours, theirs = np.swapaxes(pairs, 0, 1)
        shuffled = np.random.default_rng(0).permutation(ours)
        error, chance = (np.abs(each - theirs).mean(axis=0) for each in (ours, shuffled))
        result.write_text(str(np.mean(error[chance > 0] / chance[chance > 0])))
    return float(result.read_text())


def gain(differences: list[float]) -> str:
    """In points, with the 95% interval of the mean over games and seeds."""
    mean = 100 * fmean(differences)
    reach = 100 * stats.t.ppf(0.975, len(differences) - 1) * stats.sem(differences)
    return f"{mean:+.0f} ({mean - reach:+.0f} to {mean + reach:+.0f})"


def main() -> None:
    parser = parser_for("ablation", __doc__)
    parser.add_argument("--games", nargs="+", choices=TRIALS, default=list(TRIALS))
    parser.add_argument("--parts", nargs="+", help="all, unless some are named")
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    results: dict[str, dict[str, list[dict[str, float]]]] = {}
    for name in given.games:
        trial, folder = TRIALS[name], given.out / name
        folder.mkdir(parents=True, exist_ok=True)
        game = open_game(trial.game, {})
        demos, held_out = recordings(trial, game, folder)
        parts = [part for part in trial.parts.split() if part in (given.parts or [part])]
        for part, seed in product([DEFAULT, *parts], range(given.seeds)):
            run = measure(trial, game, demos, bot := folder / f"{part}-{seed}.bot", part, seed)
            run["error"] = held_out_error(bot, held_out)
            results.setdefault(part, {}).setdefault(name, []).append(run)
        game.close()

    print("| Without | " + " | ".join(given.games) + " | Gain: score | travel | error | time |")
    print("|---" * (len(given.games) + 5) + "|")
    for part, games in results.items():
        scores = [
            f"{fmean(run['score'] for run in games[name]):.0%}" if name in games else ""
            for name in given.games
        ]
        pairs = [
            pair for name in games for pair in zip(results[DEFAULT][name], games[name], strict=True)
        ]
        gains = [
            gain([on["score"] - off["score"] for on, off in pairs]),
            gain([abs(off["travel"] - 1) - abs(on["travel"] - 1) for on, off in pairs]),
            gain([off["error"] - on["error"] for on, off in pairs]),
            gain([1 - on["seconds"] / off["seconds"] for on, off in pairs]),
        ]
        print("| " + " | ".join([part, *scores, *(gains if part != DEFAULT else [""] * 4)]) + " |")


if __name__ == "__main__":
    main()
