"""What the explorer finds and how fast, each beside random play of as many steps."""

import argparse
import json
import math
import runpy
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import KDTree

sys.path.append(str(Path(__file__).resolve().parents[1]))

import faults
from common import ROOT, parser_for

import playmimic
from playmimic.agents.players import random_player
from playmimic.connectors.catalog import open_game
from playmimic.core.game import Step
from playmimic.playtest.explore import explore
from playmimic.runner.record import record
from playmimic.runner.worker import GameConfig

GAMES = Path(__file__).resolve().with_name("games.py")
CASTLE = f"{ROOT}/examples/castle.py:Castle"
OFF_THE_ROUTE, NEAR = 4, 4.5  # tiles
KINDS = {
    "crash": ["crash"],
    "combo": ["crash"],
    "hang": ["hang"],
    "error": ["error"],
    "snag": ["trap", "stuck"],
    "slow": ["slow"],
    "magenta": ["picture"],
    "hole": ["out-of-bounds"],
    "stairs": ["trap"],
    "gap": ["shortcut"],
}
STAIRS = [(17, 2), (53, 4), (13, 4)]  # the first tile of a ledge that leads out of a cellar
GAPS = [(55, 16), (55, 12), (55, 14)]  # in the wall above the door


def explored(game: GameConfig, run: Path, **options: Any) -> Any:
    """Its report.json. One that is already there, with as long a search, is used again."""
    kept = run.with_name(f"{run.name}-{options.get('minutes') or options.get('steps')}.json")
    if not kept.exists():
        explore(game, run, **options)
        kept.write_bytes((run / "report.json").read_bytes())
    return json.loads(kept.read_text())


def new_faults(report: Any) -> list[Any]:
    return [one for one in report["findings"] if (one["blame"], one["status"]) == ("game", "new")]


def random_play(config: GameConfig, steps: int, seed: int | None = None) -> Iterator[Step]:
    game = open_game(config.name, config.options)
    game.want_pictures(False)

    def for_ever() -> Iterator[Step]:
        for number in count():
            act = random_player(game.spec)(number)
            step = game.reset(number if seed is None else seed)
            while not step.is_last:
                yield (step := game.step(act(step.observation, step.info)))

    return islice(for_ever(), steps)


def castle_faults(route: KDTree) -> Iterator[tuple[str, list[float], dict[str, Any]]]:
    """Each kind in turn, at a place that is picked at random from those off the route."""
    plan = runpy.run_path(CASTLE.rpartition(":")[0])["PLAN"].splitlines()[::-1]
    floors = [
        [x + 0.5, y]
        for y in range(1, len(plan))
        for x, sign in enumerate(plan[y])
        if sign == "." and plan[y - 1][x] in "#=" and route.query([x + 0.5, y])[0] > OFF_THE_ROUTE
    ]
    rng, stairs, gaps = np.random.default_rng(0), cycle(STAIRS), cycle(GAPS)
    for kind in cycle(KINDS):
        place = rng.choice([each for each in floors if kind != "hole" or each[1] == 1]).tolist()
        options: dict[str, Any] = {kind: place}
        if kind == "hole":
            options = {"dig": [[int(place[0]), 0]]}
        elif kind == "stairs":
            x, y = place = next(stairs)
            options = {"dig": [[x + along, y] for along in range(3)]}
        elif kind == "gap":
            x, y = place = next(gaps)
            options = {"dig": [[x, y], [x, y + 1]]}
        yield kind, place, options


def castle(given: argparse.Namespace) -> None:
    if not (demos := given.out / "demos").exists():
        record(GameConfig(CASTLE), demos, player="knight", matches=10, seed=0)
    route = KDTree(np.vstack([match.read_track().positions for match in playmimic.load(demos)]))
    base = given.out / "base"
    options = {"reference": demos, "workers": given.workers}
    steps = explored(GameConfig(CASTLE), base, minutes=given.minutes, **options)["coverage"][
        "steps"
    ]

    def build(name: str, changes: dict[str, Any], minutes: float) -> Any:
        game = GameConfig(CASTLE, changes, hang_seconds=2)
        return explored(game, given.out / name, minutes=minutes, against=base, **options)

    outcomes, places, most = Counter[tuple[str, str]](), [], steps
    for number, (kind, place, changes) in enumerate(islice(castle_faults(route), given.planted)):
        for minutes in given.minutes, 5:
            report = build(f"planted-{number}", changes, minutes)
            right = [
                one
                for one in new_faults(report)
                if one["kind"] in KINDS[kind]
                if kind == "stairs" or math.dist(one["position"], place) <= NEAR
            ]
            if right:
                break
        alone = "" if len(new_faults(report)) == len(right[:1]) else ", with others"
        outcomes[kind, (f"found in {minutes:g} min" if right else "missed") + alone] += 1
        places.append(place)
        most = max(most, report["coverage"]["steps"] * (minutes == given.minutes))
        print(kind, place, [(one["kind"], one["steps"]) for one in new_faults(report)], flush=True)
    print(*(f"{kind}: {times} {how}" for (kind, how), times in sorted(outcomes.items())), sep="\n")

    rng, verdicts = np.random.default_rng(1), Counter[str]()
    for number in range(given.harmless):
        # A block on a floor: of the hall, which turns the recordings aside, or of a cellar.
        block = [int(rng.choice([*range(12, 23), *range(57, 61)])), int(rng.choice([1, 9]))]
        changes = [{}, {"pace": rng.uniform(0.96, 1.04)}, {"build": [block]}][number % 3]
        report = build(f"harmless-{number}", changes | {"stream": number + 1}, given.minutes)
        verdicts[report["verdict"]] += 1
        print(changes, report["verdict"], [one["kind"] for one in report["findings"]], flush=True)
    print(f"Harmless builds: {dict(verdicts)}.")
    if places:
        been = KDTree([step.position for step in random_play(GameConfig(CASTLE), most)])
        reached = (been.query(places)[0] <= 1.5).sum()
        print(f"Random play came to the place of {reached} in {most:,} steps.")


