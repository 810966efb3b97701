"""Ratings of Sokoban levels, beside the solve rates of real people and of scripted players."""

import csv
import json
import time
from pathlib import Path
from typing import Any

import numpy as np
from common import ROOT, parser_for, playmimic, record
from scipy.stats import spearmanr

from playmimic import Recorder
from playmimic.levels.calibration import calibrate
from playmimic.levels.player_results import PlayerResult
from playmimic.levels.report import read_rating
from playmimic.samples.sokoban.game import Sokoban

STUDY, EXAMPLE = ROOT / "../shared/data/sokoban", ROOT / "examples/sokoban"
HELD_OUT = slice(0, None, 3)


def rate(game: str, levels: Path, out: Path, *options: object) -> tuple[list[Any], float]:
    """The levels, and the seconds that it took."""
    if not (timing := out / "seconds").exists():
        began = time.monotonic()
        playmimic("levels", "rate", game, levels, "--out", out, *options)
        timing.write_text(str(time.monotonic() - began))
    rating = json.loads((out / "levels.json").read_text())
    return rating["levels"], float(timing.read_text())


def tutorial_bot(out: Path) -> Path:
    if not (demos := out / "tutorial").exists():
        with Recorder(Sokoban(), demos) as env, (STUDY / "tutorial-plays.csv").open() as file:
            for seed, play in enumerate(csv.DictReader(file)):
                env.reset(
                    seed=seed, options={"level": (STUDY / f"{play['level']}.txt").read_text()}
                )
                for move in play["moves"]:
                    env.step("urdl!".index(move))
    return trained(demos)


def trained(demos: Path) -> Path:
    if not (bot := demos.with_suffix(".bot")).exists():
        print(playmimic("train", demos, "--out", bot))
    return bot


def read_results(folder: Path) -> dict[str, tuple[int, int]]:
    with (folder / "results.csv").open(encoding="utf-8") as file:
        return {row["level"]: (int(row["wins"]), int(row["plays"])) for row in csv.DictReader(file)}


def people(out: Path) -> tuple[Path, dict[str, tuple[int, int]], Path]:
    """The levels, each one's wins and plays, and a bot."""
    return STUDY / "levels", read_results(STUDY), tutorial_bot(out)


def scripted(out: Path) -> tuple[Path, dict[str, tuple[int, int]], Path]:
    demos = record("sokoban", "puzzler", 40, out / "puzzler", "--set", "boxes=1")
    return EXAMPLE / "warehouse.txt", read_results(EXAMPLE), trained(demos)


def left_out_in_turn(rating: Path, results: dict[str, tuple[int, int]]) -> str:
    """With the results of all levels, each foreseen from the others."""
    real = {name: PlayerResult(wins / plays, plays) for name, (wins, plays) in results.items()}
    fit = calibrate(levels := read_rating(rating).levels, real)
    lengths = [-(level.difficulty.solution_length or np.inf) for level in levels]
    of_length = spearmanr(lengths, [real[level.name].win_rate for level in levels]).statistic
    return f"{fit.rank_correlation:.2f}, {of_length:.2f}, {fit.error:.3f}, {fit.error_of_mean:.3f}"


def figures(levels: list[Any], results: dict[str, tuple[int, int]], known: set[str]) -> str:
    rates = {name: wins / plays for name, (wins, plays) in results.items()}
    new = [level for level in levels if level["name"] not in known]
    real = np.array([rates[level["name"]] for level in new])
    ours, own = (
        np.array([level[key] for level in new], float)
        for key in ("calibrated_win_rate", "win_rate")
    )
    low, high = np.transpose([level["calibrated_win_rate_interval"] for level in new])
    lengths = [level["difficulty"]["solution_length"] or np.inf for level in new]
    error, of_mean = (
        np.abs(guess - real).mean() for guess in (ours, np.mean([rates[name] for name in known]))
    )
    ranks = (spearmanr(guess, real).statistic for guess in (ours, own, np.negative(lengths)))
    return (
        f"{len(new)} | {' | '.join(f'{rank:.2f}' for rank in ranks)} | {error:.3f} | {of_mean:.3f} "
        f"| {np.mean((low <= real) & (real <= high)):.0%}"
    )


def main() -> None:
    sources = {source.__name__: source for source in (people, scripted)}
    parser = parser_for("sokoban", __doc__)
    parser.add_argument("--players", nargs="+", choices=sources, default=list(sources))
    parser.add_argument(
        "--personas", nargs="+", choices=("planner", "bot"), default=["planner", "bot"]
    )
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    print(
        "| Players | Persona | Held out | Spearman: calibrated | the persona's wins "
        "| solution length | Error | Of the mean | In the interval "
        "| All, each left out: Spearman, of length, error, of the mean "
        "| Solved | Minutes for 100 |"
    )
    print("|---" * 12 + "|")
    for name in given.players:
        folder, results, bot = sources[name](given.out)
        known = results.keys() - set([*results][HELD_OUT])
        rows = (
            f"{level},{wins},{plays}\n"
            for level, (wins, plays) in results.items()
            if level in known
        )
        (table := given.out / f"{name}.csv").write_text("level,wins,plays\n" + "".join(rows))
        for persona in given.personas:
            options = "--results", table, *(("--bot", bot) if persona == "bot" else ())
            levels, seconds = rate("sokoban", folder, given.out / f"{name}-{persona}", *options)
            print(
                f"| {name} | {persona} | {figures(levels, results, known)} "
                f"| {left_out_in_turn(given.out / f'{name}-{persona}', results)} "
                f"| {np.mean([bool(level['solution']) for level in levels]):.0%} "
                f"| {seconds / 0.6 / len(levels):.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
