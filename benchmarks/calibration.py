"""How often a calibration gives figures, and how often their intervals hold, on simulated rates."""

import argparse
from collections.abc import Callable

import numpy as np
from scipy.special import expit

from playmimic.levels.calibration import calibrate
from playmimic.levels.player_results import PlayerResult
from playmimic.levels.rating import PersonaStats, RatedLevel

UNKNOWN, BOTS_PLAYS, PLAYERS_PLAYS = 20, 400, 100
# From the log odds that players win a level, and standard normal noise, to the bot's.
BOTS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "close": lambda odds, noise: 1.2 * odds + 0.5 + 0.25 * noise,
    "loose": lambda odds, noise: odds - 1 + 0.8 * noise,
    "wins only easy levels": lambda odds, noise: 3 * odds - 5 + noise,
    "unrelated": lambda odds, noise: 1.3 * noise,
    "almost never wins": lambda odds, noise: -7 + 0 * noise,
}


def trial(bot: str, known: int, rng: np.random.Generator) -> np.ndarray:
    """For each level without results: whether its interval held, and its width."""
    odds, noise = rng.standard_normal((2, known + UNKNOWN)) * [[1.3], [1]]
    rates = rng.binomial(BOTS_PLAYS, expit(BOTS[bot](odds, noise))) / BOTS_PLAYS
    figures = [{"win_rate": rate, "plays": BOTS_PLAYS} for rate in rates]
    levels = [
        RatedLevel(name=str(place), personas=[PersonaStats(name=bot, **own)], **own)
        for place, own in enumerate(figures)
    ]
    wins = rng.binomial(PLAYERS_PLAYS, expit(odds[:known]))
    real = {str(n): PlayerResult(won / PLAYERS_PLAYS, PLAYERS_PLAYS) for n, won in enumerate(wins)}
    calibrate(levels, real)
    ends = filter(None, (level.calibrated_win_rate_interval for level in levels[known:]))
    pairs = zip(ends, expit(odds[known:]), strict=False)
    return np.array([(low <= rate <= high, high - low) for (low, high), rate in pairs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    trials, rng = parser.parse_args().trials, np.random.default_rng(0)
    print(
        "| Bot | Known levels | Gave figures | Intervals that held | Width |" + "\n|" + "---|" * 5
    )
    for bot in BOTS:
        for known in (3, 5, 10, 22):
            given = [one for _ in range(trials) if len(one := trial(bot, known, rng))]
            held = "{:.0%} | {:.2f}".format(*np.concatenate(given).mean(axis=0)) if given else "|"
            print(f"| {bot} | {known} | {len(given) / trials:.0%} | {held} |")


if __name__ == "__main__":
    main()
