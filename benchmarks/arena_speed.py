"""How many steps of the arena one core plays in a CPU second."""

import argparse
import time

from playmimic.core.arrays import Values
from playmimic.samples.arena.game import Arena


def drive(game: Arena, seed: int) -> list[Values]:
    driver = game.scripted_players["mixed"](seed)
    observation, info = game.reset(seed=seed)
    actions = []
    for _ in range(game.metadata["max_steps"]):
        actions.append(driver(observation, info))
        observation, *_, info = game.step(actions[-1])
    return actions


def replay(game: Arena, seed: int, actions: list[Values]) -> None:
    game.reset(seed=seed)
    for action in actions:
        game.step(action)
        game.render()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matches", type=int, default=3)
    parser.add_argument("--frames-per-step", type=int, default=1)
    arguments = parser.parse_args()
    game = Arena(frames_per_step=arguments.frames_per_step)
    print("| Played | Steps a CPU second |\n|---|---|")

    game.draws_pictures = False
    began = time.process_time()
    matches = [drive(game, seed) for seed in range(arguments.matches)]
    steps = sum(map(len, matches))
    print(f"| a scripted driver, no pictures | {steps / (time.process_time() - began):,.0f} |")

    for name, draws_pictures, render_mode, most_steps in (
        ("the game alone, no pictures", False, None, None),
        ("the game alone, with pictures", True, None, None),
        ("the same, and a person's screen", True, "rgb_array", 300),
    ):
        game.draws_pictures, game.render_mode = draws_pictures, render_mode
        began, steps = time.process_time(), 0
        for seed, actions in enumerate(matches):
            replay(game, seed, actions[:most_steps])
            steps += len(actions[:most_steps])
        print(f"| {name} | {steps / (time.process_time() - began):,.0f} |")


if __name__ == "__main__":
    main()
