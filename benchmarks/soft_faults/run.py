"""How many planted faults that end no match are found, and how many harmless builds fail."""

import argparse
import hashlib
import json
import math
import os
import shutil
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

sys.path.append(str(Path(__file__).resolve().parents[1]))

from builds import FIRST_SEED, KINDS, Build, Game, Route, endless
from common import ROOT, parser_for
from players import Pondering

from playmimic.agents.players import choose_player
from playmimic.playtest.playtest import playtest
from playmimic.runner.record import record
from playmimic.runner.worker import GameConfig

HERE = Path(__file__).resolve().parent
PYTHON_OUTPUTS = "stdout", "stderr", "descriptor", "logging", "logging to a file"
OFF_THE_ROUTE = "not counted, as too few matches came by"
GAMES = {
    "platformer": Game(
        f"{HERE}/games.py:platformer",
        "runner",
        planted=52,
        harmless=92,
        matches=8,
        rate=20,
        radius=3.5,
        near=3,
        prize="coin",
        controls={"a button": "attack", "a vital button": "jump", "an axis": "run"},
        idle_control="taunt",
        outputs=PYTHON_OUTPUTS,
        surfaces=((120, 85, 55), (132, 85, 55)),
        scroll=4,
        has_levels=True,
    ),
    "museum": Game(
        f"{HERE}/games.py:museum",
        "guard",
        planted=50,
        harmless=87,
        matches=8,
        rate=20,
        radius=64,
        near=60,
        prize="check",
        controls={"a straight choice": 3, "a diagonal choice": 6},
        idle_control=0,
        outputs=PYTHON_OUTPUTS,
        surfaces=((70, 62, 58),),
    ),
    "window": Game(
        "orchard.toml",
        f"{HERE}/players.py:picker",
        planted=6,
        harmless=7,
        matches=4,
        rate=30,
        radius=60,
        near=48,
        prize="apple",
        controls={"a key": "space"},
        idle_control="t",
        outputs=("stdout", "stderr", "log file"),
        surfaces=((160, 125, 85),),
        scroll=1,
        workers=4,  # It plays in real time, and mostly waits.
        is_window=True,
    ),
    "godot": Game(
        "changed.toml",
        f"{HERE}/players.py:collector",
        planted=12,
        harmless=14,
        matches=8,
        rate=60,
        radius=36,
        near=48,
        prize="coin",
        controls={"a button": "ui_accept", "an axis": "down"},
        idle_control="ui_cancel",
        outputs=("stdout", "stderr"),
        is_godot=True,
    ),
}


class Trial(NamedTuple):
    name: str
    build: Build
    is_planted: bool


class Bench:
    def __init__(self, game: Game, out: Path) -> None:
        self.game, self.out, self.demos = game, out, out / "demos"
        self.name = install(game, out / "game")
        if len(list(self.demos.glob("*.match"))) < (wanted := 4 if game.is_window else 20):
            shutil.rmtree(self.demos, ignore_errors=True)
            choice, workers = GameConfig(self.name, {}), game.workers
            record(choice, self.demos, player=game.player, matches=wanted, seed=0, workers=workers)
        self.route = Route(game, self.demos)

    def earlier(self, build: Build) -> Path:
        kind = "rule" if build.kind == "rule" else "other"
        before = Build(kind, "earlier", build.earlier, stream=build.earlier_stream)
        digest = hashlib.sha256(json.dumps(asdict(before)).encode()).hexdigest()[:8]
        run = self.out / "earlier" / digest
        self.play(run, before, against=None)
        return run

    def play(self, run: Path, build: Build, against: Path | None) -> Any:
        """In this process, which saves seconds of imports for each of many builds."""
        done, description = run.with_suffix(".json"), json.dumps(asdict(build))
        if not (run.exists() and done.exists() and done.read_text() == description):
            changes = json.loads(description)["changes"]  # as --set gives them, with no tuples
            player = choose_player(self.game.player)
            if build.ponders:
                player = Pondering(player, build.ponders)
            playtest(
                GameConfig(self.name, {"changes": changes, "stream": build.stream}),
                player,
                run,
                player_name=self.game.player,
                matches=self.game.matches,
                seed=FIRST_SEED,
                reference=self.demos,
                against=against,
                workers=self.game.workers,
                overwrite=True,
                **({"rules": HERE / "rules.py"} if build.kind == "rule" else {}),
            )
            done.write_text(description)
        return json.loads((run / "report.json").read_text())

    def outcome(self, trial: Trial, run: Path, report: Any) -> str:
        blamed, region = new_faults(report), trial.build.region
        if report["bot_failures"]:
            return "the player failed"
        if not trial.is_planted:
            return "FAILED" if blamed or report["verdict"] == "worse" else report["verdict"]
        # Slowness is a fault only in match after match.
        needed = 3 if trial.build.kind == "slow" else 1
        if region and Route(self.game, run / "matches").visits(region) < needed:
            return OFF_THE_ROUTE
        right = [finding for finding in blamed if finding["kind"] == trial.build.kind]
        if not right:
            return "found as another kind" if blamed else "missed"
        if len(blamed) > 1:
            return "found more than once" if len(right) > 1 else "found beside another kind"
        if not region:
            return "found"
        if right[0].get("level") != (region["level"] and str(region["level"])):
            return "found in the wrong level"
        distance = math.dist(right[0]["position"] or [math.inf] * 2, region["place"])
        return "found" if distance <= region["radius"] + self.game.near else "found too far off"


