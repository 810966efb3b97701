"""Push-T, from recordings of real people. See docs/method/benchmarks.md."""

from pathlib import Path
from statistics import fmean, stdev

from common import ROOT, parser_for, playmimic, playtest, train

from playmimic import load

GAME = "gym:gym_pusht:gym_pusht/PushT-v0"
TABLE = ROOT / "../shared/data/pusht/pusht_human.csv"
STARTS = 200
BOTS = {  # episodes, and options
    "evolute": (206, ()),
    "ff-bc": (206, ("--method", "ff-bc")),
    "first-90": (90, ()),
}


def import_episodes(table: Path, episodes: int, out: Path) -> Path:
    header, *rows = table.read_text().splitlines()
    kept = [row for row in rows if int(row.partition(",")[0]) < episodes]
    part = out / f"episodes-{episodes}.csv"
    part.write_text("\n".join([header, *kept]) + "\n")
    demos = part.with_suffix("")
    playmimic(
        *("import", part, "--game", GAME, "--out", demos, "--match", "episode"),
        *("--observation", "agent_x,agent_y,block_x,block_y,block_angle"),
        *("--action", "target_x,target_y"),
    )
    return demos


def best_rewards(run: Path) -> list[float]:
    """The usual score of Push-T is each episode's highest reward."""
    return [float(match.read_track().rewards.max()) for match in load(run / "matches")]


def main() -> None:
    parser = parser_for("pusht", __doc__)
    parser.add_argument("--table", type=Path, default=TABLE)
    parser.add_argument("--bots", nargs="+", choices=BOTS, default=list(BOTS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    print("| Bot | Seed | Training | Updates | Score | Standard error |\n|---|---|---|---|---|---|")
    for name in given.bots:
        episodes, options = BOTS[name]
        demos, means = import_episodes(given.table, episodes, given.out), []
        for seed in given.seeds:
            bot, run = given.out / f"{name}-{seed}.bot", given.out / f"{name}-{seed}"
            cost = train(demos, bot, "--seed", seed, *options)
            playtest(GAME, bot, run, STARTS)
            scores = best_rewards(run)
            means.append(fmean(scores))
            error = stdev(scores) / STARTS**0.5
            print(f"| {name} | {seed} | {cost} | {means[-1]:.3f} | {error:.3f} |", flush=True)
        print(f"| {name} | mean | | | {fmean(means):.3f} | |", flush=True)


if __name__ == "__main__":
    main()
