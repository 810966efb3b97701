"""Bugs that other people made and fixed: what the explorer finds, beside random input."""

import argparse
import io
import json
import re
import shutil
import subprocess
import sys
import tarfile
import time
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

sys.path.append(str(Path(__file__).resolve().parents[1]))

from common import parser_for

HERE = Path(__file__).resolve().parent
BY_COMPARISON = {"dead-control", "unwinnable", "unreached", "shortcut"}
CRASHES = {"crash", "hang", "error"}
RANDOM_SECONDS = 45  # of one playtest, roughly


class Bug(NamedTuple):
    """As in bugs.toml."""

    game: str
    repository: str
    fix: str
    config: str
    words: str
    kinds: list[str]
    pattern: str
    leave_out: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.game}-{self.fix[:7]}"

    def is_shown_by(self, finding: Any) -> bool:
        text = f"{finding['cause']}\n{finding['evidence']}\n{finding['log']}"
        # A commit does not show whether the game's loop survives its exception.
        kinds = {*self.kinds, *["crash"] * ("error" in self.kinds)}
        is_a_fault = finding["kind"] in kinds and finding["blame"] == "game"
        return is_a_fault and finding["status"] == "new" and bool(re.search(self.pattern, text))


def is_a_crash(finding: Any) -> bool:
    is_uncaught = finding["kind"] == "error" and finding["cause"].startswith("Uncaught")
    return is_uncaught or finding["kind"] in ("crash", "hang")


def playmimic(*arguments: object) -> int:
    return subprocess.call([sys.executable, "-m", "playmimic", *map(str, arguments)], stdout=2)


class Trial:
    def __init__(self, bug: Bug, given: argparse.Namespace) -> None:
        self.bug, self._given, self._folder = bug, given, given.out.absolute() / bug.name
        self._clone = given.out / "clones" / bug.repository
        if not self._clone.exists():
            address = f"https://github.com/{bug.repository}"
            subprocess.run(["git", "clone", "--bare", address, self._clone], check=True)
        self._broken = self._check_out(f"{bug.fix}^", "broken")
        self._fixed = self._check_out(bug.fix, "fixed")

    def by_the_explorer(self) -> str:
        """Each search carries on with the one before."""
        for minutes in self._given.minutes:
            if self._is_found(self._explore(self._broken, "explored", minutes), "explored"):
                return f"found in {minutes:g} min"
        if BY_COMPARISON.intersection(self.bug.kinds):
            self._explore(self._fixed, "baseline", minutes)
            against = "--against", self._folder / "baseline"
            report = self._explore(self._broken, "against", minutes, *against)
            if any(map(self.bug.is_shown_by, report["findings"])):
                return "found against the fixed commit"
        return "missed"

    def by_random_input(self) -> str:
        """About as long as the longest search. It knows only crashes, hangs and uncaught errors."""
        seconds, seed, matches = 0.0, 0, 2 * self._given.workers
        while CRASHES.intersection(self.bug.kinds) and seconds < 60 * self._given.minutes[-1]:
            began, run = time.monotonic(), f"random-{seed}"
            call = "playtest", self._broken, "--player", "random", "--seed", seed
            findings = self._report(run, run, *call, "--matches", matches)["findings"]
            seconds += (taken := time.monotonic() - began)
            if self._is_found({"findings": filter(is_a_crash, findings)}, run):
                return f"found in {seconds / 60:.1f} min"
            seed, matches = seed + matches, matches * (2 if taken < RANDOM_SECONDS else 1)
        return "missed"

    def at_the_newest_commit(self) -> str:
        """The faults that the shortest search finds there. An older replay seldom keeps its way."""
        newest = self._check_out("HEAD", "newest")
        findings = self._explore(newest, "at-newest", self._given.minutes[0])["findings"]
        faults = (one for one in findings if one["blame"] == "game")
        return "; ".join(f"{one['id']}: {one['cause'] or one['evidence']}" for one in faults)

    def _is_found(self, report: Any, run: str) -> bool:
        """Its replay must not bring it back at the fixed commit."""
        shown = (one["id"] for one in report["findings"] if self.bug.is_shown_by(one))
        replay = "replay", self._folder / run
        return any(playmimic(*replay, name, "--game", self._fixed) in (0, 125) for name in shown)

    def _explore(self, game: str, run: str, minutes: float, *options: object) -> Any:
        call = "explore", game, "--minutes", minutes, *options
        return self._report(run, f"{run}-{minutes:g}", *call)

    def _report(self, run: str, name: str, *call: object) -> Any:
        if not (kept := self._folder / f"{name}.json").exists():
            (report := self._folder / run / "report.json").unlink(missing_ok=True)
            playmimic(*call, "--workers", self._given.workers, "--out", report.parent)
            shutil.copy(report, kept)
        return json.loads(kept.read_text())

    def _check_out(self, commit: str, name: str) -> str:
        """Gives the GAME."""
        if not (folder := self._folder / name).exists():
            left_out = (f":!{each}" for each in self.bug.leave_out)
            command = ["git", "-C", self._clone, "archive", commit, "--", ".", *left_out]
            with tarfile.open(fileobj=io.BytesIO(subprocess.check_output(command))) as files:
                files.extractall(folder, filter="data")
        game = shutil.copy(HERE / "games" / self.bug.config, folder)
        return f"{game}:Game" if self.bug.config.endswith(".py") else str(game)


def main() -> None:
    parser = parser_for("real-bugs", __doc__)
    parser.add_argument("names", nargs="*", help="such as pacman or pacman-2bbaa5f; default: all")
    parser.add_argument("--minutes", type=float, nargs="+", default=[2, 5, 10], help="in all")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--only", choices=["explorer", "random", "newest"])
    given = parser.parse_args()
    for bug in (Bug(**each) for each in tomllib.loads((HERE / "bugs.toml").read_text())["bug"]):
        if not given.names or {bug.game, bug.name}.intersection(given.names):
            trial = Trial(bug, given)
            try:
                ways = {
                    "explorer": trial.by_the_explorer,
                    "random": trial.by_random_input,
                    "newest": trial.at_the_newest_commit,
                }
                outcomes = [way() for name, way in ways.items() if given.only in (None, name)]
            except FileNotFoundError:  # No report was written.
                outcomes = [f"did not run; it needs {' '.join(bug.needs) or 'no packages'}"]
            print(f"| {bug.name} | {' | '.join(outcomes)} |", flush=True)


if __name__ == "__main__":
    main()
