"""A few minutes of training on each example game, with default settings."""

from statistics import fmean
from typing import NamedTuple

from common import ROOT, parser_for, playtest, record, train, with_interval

PLAYED = 100


class Trial(NamedTuple):
    game: str
    teacher: str
    recorded: int
    minutes: float
    options: tuple[str, ...] = ()  # of the game
    practises: bool = False


TRIALS = {
    "courier": Trial("Courier", "dawdler", 20, 2),
    "hurdles": Trial("Hurdles", "sprinter", 20, 2),
    "signposts": Trial("Signposts", "reader", 40, 3),
    "signposts-pictures": Trial("Signposts", "reader", 40, 3, ("--set", "pictures=true")),
    "loft": Trial("Loft", "wanderer", 40, 3),
    "courier-2": Trial("Courier", "dawdler", 2, 3),
    "courier-2-practice": Trial("Courier", "dawdler", 2, 3, practises=True),
}


def main() -> None:
    parser = parser_for("small-games", __doc__)
    parser.add_argument("--trials", nargs="+", choices=TRIALS, default=list(TRIALS))
    given = parser.parse_args()
    print(
        "| Game | Training | Updates | Bot | Teacher | Share | Events |" + "\n" + "|---" * 7 + "|"
    )
    for name in given.trials:
        trial, out = TRIALS[name], given.out / name
        game, bot = f"{ROOT}/examples/{trial.game.lower()}.py:{trial.game}", out / "default.bot"
        demos = record(game, trial.teacher, trial.recorded, out / "demos", *trial.options)
        cost = train(demos, bot, "--minutes", trial.minutes, *("--game", game) * trial.practises)
        reports = [
            playtest(game, player, out / side, PLAYED, *trial.options)
            for side, player in (("bot", bot), ("teacher", trial.teacher))
        ]
        ours, theirs = (report["bots"]["score"] for report in reports)
        matches = reports[0]["matches"]
        events = sorted({name for match in matches for name in match["events"]})
        shares = (f"{e} in {fmean(e in match['events'] for match in matches):.0%}" for e in events)
        print(
            f"| {name} | {cost} | {with_interval(ours, 2)} | {with_interval(theirs, 2)} "
            f"| {ours['mean'] / theirs['mean']:.0%} | {', '.join(shares)} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
