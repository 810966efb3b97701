"""Each long command is killed at random moments, and the same call then has to finish the job."""

import hashlib
import json
import os
import random
import shutil
import subprocess
import sys
import time
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from common import ROOT, parser_for, playmimic, record

import playmimic as library
from playmimic.agents.bots.file import read_bot
from playmimic.samples.rogue.levels import read_level

COURIER, ICE = f"{ROOT}/examples/courier.py:Courier", f"{ROOT}/examples/thin_ice.py:ThinIce"
MARK = "KILLED_BY"  # in the environment of every process that a call starts


class Command(NamedTuple):
    call: tuple[object, ...]  # run in an empty folder, with `--out out` added
    result: Callable[[Path], object]  # the same however often it was killed
    again: tuple[str, ...] = ()
    looks_whole: Callable[[Path], bool] = Path.is_file  # and so the same call may refuse


def steps_in(folder: Path) -> object:
    tracks = [(match.seed, match.read_track()) for match in library.load(folder)]
    return [(seed, [rows.tobytes() for rows in track.actions.values()]) for seed, track in tracks]


def report_of(run: Path) -> object:
    report = json.loads((run / "report.json").read_text())
    return [match | {"file": None} for match in report["matches"]], steps_in(run / "matches")


def network_of(bot: Path) -> object:
    with zipfile.ZipFile(bot) as archive:
        return hashlib.sha256(archive.read("network.onnx")).hexdigest()


def personas_in(folder: Path) -> object:
    tastes = {path.name: read_bot(path).manifest.tastes for path in folder.glob("*.bot")}
    return tastes, (folder / "personas.csv").read_bytes()


def has_finished_bots(folder: Path) -> bool:
    return any(folder.glob("*.bot")) and not (folder / ".unfinished").exists()


def holds_two_levels(folder: Path) -> object:
    """A second call adds its own levels to those that the killed one had found."""
    return len([read_level(path.read_text(), path.name) for path in folder.glob("*.txt")]) >= 2


def commands(out: Path) -> dict[str, Command]:
    demos = record(COURIER, "dawdler", 8, out / "demos")
    if not (table := out / "demos.csv").exists():
        playmimic("export", demos, "--to", "csv", "--out", table)
    skaters = [record(ICE, player, 40, out / player) for player in ("skater", "worrier")]
    if not (runner := out / "runner.bot").exists():
        playmimic("train", record("rogue", "runner", 3, out / "runs"), "--out", runner)
    search = "levels", "generate", "rogue", "--bot", runner, "--win-rate", 0.6, "--count", 2
    playing = COURIER, "--player", "dawdler", "--matches", 8
    rating = "levels", "rate", ICE, ROOT / "examples/lakes", "--player", "skater", "--matches", 60
    return {
        "record": Command(("record", *playing, "--seed", 0), steps_in, ("--resume",)),
        "playtest": Command(("playtest", *playing), report_of),
        "import": Command(
            ("import", table, "--observation", "9,10", "--action", "16,17", "--match", "1"),
            steps_in,
        ),
        "export": Command(("export", demos, "--to", "csv"), Path.read_bytes),
        "levels rate": Command(rating, lambda out: (out / "levels.csv").read_bytes()),
        "levels generate": Command(search, holds_two_levels),
        "personas": Command(("personas", *skaters), personas_in, looks_whole=has_finished_bots),
        "train": Command(("train", demos, "--updates", 200), network_of),
    }


def start(command: Command, folder: Path, *more: str) -> subprocess.Popen:
    call = [sys.executable, "-m", "playmimic", *map(str, command.call), "--out", "out", *more]
    environment = os.environ | {MARK: str(os.getpid())}
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(call, cwd=folder, env=environment, **pipes)


def survivors() -> list[psutil.Process]:
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            found += [process] * (process.environ().get(MARK) == str(os.getpid()))
    return psutil.wait_procs(found, timeout=5)[1]


def trouble_after_kill(command: Command, folder: Path, moment: float, clean: object) -> str | None:
    with start(command, folder) as process:
        time.sleep(moment)
        process.kill()
    if left := [each for each in survivors() if each.status() != psutil.STATUS_ZOMBIE]:
        return f"{len(left)} processes were left"
    was_whole = command.looks_whole(folder / "out")
    if was_whole and command.result(folder / "out") != clean:
        return "a half-written file passed for whole"
    with start(command, folder, *command.again) as process:
        errors = process.communicate()[1]
    if process.returncode and not was_whole:
        return f"the same call failed: {errors.splitlines()[-1]}"
    return None if command.result(folder / "out") == clean else "the result differs"


def main() -> None:
    parser = parser_for("kills", __doc__)
    parser.add_argument("--moments", type=int, default=20)
    parser.add_argument("--commands", nargs="+")
    given = parser.parse_args()
    out, chance = given.out.absolute(), random.Random(0)

    def empty_folder() -> Path:
        shutil.rmtree(folder := out / "work", ignore_errors=True)
        folder.mkdir()
        return folder

    print("| Command | Seconds | Kills | Without harm |\n|---|---|---|---|")
    for name, command in commands(out).items():
        if name not in (given.commands or [name]):
            continue
        began = time.monotonic()
        with start(command, folder := empty_folder()) as process:
            errors = process.communicate()[1]
        assert process.returncode == 0, errors
        seconds, clean, harmless = time.monotonic() - began, command.result(folder / "out"), 0
        for moment in (chance.uniform(0.2, 1) * seconds for _ in range(given.moments)):
            if trouble := trouble_after_kill(command, empty_folder(), moment, clean):
                print(f"{name}, after {moment:.2f} seconds: {trouble}", file=sys.stderr)
            harmless += not trouble
        print(f"| {name} | {seconds:.0f} | {given.moments} | {harmless} |", flush=True)


if __name__ == "__main__":
    main()
