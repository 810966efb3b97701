"""How much longer whole playtests take under one source tree than under another."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from common import ROOT

YARD = "godot3"
GAMES = {
    "platformer": [f"{ROOT}/examples/platformer.py:Platformer", "--player", "runner"],
    "museum": [f"{ROOT}/examples/museum.py:Museum", "--player", "guard"],
    "arena": ["arena", "--set", "frames_per_step=6", "--player", "mixed"],
    "godot": [f"{YARD}/headless.toml", "--player", f"{YARD}/collector.py:collector"],
}


class Tree:
    """Each has its own recordings, earlier run and Godot add-on, whose formats may differ."""

    def __init__(self, root: Path, folder: Path, game: list[str], matches: int) -> None:
        self.source, self.folder = root.resolve() / "src", folder
        if not (self.source / "playmimic").is_dir():
            sys.exit(f"{root} has no src/playmimic.")
        shutil.copytree(root / "engines/godot3", folder / YARD)
        game = [*game, "--matches", str(matches)]
        self.playtest = ["playtest", *game, "--seed", "100000", "--reference", "demos"]
        self.run("record", *game, "--seed", "0", "--out", "demos")
        self.run(*self.playtest, "--out", "earlier")  # This also fills the caches.

    def seconds(self) -> float:
        shutil.rmtree(self.folder / "run", ignore_errors=True)
        began = time.monotonic()
        self.run(*self.playtest, "--against", "earlier", "--out", "run")
        return time.monotonic() - began

    def run(self, *arguments: str) -> None:
        # With bytecode, as once installed, since compiling would hide a part of the overhead.
        bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(self.folder / "pyc")}
        result = subprocess.run(
            [sys.executable, "-m", "playmimic", *arguments],
            cwd=self.folder,
            env=os.environ | bytecode | {"PYTHONPATH": str(self.source)},
            capture_output=True,
            text=True,
        )
        if result.returncode > 1:
            sys.exit(result.stderr)
        if result.returncode:
            print(f"{self.source} found a fault, which takes time:", result.stdout, file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("before", type=Path, help="a checkout of playmimic")
    parser.add_argument("after", type=Path, help="another")
    parser.add_argument("--games", nargs="+", choices=GAMES, default=list(GAMES))
    parser.add_argument("--matches", type=int, default=20)
    parser.add_argument("--runs", type=int, default=5, help="of which the median is taken")
    given = parser.parse_args()
    print("| Game | Before | After | Ratio |\n|---|---|---|---|")
    for name in given.games:
        with tempfile.TemporaryDirectory() as scratch:
            times: dict[Tree, list[float]] = {
                Tree(getattr(given, side), Path(scratch, side), GAMES[name], given.matches): []
                for side in ("before", "after")
            }
            for number in range(given.runs):
                # They take turns to go first, so that a drift in speed favours neither.
                for tree in reversed(times) if number % 2 else times:
                    times[tree].append(tree.seconds())
        before, after = map(median, times.values())
        cells = (f"{median(t):.2f} s ({min(t):.2f} to {max(t):.2f})" for t in times.values())
        print(f"| {name} | {' | '.join(cells)} | {after / before:.3f} |", flush=True)


if __name__ == "__main__":
    main()
