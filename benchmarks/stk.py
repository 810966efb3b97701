"""A SuperTuxKart bot that learns from the game's AI, beside its blind twin and two baselines."""

from common import hands_ratio, parser_for, playtest, record, train, with_interval

RECORDED, PLAYED = 60, 40
BOTS = {
    "bot": ("--minutes", 30),
    "blind": ("--minutes", 30, "--without", "rgb", "--without", "depth"),
    "ff-bc": ("--minutes", 30, "--method", "ff-bc"),
}


def main() -> None:
    parser = parser_for("stk", __doc__)
    everyone = ["teacher", *BOTS, "random"]
    parser.add_argument("--players", nargs="+", choices=everyone, default=everyone)
    given = parser.parse_args()
    demos = record("stk", "teacher", RECORDED, given.out / "demos")
    print(
        "| Player | Training | Updates | Time alive | Hits | Net score | SIM | Of the ceiling "
        "| Stick movement |"
    )
    print("|---" * 9 + "|")
    for name in given.players:
        player = given.out / f"{name}.bot" if name in BOTS else name
        cost = train(demos, player, *BOTS[name]) if name in BOTS else "|"
        report = playtest("stk", player, given.out / name, PLAYED, "--reference", demos)
        bots, likeness = report["bots"], report["likeness"]
        ceiling = likeness["between_references"]["sim"]
        print(
            f"| {name} | {cost} | {with_interval(bots['time_alive'], 2)} "
            f"| {with_interval(bots['events']['hit'])} | {with_interval(bots['score'])} "
            f"| {likeness['sim']:.2f} | {likeness['sim'] / ceiling:.0%} | {hands_ratio(report)} |",
            flush=True,
        )
    print(
        f"\nRecordings: {with_interval(report['reference']['events']['hit'])} hits. "
        f"SIM: ceiling {ceiling:.2f}, floor {likeness['floor']['sim']:.2f}."
    )


if __name__ == "__main__":
    main()
