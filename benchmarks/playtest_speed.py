"""A whole playtest beside the bare loop of its game and bot, and how soon `--help` answers."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import parser_for, playmimic, record, train

from playmimic import load_bot
from playmimic.samples.arena.game import Arena

STEPS_BETWEEN_LOOKS = 4  # The arena's default bot decides 15 times a second.


def bare_loop(bot_file: Path, matches: int) -> tuple[float, float]:
    """Seconds taken, and seconds of play. Like a playtest, it draws only what the bot looks at."""
    game, bot, steps = Arena(), load_bot(bot_file), 0
    began = time.perf_counter()
    for seed in range(matches):
        bot.reset(seed)
        game.draws_pictures, step, is_over = True, 0, False
        observation, _ = game.reset(seed=seed)
        while not is_over:
            step += 1
            game.draws_pictures = step % STEPS_BETWEEN_LOOKS == 0
            observation, _, _, is_over, _ = game.step(bot.act(observation))
        steps += step
    return time.perf_counter() - began, steps / game.metadata["render_fps"]


def playtest(bot_file: Path, matches: int, workers: int) -> float:
    with tempfile.TemporaryDirectory() as run:
        began = time.perf_counter()
        options = "--matches", matches, "--workers", workers
        playmimic("playtest", "arena", "--bot", bot_file, "--out", run, *options)
        return time.perf_counter() - began


def start_up(*command: object) -> float:
    def once() -> float:
        began = time.perf_counter()
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - began

    return statistics.median(once() for _ in range(21))


def main() -> None:
    parser = parser_for("arena", __doc__)
    parser.add_argument("--matches", type=int, default=12)
    given = parser.parse_args()
    bot = given.out / "default.bot"
    train(record("arena", "mixed", 60, given.out / "demos"), bot)

    bare, played = bare_loop(bot, given.matches)
    one, two = (playtest(bot, given.matches, workers) for workers in (1, 2))
    print("| | Seconds | Times real time | Ratio |\n|---|---|---|---|")
    print(f"| the bare loop | {bare:.0f} | {played / bare:.0f} | |")
    print(f"| one worker | {one:.0f} | {played / one:.0f} | {bare / one:.0%} of the bare loop |")
    print(f"| two workers | {two:.0f} | {played / two:.0f} | {one / two:.2f} times one |")
    python = start_up(sys.executable, "-c", "pass")
    ours = start_up(Path(sys.executable).with_name("playmimic"), "--help")
    print(f"\n--help: {ours * 1000:.0f} ms, {ours / python:.1f} times a bare Python's start")


if __name__ == "__main__":
    main()
