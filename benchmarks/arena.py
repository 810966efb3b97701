"""The experiment of the EVOLUTE paper, on the arena: its Table I and Figures 4, 5 and 6."""

from pathlib import Path
from typing import NamedTuple

from arena_buttons_as_axes import redeclared
from common import parser_for, playtest, record, train
from paper_figures import Entry, draw_figures, exploration_table, play_table

RECORDED, PLAYED = 60, 20
TEACHER = "mixed"
# To fit two cores: a frozen backbone that sees each picture once, and 5 decisions a second.
AS_PRINTED = "--preset", "paper", "--frozen", "--decision-rate", 5, "--updates", 4000
BUTTONS_AS_AXES = f"{Path(__file__).with_name('arena_buttons_as_axes.py')}:make"


class Bot(NamedTuple):
    title: str
    options: tuple[object, ...]
    game: str = "arena"


def bots_for(encoder: str, cache: Path) -> dict[str, Bot]:
    # The updates end each of these trainings; the minutes leave time to see every picture.
    printed = *AS_PRINTED, "--encoder", encoder, "--cache", cache, "--minutes", 120
    ff_bc, no_depth = ("--method", "ff-bc"), ("--without", "depth")
    return {
        "default": Bot("playmimic's default", ()),
        "evolute": Bot("EVOLUTE", printed),
        "evolute-no-depth": Bot("EVOLUTE, no depth", (*printed, *no_depth)),
        "ff-bc": Bot("FF-BC", (*printed, *ff_bc)),
        "ff-bc-no-depth": Bot("FF-BC, no depth", (*printed, *ff_bc, *no_depth)),
        "one-energy": Bot("one energy model", (*printed, "--inference", "grid"), BUTTONS_AS_AXES),
    }


def main() -> None:
    scripted = {TEACHER: "scripted teacher", "random": "random"}
    everyone = [TEACHER, *bots_for("", Path()), "random"]
    parser = parser_for("arena", __doc__)
    parser.add_argument("--players", nargs="+", choices=everyone, default=everyone)
    parser.add_argument("--encoder", default="resnet18.a1_in1k", help="a timm model")
    parser.add_argument("--recorded", type=int, default=RECORDED)
    parser.add_argument("--played", type=int, default=PLAYED)
    given = parser.parse_args()
    out, bots = given.out, bots_for(given.encoder, given.out / "features")
    demos = record("arena", TEACHER, given.recorded, out / "demos")

    entries = []
    for name in given.players:
        title, game, player, cost = scripted.get(name), "arena", name, "|"
        if name in bots:
            title, options, game = bots[name]
            own = demos if game == "arena" else redeclared(demos, out / "demos-as-axes")
            player = out / f"{name}.bot"
            cost = train(own, player, *options)
        report = playtest(game, player, out / name, given.played, "--reference", demos)
        entries.append(Entry(title, cost, report, out / name))
    print(play_table(entries), exploration_table(entries, demos), sep="\n\n")
    draw_figures(entries, demos, out)


if __name__ == "__main__":
    main()
