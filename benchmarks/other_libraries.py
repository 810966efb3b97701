"""Training time against kills on the arena, beside behavioural cloning by two other libraries.

Each library needs an environment of its own, with `onnx` in it: name its Python.
"""

import os
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import onnxruntime
from common import parser_for, playtest, record, train, with_interval

import playmimic
from playmimic.core.game import FrameSkip

EVERY, SHRINK = 4, 2  # They decide as often as our bot does, on pictures of 75 x 100.
NUMBERS, CONTROLS = ("position", "direction", "speed", "ammunition"), ("steering", "throttle")
BUTTONS = "primary", "secondary"
POLICY = "PEERS_POLICY"  # in the environment, by which the workers learn of it


def write_tables(demos: Path, folder: Path) -> None:
    """Decoded and in memory, which their training time leaves out."""
    matches, numbers, actions = playmimic.load(demos), [], []
    folder.mkdir(exist_ok=True)
    shape = sum(len(match) // EVERY for match in matches), 4, 75, 100
    pictures = iter(np.lib.format.open_memmap(folder / "pictures.npy", "w+", np.uint8, shape))
    for match in matches:
        track, steps = match.read_track(), slice(0, len(match) // EVERY * EVERY, EVERY)
        numbers.append(np.hstack([track.observations[name][steps] for name in NUMBERS]))
        pressed = [2.0 * track.actions[name][steps] - 1 for name in BUTTONS]
        actions.append(np.hstack([*(track.actions[name][steps] for name in CONTROLS), *pressed]))
        names = [channel.name for channel in match.spec.observation]
        with closing(match.connect()) as file:
            for step in range(len(match))[steps]:
                rgb, depth = (
                    match.read_frame(file, names.index(n), step) for n in ("rgb", "depth")
                )
                next(pictures)[:] = as_picture(rgb, depth)
    table = np.vstack(numbers)
    np.save(folder / "scale.npy", [table.mean(axis=0), table.std(axis=0)])
    np.save(folder / "numbers.npy", (table - table.mean(axis=0)) / table.std(axis=0))
    np.save(folder / "actions.npy", np.vstack(actions).astype(np.float32))


def as_picture(rgb: np.ndarray, depth: np.ndarray) -> np.ndarray:
    return np.dstack([rgb[::SHRINK, ::SHRINK], depth[::SHRINK, ::SHRINK]]).transpose(2, 0, 1)


def player(seed: int) -> FrameSkip:
    """It presses a button by the chance that its mean stands for, or a rare one would never be."""
    file, options = Path(os.environ[POLICY]), onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    policy, rng = onnxruntime.InferenceSession(file, options), np.random.default_rng([seed, 2])
    centre, spread = np.load(file.with_name("scale.npy"))
    steps, action = 0, {}

    def act(seen: dict, info: dict) -> dict:
        nonlocal steps, action
        if steps % EVERY == 0:
            numbers = (np.hstack([seen[name] for name in NUMBERS]) - centre) / spread
            picture = as_picture(seen["rgb"], seen["depth"])
            ((mean,),) = policy.run(None, {"picture": picture[None], "numbers": numbers[None]})
            sticks, pressed = mean[:2].clip(-1, 1), mean[2:] > rng.uniform(-1, 1, 2)
            values = [*sticks, *pressed.astype(int)]
            action = {name: [v] for name, v in zip((*CONTROLS, *BUTTONS), values, strict=True)}
        steps += 1
        return action

    return FrameSkip(act, EVERY)


def main() -> None:
    parser = parser_for("arena", __doc__)
    parser.add_argument("--imitation", required=True, metavar="PYTHON")
    parser.add_argument("--d3rlpy", required=True, metavar="PYTHON")
    parser.add_argument("--minutes", nargs="+", default=["1.5", "4.5"], help="theirs")
    parser.add_argument("--our-minutes", nargs="+", default=["1.5"])
    parser.add_argument("--matches", type=int, default=12)
    given = parser.parse_args()
    demos, folder = record("arena", "mixed", 60, given.out / "demos"), given.out / "peers"
    if not (folder / "actions.npy").exists():
        write_tables(demos, folder)

    def row(name: str, minutes: str, cost: str, who: object) -> None:
        bots = playtest("arena", who, folder / f"{name}-{minutes}", given.matches)["bots"]
        alive, kills = bots["time_alive"]["mean"], with_interval(bots["score"])
        print(f"| {name} | {cost} | {kills} | {alive:.2f} |", flush=True)

    print("| Library | Training | Updates | Kills | Time alive |\n|---|---|---|---|---|")
    for minutes in given.our_minutes:
        bot = folder / f"playmimic-{minutes}.bot"
        row("playmimic", minutes, train(demos, bot, "--minutes", minutes), bot)
    for name in ("imitation", "d3rlpy"):
        script = Path(__file__).with_name("peers") / f"with_{name}.py"
        if not (folder / f"{name}-{given.minutes[-1]}.updates").exists():
            command = [getattr(given, name), script, folder, folder / name, *given.minutes]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        for minutes in given.minutes:
            os.environ[POLICY] = str(policy := folder / f"{name}-{minutes}.onnx")
            updates = int(policy.with_suffix(".updates").read_text())
            row(name, minutes, f"{minutes} min | {updates:,}", f"{__file__}:player")


if __name__ == "__main__":
    main()
