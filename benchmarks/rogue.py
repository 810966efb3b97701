"""How well bots stand in for five scripted styles of the roguelike."""

import json
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from common import parser_for, playmimic, playtest, with_interval
from rogue_days import Day, played_again, record_days, spread_table, steps_of
from scipy import stats

from playmimic.agents.players import choose_player
from playmimic.connectors.catalog import open_game
from playmimic.samples.rogue.features import NAMES
from playmimic.samples.rogue.levels import DAYS, day_level
from playmimic.samples.rogue.players import STYLES

TRAINING_DAYS, HELD_OUT_DAYS = 59, 100
NEW_LEVELS, TRUE_PLAYS = 150, 100
WANTED_RATES, GENERATED = (0.3, 0.6, 0.85), 3
METHODS = "choice", "q-mimic"


class Bench:
    def __init__(self, out: Path) -> None:
        self.out, self.game = out, open_game("rogue", {})
        self.days = {
            (style, part): record_days(style, days, 1000 * (2 * place + at), out / part / style)
            for place, style in enumerate(STYLES)
            for at, (part, days) in enumerate(
                {"training": TRAINING_DAYS, "held-out": HELD_OUT_DAYS}.items()
            )
        }

    def bot(self, method: str, *styles: str, options: tuple[str, ...] = ()) -> Path:
        path = self.out / "bots" / f"{'-'.join([method, *styles, *options])}.bot"
        if not path.exists():
            folders = (self.out / "training" / style for style in styles)
            playmimic("train", *folders, "--method", method, "--out", path, *options)
        return path

    def player(self, bot: Path) -> Any:
        return choose_player(str(bot))(self.game)

    def rate(self, levels: Path, name: str, *who: object, plays: int = 1000) -> list[Any]:
        out = self.out / "ratings" / name
        if not (out / "levels.json").exists():
            options = "--matches", plays, "--search-steps", 0, "--out", out
            playmimic("levels", "rate", "rogue", levels, *who, *options)
        return json.loads((out / "levels.json").read_text())["levels"]

    @cache  # noqa: B019 (there is one bench)
    def table(self, style: str, part: str) -> dict[str, np.ndarray]:
        rows = [
            (
                day,
                seen["action_features"],
                seen["action_mask"] > 0,
                STYLES[style].chances(seen, info),
                move,
            )
            for day, seen, info, move in steps_of(self.days[style, part])
        ]
        names = "day", "features", "legal", "true", "taken"
        return dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True))

    def hits(self, guesser: Path | str, style: str, part: str = "held-out") -> np.ndarray:
        """For each move, the chance that the likeliest guess is right. Ties are shared."""
        table = self.table(style, part)
        features, legal = table["features"], table["legal"]
        if isinstance(guesser, Path):
            policy = self.player(guesser).bot.policy
            seeds = table["day"].astype("u8")
            liking = policy.probabilities(policy.seen(features, legal), legal, seeds)
        else:
            shortest = features[..., NAMES.index("the shortest way to the exit")]
            liking = {"ceiling": table["true"], "shortest": shortest, "chance": 0}[guesser] + legal
        best = liking >= liking.max(axis=1, keepdims=True) - 1e-12
        return best[np.arange(len(best)), table["taken"]] / best.sum(axis=1)


def moves(bench: Bench) -> None:
    print("| Style | `choice` | on the other styles | `q-mimic` | on the other styles "
          "| Shortest path | Chance | Ceiling |\n" + "|---" * 8 + "|")  # fmt: skip
    rows = {}
    for style in STYLES:
        row = rows[style] = []
        for bot in (bench.bot(method, style) for method in METHODS):
            others = [bench.hits(bot, other).mean() for other in STYLES if other != style]
            row += [bench.hits(bot, style).mean(), np.mean(others)]
        row += [bench.hits(plain, style).mean() for plain in ("shortest", "chance", "ceiling")]
    rows["**mean**"] = np.mean(list(rows.values()), axis=0).tolist()
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in row)} |")


def paper(bench: Bench) -> None:
    """The styles together stand for the paper's six players, and each has its own bot."""
    sides: dict[str, list[Day]] = {}
    accuracies: dict[str, list[float]] = {}
    for part in ("training", "held-out"):
        sides[f"players, {part}"] = [day for style in STYLES for day in bench.days[style, part]]
        for method, style in ((method, style) for method in METHODS for style in STYLES):
            bot, name = bench.bot(method, style), f"`{method}`, {part}"
            again = played_again(bench.days[style, part], bench.player(bot))
            sides.setdefault(name, []).extend(again)
            day = bench.table(style, part)["day"]
            by_day = np.bincount(day, bench.hits(bot, style, part)) / np.bincount(day)
            accuracies.setdefault(name, []).extend(by_day)
    scores = {name: [day.score for day in days] for name, days in sides.items()}
    every = np.concatenate(list(scores.values()))
    print(spread_table("Table 3: a day's score", scores, 0))
    scaled = (f"{(np.mean(own) - every.min()) / np.ptp(every):.2f}" for own in scores.values())
    print(f"| mean, scaled from 0 to 1 | {' | '.join(scaled)} |")
    wins = (f"{np.mean([day.won for day in days]):.0%}" for days in sides.values())
    print(f"| days won | {' | '.join(wins)} |\n")
    seconds = {name: [day.seconds for day in days] for name, days in sides.items()}
    print(spread_table("Table 4: a day's seconds", seconds), end="\n\n")
    print(spread_table("Table 5: a day's moves foreseen", accuracies, 2))


