"""What a match costs the machine that gives the command, and the scheduler, on a cluster."""

import resource
import shutil
import time
from pathlib import Path

from common import parser_for, playmimic, playtest, record, train
from distributed import LocalCluster
from memory import linked

FEW, MANY = 20, 420


def cpu_seconds_of_children() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def passing_matches_on(run: Path) -> tuple[float, float]:
    """CPU seconds for each further match of ten steps, here and in the scheduler."""
    costs = []
    with LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None) as cluster:
        for matches in (FEW, FEW, MANY):  # The first warms the workers up.
            shutil.rmtree(run, ignore_errors=True)
            before = cpu_seconds_of_children(), time.process_time()
            options = "--max-steps", 10, "--cluster", cluster.scheduler_address
            playtest("gym:CartPole-v1", "random", run, matches, *options)
            costs.append((cpu_seconds_of_children() - before[0], time.process_time() - before[1]))
    command, scheduler = ((b - a) / (MANY - FEW) for a, b in zip(*costs[1:], strict=True))
    return command, scheduler


def reporting(played: Path, run: Path) -> float:
    """CPU seconds for each further match."""
    costs = []
    for matches in (320, 720):  # Up to 300, every match is also fitted to and drawn.
        linked(sorted(played.glob("matches/*.match")), matches, run / "matches")
        shutil.copy(played / "run.json", run)
        before = cpu_seconds_of_children()
        playmimic("report", run)
        costs.append(cpu_seconds_of_children() - before)
    return (costs[1] - costs[0]) / 400


def main() -> None:
    out = parser_for("arena", __doc__).parse_args().out
    demos, bot, run = (
        record("arena", "mixed", 60, out / "demos"),
        out / "default.bot",
        out / "default",
    )
    train(demos, bot)
    playtest("arena", bot, run, 20, "--reference", demos)
    sizes = [match.stat().st_size for match in run.glob("matches/*.match")]
    command, scheduler = passing_matches_on(out / "on-a-cluster")
    print("| For each match | |\n|---|---|")
    print(f"| the command, to hand it out and store it | {1000 * command:.0f} ms |")
    print(f"| the scheduler | {1000 * scheduler:.0f} ms |")
    print(f"| its file, in the arena | {sum(sizes) / len(sizes) / 1e6:.1f} MB |")
    print(f"| the report, in the arena | {1000 * reporting(run, out / 'many'):.0f} ms |")


if __name__ == "__main__":
    main()
