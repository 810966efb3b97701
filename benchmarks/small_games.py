"""Two minutes of training on each example game, with default settings."""

from common import ROOT, parser_for, playtest, record, train, with_interval

GAMES = {"courier": ("Courier", "dawdler"), "hurdles": ("Hurdles", "sprinter")}
RECORDED, PLAYED = 20, 100


def main() -> None:
    out = parser_for("small-games", __doc__).parse_args().out
    print("| Game | Training | Updates | Bot | Teacher | Share |\n|---|---|---|---|---|---|")
    for name, (maker, teacher) in GAMES.items():
        game, bot = f"{ROOT}/examples/{name}.py:{maker}", out / f"{name}.bot"
        cost = train(record(game, teacher, RECORDED, out / name), bot, "--minutes", 2)
        ours, theirs = (
            playtest(game, player, out / f"{name}-{side}", PLAYED)["bots"]["score"]
            for side, player in (("bot", bot), ("teacher", teacher))
        )
        print(
            f"| {name} | {cost} | {with_interval(ours)} | {with_interval(theirs)} "
            f"| {ours['mean'] / theirs['mean']:.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
