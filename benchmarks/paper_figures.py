"""Tables and figures in the form of the EVOLUTE paper's, from playtests of one game."""

from dataclasses import astuple
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from common import hands_ratio, with_interval

import playmimic
from playmimic.compare.likeness import ReferenceMap

RESAMPLES = 200


class Entry(NamedTuple):
    title: str
    cost: str  # of training, as table cells
    report: Any
    run: Path


def paths_in(folder: Path) -> list[np.ndarray]:
    return [match.read_track().positions for match in playmimic.load(folder)]


@cache
def map_of(demos: Path) -> ReferenceMap:
    return ReferenceMap(paths_in(demos), playmimic.load(demos)[0].spec.bounds)


def play_table(entries: list[Entry]) -> str:
    lines = [
        "| Player | Training | Updates | Time alive | Kills | Of the recordings' | With a kill "
        "| Stick movement |",
        "|---" * 8 + "|",
    ]
    for title, cost, report, _ in entries:
        bots = report["bots"]
        share = bots["kills"]["mean"] / report["reference"]["kills"]["mean"]
        lines.append(
            f"| {title} | {cost} | {with_interval(bots['time_alive'], 2)} "
            f"| {with_interval(bots['kills'])} | {share:.0%} "
            f"| {bots['share_with_kill']['mean']:.0%} | {hands_ratio(report)} |"
        )
    return "\n".join(lines)


def exploration_table(entries: list[Entry], demos: Path) -> str:
    """Table I. An interval is 1.96 standard errors either way, by resampling whole matches."""
    reference, rng = map_of(demos), np.random.default_rng(0)
    lines = ["| Player | KL | CC | SIM | Of the ceiling |", "|---" * 5 + "|"]

    def likeness(paths: list[np.ndarray]) -> tuple[float, ...]:
        return astuple(reference.compare(paths))

    for entry in entries:
        paths = paths_in(entry.run / "matches")
        picks = rng.integers(len(paths), size=(RESAMPLES, len(paths)))
        errors = np.std([likeness([paths[each] for each in pick]) for pick in picks], axis=0)
        found = likeness(paths)
        cells = (f"{v:.2f} ± {1.96 * error:.2f}" for v, error in zip(found, errors, strict=True))
        share = found[2] / reference.ceiling.sim
        lines.append(f"| {entry.title} | {' | '.join(cells)} | {share:.0%} |")
    for title, end in (("ceiling", reference.ceiling), ("floor", reference.floor)):
        share = end.sim / reference.ceiling.sim
        lines.append(f"| {title} | {end.kl:.2f} | {end.cc:.2f} | {end.sim:.2f} | {share:.0%} |")
    return "\n".join(lines)


def draw_figures(entries: list[Entry], demos: Path, out: Path) -> None:
    alive = [[match["time_alive"] for match in each.report["matches"]] for each in entries]
    _draw_spread(entries, alive, "time_alive", "Time alive", out / "time-alive.png")
    kills = [[m["events"].get("kill", 0) for m in each.report["matches"]] for each in entries]
    _draw_spread(entries, kills, "kills", "Kills a match", out / "kills.png")
    _draw_maps(entries, demos, out / "maps.png")


def _draw_spread(
    entries: list[Entry], values: list[list[float]], key: str, label: str, path: Path
) -> None:
    figure, axes = plt.subplots(figsize=(8, 1 + 0.45 * len(entries)), layout="constrained")
    grey = {"color": "0.55"}
    axes.boxplot(
        values,
        orientation="horizontal",
        widths=0.6,
        **dict.fromkeys(("boxprops", "whiskerprops", "capprops", "medianprops"), grey),
    )
    titles = []
    for place, entry in enumerate(entries, 1):
        bots = entry.report["bots"]
        axes.plot(bots[key]["interval"], [place, place], color="C0", linewidth=3)
        axes.plot(bots[key]["mean"], place, "o", color="C0")
        with_a_kill = f" ({bots['share_with_kill']['mean']:.0%} with a kill)"
        titles.append(entry.title + with_a_kill * (key == "kills"))
    axes.set_yticks(range(1, len(entries) + 1), titles)
    axes.set_xlabel(f"{label}: quartiles in grey, the mean and its 95% interval in blue")
    axes.invert_yaxis()
    figure.savefig(path, dpi=100)


def _draw_maps(entries: list[Entry], demos: Path, path: Path) -> None:
    reference = map_of(demos)
    maps = {"the recordings": reference.density}
    maps |= {each.title: reference.density_of(paths_in(each.run / "matches")) for each in entries}
    rows = -(-len(maps) // 3)
    figure, panels = plt.subplots(rows, 3, figsize=(9, 2.6 * rows), layout="constrained")
    brightest = np.sqrt(reference.density.cells.max())
    for panel in panels.flat:
        panel.set_axis_off()
    for panel, (title, density) in zip(panels.flat, maps.items(), strict=False):
        panel.imshow(np.sqrt(density.cells.T), origin="lower", vmin=0, vmax=brightest)
        panel.set_title(title)
    figure.savefig(path, dpi=100)
