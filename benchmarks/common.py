"""Running playmimic's commands as a user does, and reading what they leave."""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]


def parser_for(name: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--out",
        type=Path,
        default=ROOT / "out" / name,
        help="recordings, bots and runs that are already in this folder are used again",
    )
    return parser


def playmimic(*arguments: object) -> str:
    command = [sys.executable, "-m", "playmimic", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def record(game: str, player: str, matches: int, out: Path, *options: object) -> Path:
    if (missing := matches - len(list(out.glob("*.match")))) > 0:
        playmimic("record", game, "--player", player, "--matches", missing, "--out", out, *options)
    return out


def train(demos: Path, bot: Path, *options: object) -> str:
    """Returns how long the whole command took and how many updates it made, as table cells."""
    timing = bot.with_suffix(".seconds")
    if not timing.exists():
        began = time.monotonic()
        print(playmimic("train", demos, "--out", bot, *options), file=sys.stderr)
        timing.write_text(str(time.monotonic() - began))
    updates = json.loads(playmimic("inspect", bot, "--json"))["quality"]["updates"]
    return f"{float(timing.read_text()) / 60:.1f} min | {updates:,}"


def playtest(game: str, player: object, run: Path, matches: int, *options: object) -> Any:
    """On seeds that no recording used. Returns report.json."""
    fresh = "--seed", 100_000, "--matches", matches
    playmimic("playtest", game, "--player", player, "--out", run, *fresh, *options)
    return json.loads((run / "report.json").read_text())


def with_interval(estimate: Any, decimals: int = 1) -> str:
    mean, low, high = (f"{each:.{decimals}f}" for each in (estimate["mean"], *estimate["interval"]))
    return f"{mean} ({low} to {high})"


def hands_ratio(report: Any) -> str:
    """Each axis's movement, over that in the recordings."""
    rows = (row for row in report["hands"]["rows"] if row["kind"] == "movement")
    return ", ".join(f"{row['control']} {row['ratio']:.2f}" for row in rows if row["reference"])
