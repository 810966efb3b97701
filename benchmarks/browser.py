"""How fast a small canvas game runs in Chromium, and whether its matches replay exactly."""

import time
from contextlib import closing

from common import ROOT, parser_for, playmimic, record

from playmimic.agents.players import random_player
from playmimic.connectors.catalog import open_game

GAME = f"{ROOT}/examples/web/orchard.toml"
SECONDS, REPLAYS = 20, 20


def times_real_time(*, with_pictures: bool) -> float:
    """With the loading of each match."""
    with closing(open_game(GAME, {})) as game:
        game.want_pictures(with_pictures)
        steps, began = 0, time.monotonic()
        while time.monotonic() < began + SECONDS:
            act, step = random_player(game.spec)(steps), game.reset(steps)
            while not step.is_last:
                step, steps = game.step(act(step.observation, step.info)), steps + 1
        return steps / game.spec.nominal_rate / (time.monotonic() - began)


def main() -> None:
    out = parser_for("browser", __doc__).parse_args().out
    print(f"Without pictures: {times_real_time(with_pictures=False):.0f} times real time.")
    print(f"With pictures: {times_real_time(with_pictures=True):.0f} times.", flush=True)
    matches = record(GAME, "random", REPLAYS, out).glob("*.match")
    exact = sum("repeated the match exactly" in playmimic("replay", match) for match in matches)
    print(f"{exact} of {REPLAYS} replays, each in a new browser, repeated exactly.")


if __name__ == "__main__":
    main()
