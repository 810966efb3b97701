"""Training from disk beside tensors in memory, and on a GPU beside the paper as printed."""

import statistics
import time
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path

import torch
from common import parser_for, record
from printed import AXES, BUTTONS, HEIGHT, TELEMETRY, WIDTH, Printed, untrained_backbone

import playmimic
from playmimic.training.dataset import Dataset
from playmimic.training.loader import Minibatch
from playmimic.training.settings import Settings
from playmimic.training.trainer import Trainer

ROUNDS, UPDATES, NEGATIVES = 5, 40, 64


def ours(demos: Path, out: Path, settings: Settings) -> tuple[int, dict[str, Callable[[], None]]]:
    trainer = Trainer(Dataset(playmimic.load(demos)), settings, out)
    from_disk = (batch for _, batch in trainer.batches(0))
    in_memory = list(islice(from_disk, UPDATES))

    def updating(batches: Iterator[Minibatch]) -> Callable[[], None]:
        return lambda: trainer.update(next(batches), updates_left=10**6)

    ways = {"tensors in memory": cycle(in_memory), "recordings on disk": from_disk}
    return len(in_memory[0].numbers), {name: updating(way) for name, way in ways.items()}


def as_printed(size: int) -> Callable[[], None]:
    """On tensors that are on the GPU already."""
    network = Printed().cuda()
    optimizer = torch.optim.Adam(network.parameters())
    shapes = (3, HEIGHT, WIDTH), (1, HEIGHT, WIDTH), (TELEMETRY,), (1 + NEGATIVES, AXES), (BUTTONS,)
    *seen, candidates, buttons = (torch.rand(size, *shape, device="cuda") for shape in shapes)

    def update() -> None:
        optimizer.zero_grad()
        network.loss(tuple(seen), candidates, buttons).backward()
        optimizer.step()

    return update


def updates_a_second(update: Callable[[], None]) -> float:
    began = time.perf_counter()
    for _ in range(UPDATES):
        update()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return UPDATES / (time.perf_counter() - began)


def compare(size: int, ways: dict[str, Callable[[], None]]) -> None:
    rounds = [list(map(updates_a_second, ways.values())) for _ in range(1 + ROUNDS)][1:]
    first, *_ = rates = [statistics.median(each) for each in zip(*rounds, strict=True)]
    print("| From | Frames a second | Ratio |\n|---|---|---|")
    for name, rate in zip(ways, rates, strict=True):
        print(f"| {name} | {size * rate:,.0f} | {rate / first:.2f} |")


def main() -> None:
    out = parser_for("arena", __doc__).parse_args().out
    demos = record("arena", "mixed", 60, out / "demos")
    compare(*ours(demos, out, Settings()))
    if torch.cuda.is_available():
        size, ways = ours(demos, out, Settings(encoder=untrained_backbone(out / "backbone")))
        compare(size, {"as printed": as_printed(size), **ways})


if __name__ == "__main__":
    main()