def arena(given: argparse.Namespace) -> None:
    """Explores the builds of benchmarks/faults.py whose fault its playtest missed."""
    game = faults.GAMES["arena"]
    bench = faults.Bench(game, given.playtests / "arena", None, 12)
    options = {"reference": bench.demos, "minutes": given.minutes, "workers": given.workers}
    config = GameConfig(game.name, game.options, hang_seconds=2)
    steps = explored(config, given.out / "base", **options)["coverage"]["steps"]
    outcomes, places = Counter[tuple[str, str]](), []
    for number, (kind, place) in enumerate(islice(bench.faults(), given.planted)):
        changes, outcome = {kind: place, "stream": 1000 + number}, "found by the playtest"
        report = bench.play(f"planted-{number}", changes)
        if faults.outcome_of(report, kind, place, game.near) != "found":
            build = GameConfig(game.name, game.options | changes, hang_seconds=2)
            run = given.out / f"planted-{number}"
            report = explored(build, run, against=given.out / "base", **options)
            for finding in (one for one in report["findings"] if one["kind"] == "trap"):
                finding["kind"] = "stuck"
            outcome = faults.outcome_of(report, kind, place, game.near)
            places += [place] * (kind != "closed")
            print(
                kind,
                place,
                outcome,
                [(f["kind"], f["blame"]) for f in report["findings"]],
                flush=True,
            )
        outcomes[kind, outcome] += 1
    print(*(f"{kind}: {times} {how}" for (kind, how), times in sorted(outcomes.items())), sep="\n")
    been = KDTree([step.position for step in random_play(config, steps)])
    reached = (been.query(places)[0] <= 3).sum()
    print(f"Random play came to {reached} of {len(places)} of those places in {steps:,} steps.")


def maze(given: argparse.Namespace) -> None:
    """The version whose key can be missing, against the one that mended that."""
    for seed in given.seeds:
        reports, earlier = [], None
        for version in 1, 0:
            game, run = (
                GameConfig(f"{GAMES}:Maze", {"version": version}),
                given.out / f"v{version}-{seed}",
            )
            options = {"seed": seed, "against": earlier, "workers": given.workers}
            reports.append(explored(game, run, minutes=given.minutes, **options))
            earlier = run
        for version, report in zip((1, 0), reports, strict=True):
            wins = sorted({match["seed"] for match in report["matches"] if match["won"]})
            found = [(one["kind"], one["seeds"]) for one in new_faults(report)]
            print(f"v{version} from seed {seed}: won {wins}, {report['verdict']}, {found}")
        steps, game = reports[0]["coverage"]["steps"], GameConfig(f"{GAMES}:Maze", {"version": 1})
        wins = sum(bool(step.won) for step in random_play(game, steps, seed))
        print(f"Random play won v1 {wins} times in {steps:,} steps.", flush=True)


def montezuma(given: argparse.Namespace) -> None:
    name = "Rooms" if given.pictures else "Montezuma"
    (tally := given.out / f"{name}-rooms").mkdir(parents=True, exist_ok=True)
    game = GameConfig(f"{GAMES}:{name}", {"tally": str(tally)})
    report = explored(game, given.out / name, minutes=given.minutes, workers=given.workers)
    steps = report["coverage"]["steps"]
    print(f"{len([*tally.iterdir()])} rooms in {steps:,} steps.", flush=True)
    if not given.pictures:
        (tally := given.out / "random-rooms").mkdir(exist_ok=True)
        played = sum(
            1
            for _ in random_play(
                GameConfig(f"{GAMES}:Rooms", {"tally": str(tally), "obs_type": "ram"}), steps
            )
        )
        print(f"Random play: {len([*tally.iterdir()])} rooms in {played:,} steps.")


def speed(given: argparse.Namespace) -> None:
    game = GameConfig(f"{GAMES}:Paced", {"microseconds": 100})
    for workers in 1, 2:
        run = given.out / f"{workers}-workers"
        coverage = explored(game, run, minutes=given.minutes, workers=workers)["coverage"]
        rate = coverage["steps"] / coverage["seconds"]
        print(f"{workers}: {rate:,.0f} steps a second, {rate * 100e-6 / workers:.0%} in the game")


def main() -> None:
    parser = parser_for("explorer", __doc__)
    parts = {part.__name__: part for part in (castle, arena, maze, montezuma, speed)}
    parser.add_argument("part", choices=parts)
    parser.add_argument("--minutes", type=float, default=0.5, help="of each search")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--planted", type=int, default=30)
    parser.add_argument("--harmless", type=int, default=30)
    parser.add_argument("--playtests", type=Path, default=ROOT / "out/faults", help="for the arena")
    parser.add_argument("--seeds", type=int, nargs="+", default=[7, 40], help="for the maze")
    parser.add_argument(
        "--pictures", action="store_true", help="Montezuma's Revenge from them alone"
    )
    given = parser.parse_args()
    given.out = (given.out / given.part).absolute()
    given.out.mkdir(parents=True, exist_ok=True)
    parts[given.part](given)


if __name__ == "__main__":
    main()