def install(game: Game, folder: Path) -> str:
    """Programs write beside their files, so they run from a copy. Returns GAME."""
    if game.is_godot:
        for source in ROOT / "engines/godot3", HERE / "godot":
            shutil.copytree(source, folder, dirs_exist_ok=True)
    elif game.is_window:
        folder.mkdir(parents=True, exist_ok=True)
        text = Template((HERE / game.name).read_text())
        filled = text.substitute(python=sys.executable, orchard=HERE / "orchard.py")
        (folder / game.name).write_text(filled)
    else:
        return game.name
    return str(folder / game.name)


def new_faults(report: Any) -> list[Any]:
    return [f for f in report["findings"] if f["blame"] == "game" and f["status"] == "new"]


def trials(bench: Bench, given: argparse.Namespace) -> Iterator[Trial]:
    for group in "planted", "harmless":
        is_planted, asked = group == "planted", getattr(given, group)
        usual = getattr(bench.game, group)
        builds = enumerate(endless(bench.game, bench.route, given.seed, planted=is_planted))
        if asked is None:
            builds, share = islice(builds, usual), None
        else:
            share = math.ceil(asked * usual / sum(getattr(GAMES[g], group) for g in given.games))
        kinds = set(given.kinds or (*KINDS, "other"))
        if not bench.game.surfaces:
            kinds.discard("picture")
        if is_planted:
            kinds.discard("other")
        chosen = ((number, build) for number, build in builds if build.kind in kinds)
        for number, build in islice(chosen, share if kinds else 0):
            yield Trial(f"{group}-{number}-{build.kind}", build, is_planted)


@contextmanager
def hogs(count: int) -> Iterator[None]:
    # Each also ends by itself, should this process be killed.
    spin = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(10**6))"
    with ExitStack() as stack:
        for _ in range(count):
            hog = stack.enter_context(subprocess.Popen([sys.executable, "-c", spin]))
            stack.callback(hog.kill)
        yield


def measure(name: str, given: argparse.Namespace) -> Iterator[tuple[Trial, str]]:
    bench = Bench(GAMES[name], given.out.resolve() / name)
    pairs = [(trial, bench.earlier(trial.build)) for trial in trials(bench, given)]
    # With nothing before it, a harmless build must pass too.
    for earlier in dict.fromkeys(run for _, run in pairs):
        report = json.loads((earlier / "report.json").read_text())
        first = Trial(earlier.name, Build("first build", "nothing to compare", []), False)
        yield first, "FAILED" if new_faults(report) else "passed"
    folder = bench.out / f"seed-{given.seed}{'-busy' * given.busy}"
    with hogs(given.busy * (os.cpu_count() or 1)):
        for trial, earlier in pairs:
            run, began = folder / trial.name, time.monotonic()
            report = bench.play(run, trial.build, earlier)
            outcome, seconds = bench.outcome(trial, run, report), time.monotonic() - began
            ids = "".join(f" {finding['id']}" for finding in new_faults(report))
            line = f"{name} {trial.name} ({trial.build.form}): {outcome}{ids}, {seconds:.1f} s"
            print(line, flush=True)
            yield trial, outcome


def print_table(heading: str, outcomes: dict[tuple[str, str], Counter[str]], counted: str) -> None:
    print(f"\n| Game | {heading} | Otherwise |\n|---|---|---|---|---|")
    totals = {("all", "all"): sum(outcomes.values(), Counter())}
    for (game, kind), counts in [*sorted(outcomes.items()), *totals.items()]:
        builds = counts.total() - counts[OFF_THE_ROUTE]
        share = f" ({counts[counted] / builds:.1%})" if game == "all" and builds else ""
        rest = ", ".join(f"{times} {how}" for how, times in counts.items() if how != counted)
        print(f"| {game} | {kind} | {builds} | {counts[counted]}{share} | {rest} |")


def main() -> None:
    # Workers must find the slow player, also where the game is no file of this folder.
    os.environ["PYTHONPATH"] = os.pathsep.join([str(HERE), os.environ.get("PYTHONPATH", "")])
    parser = parser_for("soft_faults", __doc__)
    parser.add_argument("--games", nargs="+", choices=GAMES, default=list(GAMES))
    parser.add_argument("--kinds", nargs="+", choices=[*KINDS, "other"])
    parser.add_argument("--planted", type=int, help="shared among the games; 120 for all four")
    parser.add_argument("--harmless", type=int, help="shared among the games; 200 for all four")
    parser.add_argument("--busy", action="store_true", help="hog each core, but not for baselines")
    parser.add_argument("--seed", type=int, default=0, help="for the places, forms and strengths")
    given = parser.parse_args()
    if os.environ.pop("PYTHONDONTWRITEBYTECODE", None):  # Each worker would compile anew.
        os.environ["PYTHONPYCACHEPREFIX"] = str(given.out.resolve() / "bytecode")
    planted, harmless = defaultdict(Counter), defaultdict(Counter)
    for name in given.games:
        for trial, outcome in measure(name, given):
            (planted if trial.is_planted else harmless)[name, trial.build.kind][outcome] += 1
    print_table("Fault | Planted | Found", planted, "found")
    print_table("Resembles | Harmless | Failed", harmless, "FAILED")


if __name__ == "__main__":
    main()
