"""Peak private memory of training on the paper's full size, and of a report on 10,000 matches."""

import os
import shutil
import sys
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import psutil
from common import ROOT, parser_for, playtest, record

MUSEUM = f"{ROOT}/examples/museum.py:Museum"


def measured(*arguments: object) -> str:
    """Seconds and megabytes, as table cells. Libraries and cached files are not private."""
    began, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "playmimic", *map(str, arguments)]
    with psutil.Popen(command, stdout=sys.stderr) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                memory = process.memory_info()
                peak = max(peak, memory.rss - memory.shared)
            time.sleep(0.05)
    assert process.returncode in (0, 1)
    return f"{time.perf_counter() - began:.0f} | {peak / 1e6:,.0f}"


def linked(matches: list[Path], wanted: int, folder: Path) -> Path:
    """So many matches, by repeating these."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for number, match in enumerate(islice(cycle(matches), wanted)):
        os.link(match, folder / f"{number:05}.match")
    return folder


def training(out: Path) -> None:
    matches = sorted(record("arena", "mixed", 60, out / "demos").glob("*.match"))
    print("| Steps | On disk, GB | Seconds | Private MB |\n|---|---|---|---|")
    for wanted in (6, 60):
        demos = linked(matches, wanted, out / f"demos-{wanted}")
        size = sum(match.stat().st_size for match in demos.iterdir())
        cost = measured("train", demos, "--updates", 300, "--out", out / "brief.bot")
        print(f"| {wanted * 7200:,} | {size / 1e9:.1f} | {cost} |", flush=True)


def reports(out: Path) -> None:
    demos = record(MUSEUM, "guard", 20, out / "museum-demos")
    playtest(MUSEUM, "guard", out / "museum", 100, "--reference", demos)
    print("| Matches | Seconds | Private MB | Page, MB |\n|---|---|---|---|")
    for wanted in (1000, 10_000):
        run = out / f"museum-{wanted}"
        linked(sorted((out / "museum/matches").glob("*.match")), wanted, run / "matches")
        shutil.copy(out / "museum/run.json", run)
        cost = measured("report", run)
        page = (run / "report.html").stat().st_size
        print(f"| {wanted:,} | {cost} | {page / 1e6:.1f} |", flush=True)


if __name__ == "__main__":
    parser = parser_for("arena", __doc__)
    parser.add_argument("of", choices=["training", "reports"])
    given = parser.parse_args()
    {"training": training, "reports": reports}[given.of](given.out)