def levels(bench: Bench) -> None:
    folder, rng = bench.out / "levels", np.random.default_rng(0)
    folder.mkdir(exist_ok=True)
    enemies = []
    for number in range(NEW_LEVELS):
        level = day_level(number % DAYS + 1, int(rng.integers(25, 101)), rng)
        (folder / f"{number:03d}.txt").write_text(level.text)
        enemies.append(level.tiles.lower().count("z"))
    print("| Style | Method | Spearman: score | steps | deaths | Error in score "
          "| Below counting enemies | Error in win rate |\n" + "|---" * 8 + "|")  # fmt: skip
    rows: dict[tuple[str, str], Any] = {}
    gaps: dict[str, list[np.ndarray]] = {method: [] for method in METHODS}
    for style in STYLES:
        truth = _figures(bench.rate(folder, style, "--player", style, plays=TRUE_PLAYS))
        # The line is fitted to the answers themselves, which flatters it.
        counted = np.abs(np.polyval(np.polyfit(enemies, truth[0], 1), enemies) - truth[0]).mean()
        for method in METHODS:
            own = _figures(
                bench.rate(folder, f"{method}-{style}", "--bot", bench.bot(method, style))
            )
            ranks = [stats.spearmanr(*pair).statistic for pair in zip(own, truth, strict=True)]
            errors = np.abs(own - truth).mean(axis=1)
            gaps[method].append(own[2] - truth[2])
            rows[style, method] = *ranks, errors[0], 1 - errors[0] / counted, errors[2]
    for method in METHODS:
        rows["**mean**", method] = np.mean([rows[style, method] for style in STYLES], axis=0)
    for (style, method), row in sorted(rows.items(), key=lambda each: each[0][1]):
        cells = "{:.2f} | {:.2f} | {:.2f} | {:.0f} | {:.0%} | {:.3f}".format(*row)
        print(f"| {style} | `{method}` | {cells} |")
    for method, own in gaps.items():
        print(
            f"\n{method}, all styles as one population: {np.abs(np.mean(own, axis=0)).mean():.3f}"
        )


def _figures(rated: list[Any]) -> np.ndarray:
    return np.array([(one["score"], one["steps"], 1 - one["win_rate"]) for one in rated]).T


def look_ahead(bench: Bench) -> None:
    converged = bench.bot("q-mimic", *STYLES, options=("--converge",))
    print("| Values | Depth | Runs won, of 100 |\n|---|---|---|")
    for bot, depth in (("table-2", 0), (converged, 0), ("table-2", 6), (converged, 6)):
        run, ahead = bench.out / "runs" / f"{Path(bot).stem}-{depth}", ("--look-ahead", depth)
        report = playtest("rogue", bot, run, 100, *(ahead if depth else ()))
        title = "Table 2" if bot == "table-2" else "`q-mimic --converge`, on all styles"
        print(f"| {title} | {depth} | {with_interval(report['bots']['win_rate'], 2)} |", flush=True)


def generated(bench: Bench) -> None:
    """For each style alone, and for all five as one population."""
    print("| Players | Wanted | Their own win rates | Mean miss |\n|---|---|---|---|")
    misses: dict[str, list[float]] = {}
    for name, wanted in product(["all", *STYLES], WANTED_RATES):
        styles, folder = (
            STYLES if name == "all" else [name],
            bench.out / "generated" / f"{name}-{wanted}",
        )
        if not folder.exists():
            bots = (part for style in styles for part in ("--bot", bench.bot("choice", style)))
            wishes = "--win-rate", wanted, "--count", GENERATED, "--out", folder
            playmimic("levels", "generate", "rogue", *bots, *wishes)
        players = (part for style in styles for part in ("--player", style))
        rated = bench.rate(folder, f"generated-{folder.name}", *players, plays=200)
        rates = np.array([level["win_rate"] for level in rated])
        misses.setdefault("all five" if name == "all" else "one style", []).extend(rates - wanted)
        listed = ", ".join(f"{rate:.2f}" for rate in rates)
        print(f"| {name} | {wanted} | {listed} | {np.abs(rates - wanted).mean():.2f} |", flush=True)
    for name, own in misses.items():
        print(
            f"\nFor {name}: mean miss {np.abs(own).mean():.3f}, bias {np.mean(own):+.3f}; "
            f"{np.mean(np.abs(own) <= 0.1):.0%} of {len(own)} levels are within 0.10."
        )


def main() -> None:
    parts = {part.__name__: part for part in (moves, paper, levels, look_ahead, generated)}
    parser = parser_for("rogue", __doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    given = parser.parse_args()
    bench = Bench(given.out)
    for name in given.parts:
        parts[name](bench)
        print(flush=True)


if __name__ == "__main__":
    main()
