"""Level plays in a CPU second: as `levels rate` plays them, one by one, and in plain Python."""

import os
import random
import time

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from common import parser_for
from rogue import Bench
from rogue_plain import PlainDay

from playmimic.agents.players import choose_player
from playmimic.core.heartbeat import Heartbeat
from playmimic.runner.rollouts import PlayLevel
from playmimic.samples.rogue.levels import DAYS, RogueLevel, day_level
from playmimic.samples.rogue.players import STYLES

LEVELS, PLAYS = 30, (400, 2000)


def main() -> None:
    bench = Bench(parser_for("rogue", __doc__).parse_args().out)
    rng, heartbeat = np.random.default_rng(0), Heartbeat(bench.out / ".heartbeat")
    levels = [day_level(number % DAYS + 1, 100, rng) for number in range(LEVELS)]

    def rate_of(play) -> tuple[float, float]:
        began = time.process_time()
        steps = np.concatenate([play(level) for level in levels])
        return len(steps) / (time.process_time() - began), steps.mean()

    def ours(bot: object, plays: int, in_batches: bool = True) -> tuple[float, float]:
        def play(level: RogueLevel) -> np.ndarray:
            task = PlayLevel(choose_player(str(bot)), level.text, range(plays), None, in_batches)
            return task(bench.game, heartbeat).steps

        play(levels[0])
        return rate_of(play)

    plain, moves = rate_of(
        lambda level: [PlainDay(*level).play(random.Random(n))[1] for n in range(10)]
    )
    print("| Bot | Way | Plays a second | Moves a play | Times plain Python |\n" + "|---" * 5 + "|")
    print(f"| Table 2 | plain Python, with A* | {plain:,.0f} | {moves:.0f} | |")
    for title, bots in {
        "Table 2": ["table-2"],
        "`choice`, the five styles": [bench.bot("choice", style) for style in STYLES],
    }.items():
        ways = {"one by one": (4, False), **{f"{plays:,} at once": (plays,) for plays in PLAYS}}
        for way, options in ways.items():
            rates, moves = np.array([ours(bot, *options) for bot in bots]).T
            rate = 1 / np.mean(1 / rates)
            times = f"{rate / plain:.0f}" if len(bots) == 1 else ""
            print(f"| {title} | {way} | {rate:,.0f} | {moves.mean():.0f} | {times} |", flush=True)


if __name__ == "__main__":
    main()
