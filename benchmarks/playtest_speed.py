"""A whole playtest beside the bare loop of its game and bot, and how soon `--help` answers."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import ROOT, parser_for, playmimic, record, train

from playmimic import load_bot
from playmimic.agents.bots.file import read_bot
from playmimic.connectors.catalog import open_game

GAMES = {  # its scripted player, and the matches that are recorded and played
    "arena": ("arena", "mixed", 60, 12),
    "hurdles": (f"{ROOT}/examples/hurdles.py:Hurdles", "sprinter", 20, 100),
}


def bare_loop(name: str, bot_file: Path, matches: int) -> tuple[float, float]:
    """Seconds taken, and seconds of play. Like a playtest, it draws only what the bot looks at."""
    game, bot, steps = open_game(name, {}).env.unwrapped, load_bot(bot_file), 0
    stride = read_bot(bot_file).manifest.coding.stride
    began = time.perf_counter()
    for seed in range(matches):
        bot.reset(seed)
        game.draws_pictures, step, is_over = True, 0, False
        observation, _ = game.reset(seed=seed)
        while not is_over:
            step += 1
            game.draws_pictures = step % stride == 0
            observation, _, _, is_over, _ = game.step(bot.act(observation))
        steps += step
    return time.perf_counter() - began, steps / game.metadata["render_fps"]


def playtest(game: str, bot_file: Path, matches: int, workers: int) -> float:
    with tempfile.TemporaryDirectory() as run:
        began = time.perf_counter()
        options = "--matches", matches, "--workers", workers
        playmimic("playtest", game, "--bot", bot_file, "--out", run, *options)
        return time.perf_counter() - began


def start_up(*command: object) -> float:
    def once() -> float:
        began = time.perf_counter()
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - began

    return statistics.median(once() for _ in range(21))


def main() -> None:
    parser = parser_for("playtest-speed", __doc__)
    parser.add_argument("--games", nargs="+", choices=GAMES, default=list(GAMES))
    given = parser.parse_args()
    print("| Game | Bare loop | Times real time | One worker | Of the bare loop | Two workers |")
    print("|---" * 6 + "|")
    for name in given.games:
        game, player, recorded, played = GAMES[name]
        bot = given.out / name / "default.bot"
        train(record(game, player, recorded, given.out / name / "demos"), bot)
        bare, seconds_of_play = bare_loop(game, bot, played)
        one, two = (playtest(game, bot, played, workers) for workers in (1, 2))
        print(
            f"| {name} | {bare:.0f} s | {seconds_of_play / bare:.0f} | {one:.0f} s "
            f"| {bare / one:.0%} | {one / two:.2f} times one |",
            flush=True,
        )
    python = start_up(sys.executable, "-c", "pass")
    ours = start_up(Path(sys.executable).with_name("playmimic"), "--help")
    print(f"\n--help: {ours * 1000:.0f} ms, {ours / python:.1f} times a bare Python's start")


if __name__ == "__main__":
    main()
