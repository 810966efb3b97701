"""How near a `choice` bot's win rates come to its players', on a second game."""

import json

import numpy as np
from common import ROOT, parser_for, playmimic, record

from playmimic.connectors.catalog import open_game

GAME = f"{ROOT}/examples/thin_ice.py:ThinIce"
RECORDED, LEVELS, PLAYS = 300, 12, 1000


def main() -> None:
    out = parser_for("thin-ice", __doc__).parse_args().out
    game, rng = open_game(GAME, {}), np.random.default_rng(0)
    (levels := out / "levels").mkdir(parents=True, exist_ok=True)
    for number in range(LEVELS):
        (levels / f"{number}.txt").write_text(game.capabilities.random_level(rng))

    def win_rates(name: str, *who: object) -> np.ndarray:
        if not (file := out / f"rating-{name}" / "levels.json").exists():
            playmimic(
                "levels", "rate", GAME, levels, *who, "--matches", PLAYS, "--out", file.parent
            )
        return np.array([level["win_rate"] for level in json.loads(file.read_text())["levels"]])

    players = list(game.scripted_players)
    truth = {name: win_rates(name, "--player", name) for name in players}
    print("| Players | Their win rates | Mean error | Largest error |\n|---|---|---|---|")
    for names in (*([name] for name in players), players):
        demos = [record(GAME, name, RECORDED, out / name) for name in names]
        playmimic("train", *demos, "--out", bot := out / f"{'-'.join(names)}.bot")
        theirs = np.mean([truth[name] for name in names], axis=0)
        errors = np.abs(win_rates(bot.name, "--bot", bot) - theirs)
        print(
            f"| {' and '.join(names)} | {theirs.min():.2f} to {theirs.max():.2f} "
            f"| {errors.mean():.3f} | {errors.max():.3f} |"
        )


if __name__ == "__main__":
    main()
