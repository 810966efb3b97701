"""The time of one decision on one core, from the arena's observation to its action."""

import statistics
import time
from collections.abc import Callable

import torch
from common import parser_for, playmimic, train
from printed import Printed, untrained_backbone

import playmimic as library

ROUNDS = 9


def as_printed(observation: dict) -> Callable[[], object]:
    network = Printed().eval()
    grid = torch.cartesian_prod(*[torch.linspace(-1, 1, 32)] * 2)[None]

    @torch.no_grad()
    def decide() -> object:
        given = {name: torch.from_numpy(value).float() for name, value in observation.items()}
        rgb, depth = given.pop("rgb").permute(2, 0, 1).contiguous(), given.pop("depth")[None]
        seen = rgb[None] / 255, depth[None] / 255, torch.cat([*given.values()])[None]
        logits, energies = network(seen, grid)
        return logits[0] > 0, grid[0, energies.argmin()]

    return decide


def milliseconds(decide: Callable[[], object]) -> float:
    began, times = time.process_time(), 0
    while time.process_time() - began < 0.3:
        decide()
        times += 1
    return 1000 * (time.process_time() - began) / times


def main() -> None:
    out = parser_for("decision", __doc__).parse_args().out
    torch.set_num_threads(1)
    if not (demos := out / "demos").exists():
        playing = "--player", "mixed", "--matches", 2, "--set", "match_seconds=30"
        playmimic("record", "arena", *playing, "--out", demos)
    observation = library.load(demos)[0].observation(100)
    large = "--encoder", untrained_backbone(out / "backbone"), "--fine-tune", "--inference", "grid"
    deciders = {"as printed": as_printed(observation)}
    for name, options in {"EfficientNet-B0": large, "the small encoder": ()}.items():
        file = out / f"{name}.bot"
        train(demos, file, *options, "--decision-rate", 60, "--updates", 1)
        deciders[name] = lambda bot=library.load_bot(file): bot.act(observation)  # noqa: B008

    # In turns, so that a busy moment of the machine slows all alike.
    rounds = [list(map(milliseconds, deciders.values())) for _ in range(ROUNDS)]
    printed, *_ = medians = [statistics.median(each) for each in zip(*rounds, strict=True)]
    print("| One decision | Milliseconds | Times as fast |\n|---|---|---|")
    for name, median in zip(deciders, medians, strict=True):
        print(f"| {name} | {median:.1f} | {printed / median:.1f} |")


if __name__ == "__main__":
    main()
