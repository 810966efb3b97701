"""A Doom bot that learns from pixels, beside its scripted teacher, a blind bot and random play."""

from common import parser_for, playtest, record, train, with_interval

RECORDED, PLAYED = 120, 20
BOTS = {
    "bot": ("--minutes", 20),
    "blind": ("--minutes", 5, "--without", "rgb", "--without", "depth"),
}


def main() -> None:
    parser = parser_for("doom", __doc__)
    everyone = ["teacher", *BOTS, "random"]
    parser.add_argument("--players", nargs="+", choices=everyone, default=everyone)
    given = parser.parse_args()
    demos = record("doom", "teacher", RECORDED, given.out / "demos")
    print("| Player | Training | Updates | Frags | Of the recordings' | SIM | Of the ceiling |")
    print("|---" * 7 + "|")
    for name in given.players:
        player = given.out / f"{name}.bot" if name in BOTS else name
        cost = train(demos, player, *BOTS[name]) if name in BOTS else "|"
        report = playtest("doom", player, given.out / name, PLAYED, "--reference", demos)
        frags, likeness = report["bots"]["score"], report["likeness"]
        recorded, ceiling = report["reference"]["score"], likeness["between_references"]["sim"]
        print(
            f"| {name} | {cost} | {with_interval(frags)} | {frags['mean'] / recorded['mean']:.0%} "
            f"| {likeness['sim']:.2f} | {likeness['sim'] / ceiling:.0%} |",
            flush=True,
        )
    print(
        f"\nRecordings: {with_interval(recorded)} frags. "
        f"SIM: ceiling {ceiling:.2f}, floor {likeness['floor']['sim']:.2f}."
    )


if __name__ == "__main__":
    main()
