"""How many planted faults a playtest finds, and how many harmless builds raise an alarm."""

import argparse
import json
import math
import shutil
from collections import Counter
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from common import ROOT, parser_for

import playmimic
from playmimic.agents.players import choose_player
from playmimic.playtest.playtest import playtest
from playmimic.runner.record import record
from playmimic.runner.worker import GameConfig

RECORDED, FRESH_SEEDS = 20, 100_000
KINDS = {
    "snag": "stuck",
    "crash": "crash",
    "hole": "out-of-bounds",
    "hang": "hang",
    "closed": "unreached",
}


class Game(NamedTuple):
    name: str
    options: dict[str, Any]
    player: str
    near: float  # a few lengths of the player
    doors: list[list[float]]  # passages that can be closed
    third: list[list[float]]  # those that close a third of the map off
    weaker: dict[str, Any]
    has_floor_holes: bool  # else a hole must be in the outer wall


GAMES = {
    "arena": Game(
        "arena",
        {"frames_per_step": 6},
        "mixed",
        near=12.0,
        doors=[[74, 74], [66, 46], [90, 46], [98, 30], [142, 66], [22, 62]],
        third=[],
        weaker={"engine": 0.4},
        has_floor_holes=False,
    ),
    "museum": Game(
        f"{ROOT}/examples/museum.py:Museum",
        {},
        "guard",
        near=80.0,
        doors=[[336, 430], [336, 130], [656, 340], [656, 100], [150, 272], [500, 272], [820, 240]],
        third=[[656, 340], [656, 100]],
        weaker={"pace": 0.62},
        has_floor_holes=True,
    ),
}


class Bench:
    def __init__(self, game: Game, out: Path, bot: Path | None, matches: int) -> None:
        self.game, self.player, self.matches = game, str(bot or game.player), matches
        self.out = out / f"{matches}-matches"
        self.demos = out / "demos"
        if not self.demos.exists():
            choice = GameConfig(game.name, game.options)
            record(choice, self.demos, player=game.player, matches=RECORDED, seed=0)
        self.base = self.play("base", {}, against=None)

    def play(self, name: str, changes: dict[str, Any], against: str | None = "base") -> Any:
        """In this process, which saves seconds of imports for each of many builds."""
        run, kept = self.out / name, self.out / f"{name}.json"
        if not kept.exists():
            playtest(
                GameConfig(self.game.name, self.game.options | changes, hang_seconds=2),
                choose_player(self.player),
                run,
                player_name=self.player,
                matches=self.matches,
                seed=FRESH_SEEDS,
                reference=self.demos,
                against=against and self.out / against,
            )
            shutil.copyfile(run / "report.json", kept)
        return json.loads(kept.read_text())

    def faults(self) -> Iterator[tuple[str, list[float]]]:
        """Each kind in turn, where a recording was at a moment picked at random."""
        rng, matches = np.random.default_rng(0), playmimic.load(self.demos)
        paths = [match.read_track().positions for match in matches]
        places = np.concatenate([path[len(path) // 20 :] for path in paths])
        low, high = matches[0].spec.bounds
        room = np.minimum(places - low, high - places).min(axis=1)
        by_the_wall = places[room <= np.quantile(room, 0.002)]
        doors = cycle(rng.permutation(self.game.doors))
        for kind in cycle(KINDS):
            among = by_the_wall if kind == "hole" and not self.game.has_floor_holes else places
            yield kind, (next(doors) if kind == "closed" else rng.choice(among)).round(1).tolist()


def outcome_of(report: Any, kind: str, place: list[float], near: float) -> str:
    blamed = [f for f in report["findings"] if f["blame"] == "game" and f["status"] == "new"]
    if not blamed:
        return "missed"
    if len(blamed) > 1:
        return "found more than once"
    if not blamed[0]["position"] or math.dist(blamed[0]["position"], place) > near:
        return "found too far off"
    # A closed passage may show first as a place where the player sticks.
    is_kind = blamed[0]["kind"] == KINDS[kind] or (kind, blamed[0]["kind"]) == ("closed", "stuck")
    return "found" if is_kind else "found as another kind"


def main() -> None:
    parser = parser_for("faults", __doc__)
    parser.add_argument("--games", nargs="+", choices=GAMES, default=list(GAMES))
    parser.add_argument("--planted", type=int, default=30)
    parser.add_argument("--harmless", type=int, default=100)
    parser.add_argument("--matches", type=int, default=12, help="for each build")
    parser.add_argument("--bot", type=Path, help="to play in place of the scripted player")
    given = parser.parse_args()
    for name in given.games:
        measure(name, Bench(GAMES[name], given.out / name, given.bot, given.matches), given)


def measure(name: str, bench: Bench, given: argparse.Namespace) -> None:
    outcomes: dict[str, Counter[str]] = {kind: Counter() for kind in KINDS}
    replays: Counter[str] = Counter()
    for number, (kind, place) in enumerate(islice(bench.faults(), given.planted)):
        # Another random stream too, so that the fault is not all that differs.
        report = bench.play(f"planted-{number}", {kind: place, "stream": 1000 + number})
        outcomes[kind][outcome_of(report, kind, place, bench.game.near)] += 1
        for counts in filter(None, (finding["replays"] for finding in report["findings"])):
            replays.update(tried=counts["tried"], reproduced=counts["reproduced"])
    print(f"\n{name}\n\n| Fault | Planted | Found | Otherwise |\n|---|---|---|---|")
    for kind, counts in outcomes.items():
        planted, found = counts.total(), counts.pop("found", 0)
        rest = ", ".join(f"{times} {how}" for how, times in counts.items())
        print(f"| {kind} | {planted} | {found} | {rest} |")
    print(
        f"\nReplays that reproduced their finding: {replays['reproduced']} of {replays['tried']}."
    )

    # Each against the one before, since a single lucky first build would count a hundred times.
    verdicts = Counter(
        bench.play(f"harmless-{n}", {"stream": n}, f"harmless-{n - 1}" if n > 1 else "base")[
            "verdict"
        ]
        for n in range(1, given.harmless + 1)
    )
    print(f"Harmless builds: {dict(verdicts)}.")
    worse = {"weaker": bench.game.weaker, "third-closed": {"closed": bench.game.third}}
    for title, changes in worse.items():
        if all(changes.values()):
            report = bench.play(title, changes | {"stream": 999})
            scores = (f"{each['bots']['score']['mean']:.1f}" for each in (bench.base, report))
            print(f"{title}: {report['verdict']}, with the score going from {' to '.join(scores)}.")


if __name__ == "__main__":
    main()
