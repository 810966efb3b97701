"""A weak bot of the arena, after 5 minutes of corrections or 5 more of ordinary recordings."""

from pathlib import Path
from typing import Any

import numpy as np
from common import parser_for, playmimic, playtest, train

from playmimic.compare.estimates import mean_of

DRIVER, MINUTES, UPDATES, PLAYED = "hunter", 5, 800, 20
GAME = "--set", "frames_per_step=6", "--set", "match_seconds=60"


def one_trial(out: Path, seed: int) -> dict[str, Any]:
    def recorded(name: str, first: int, *options: object) -> Path:
        if not (out / name).exists():
            call = "--player", DRIVER, "--matches", MINUTES, "--seed", 100 * seed + first
            print(playmimic("record", "arena", *GAME, *call, *options, "--out", out / name))
        return out / name

    def report_of(name: str, *more: Path) -> Any:
        bot = out / f"{name}.bot"
        train(recorded("first", 0), bot, *more, "--updates", UPDATES, "--seed", seed)
        return playtest("arena", bot, out / f"{name}-run", PLAYED, *GAME)

    return {
        "the weak bot": report_of("weak"),
        "with ordinary recordings": report_of("ordinary", recorded("more", MINUTES)),
        "with corrections": report_of(
            "corrected", recorded("corrections", MINUTES, "--assist", out / "weak.bot")
        ),
    }


def main() -> None:
    parser = parser_for("assist", __doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    given = parser.parse_args()
    trials = [one_trial(given.out / str(seed), seed) for seed in given.seeds]
    reports = {title: [trial[title] for trial in trials] for title in trials[0]}
    reports["the driver"] = [playtest("arena", DRIVER, given.out / "driver", PLAYED, *GAME)]

    print("| Player | Kills | For each training | Bumps | Time alive |\n" + "|---" * 5 + "|")
    for title, own in reports.items():
        matches = [match for report in own for match in report["matches"]]
        kills = mean_of([match["score"] for match in matches])
        each = ", ".join(f"{report['bots']['score']['mean']:.1f}" for report in own)
        bumps = np.mean([match["events"].get("bump", 0) for match in matches])
        alive = np.mean([match["time_alive"] for match in matches])
        interval = "{:.1f} to {:.1f}".format(*kills.interval)
        print(f"| {title} | {kills.mean:.1f} ({interval}) | {each} | {bumps:.1f} | {alive:.2f} |")


if __name__ == "__main__":
    main()
