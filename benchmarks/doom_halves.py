"""Where a Doom bot loses its frags: its teacher takes over the fights, or all the rest."""

import argparse
from pathlib import Path
from statistics import fmean, stdev

import playmimic
from playmimic.samples.doom.game import Doom
from playmimic.samples.doom.teacher import Teacher

FIGHTING_RANGE = 900
PLAYERS = {  # whether the teacher plays with an opponent in view, and without one
    "the bot": (False, False),
    "the teacher fights": (True, False),
    "the bot fights": (False, True),
    "the teacher": (True, True),
}


def play(game: Doom, bot_file: Path, seed: int, fights: bool, roams: bool) -> tuple[float, float]:
    """The frags, and the share of living steps with a better weapon than the pistol."""
    teacher, bot = Teacher(seed), playmimic.load_bot(bot_file)
    bot.reset(seed)
    (observation, info), frags, armed, is_over = game.reset(seed=seed), 0.0, [], False
    while not is_over:
        is_fight = any(
            s.kind == "Player" and s.distance < FIGHTING_RANGE for s in info["sightings"]
        )
        actions = bot.act(observation), teacher(observation, info)
        if observation["health"][0] > 0:
            armed.append(observation["weapon"][2:].any())
        observation, reward, _, is_over, info = game.step(actions[fights if is_fight else roams])
        frags += reward
    return frags, fmean(armed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bot", type=Path)
    parser.add_argument("--matches", type=int, default=6)
    given, game = parser.parse_args(), Doom()
    print("| Player | Frags | Standard error | With a better weapon |\n|---|---|---|---|")
    for name, parts in PLAYERS.items():
        seeds = range(100_000, 100_000 + given.matches)
        frags, armed = zip(*(play(game, given.bot, seed, *parts) for seed in seeds), strict=True)
        error = stdev(frags) / len(frags) ** 0.5
        print(f"| {name} | {fmean(frags):.1f} | {error:.1f} | {fmean(armed):.0%} |", flush=True)
    game.close()


if __name__ == "__main__":
    main()
