"""`train`: from folders of recordings to a bot's file, within a time budget."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from playmimic.agents.bots.file import BotFile, keep_earlier, refuse_to_replace
from playmimic.agents.bots.manifest import InGameEvaluation, Manifest, Quality, Style
from playmimic.core.differences import mismatch_advice, spec_difference
from playmimic.core.errors import InputError, needs_extra
from playmimic.core.spec import Spec
from playmimic.recordings.checks.suite import warn_of_flaws
from playmimic.recordings.folder import load_all, load_some
from playmimic.runner.executor import Pool
from playmimic.runner.worker import GameConfig
from playmimic.training.audition import Audition, Change
from playmimic.training.recorded import Recorded, read_recorded, trained_on
from playmimic.training.settings import SMALL_CNN, Settings

with needs_extra("train", "Training"):
    from playmimic.training.styles import other_styles
    from playmimic.training.training import Training
    from playmimic.training.workspace import Workspace

_AUDITION_SHARE = 0.3
_SECONDS_TO_FINISH = 3.0  # to export, judge and save
_SECONDS_TO_FINISH_PRETRAINED = 20.0


@dataclass(frozen=True)
class _Choice:
    checkpoint: str
    network: bytes
    style: Style
    trial: InGameEvaluation | None = None


def sees_colours(folders: Sequence[Path], without: Sequence[str]) -> bool:
    """Whether a pretrained encoder would have a picture to look at."""
    channels = load_some(folders[0])[0].spec.observation
    return any(channel.role == "rgb" and channel.name not in without for channel in channels)


def has_axes(folders: Sequence[Path]) -> bool:
    return any(control.kind == "box" for control in load_some(folders[0])[0].spec.action)


def train(
    folders: Sequence[Path],
    out: Path,
    settings: Settings,
    *,
    minutes: float,
    game: GameConfig | None = None,
    workers: int | None = None,
    cache: Path | None = None,
    began: float | None = None,
) -> Manifest:
    """`began` is when the budget started, on the monotonic clock."""
    began = time.monotonic() if began is None else began
    refuse_to_replace(out)
    if cache and (settings.encoder == SMALL_CNN or settings.fine_tune):
        raise InputError("--cache is for a pretrained --encoder that is --frozen.")
    if cache:
        settings = settings.model_copy(update={"fine_tune": False})
    recorded = read_recorded(load_all(folders), settings.without)
    warn_of_flaws(recorded.matches, settings.without, minutes)
    spec = _spec_of(game, recorded, settings) if game else None
    settings = settings.model_copy(update={"auditions": game is not None})
    workspace = Workspace(out.absolute(), cache)
    with workspace.claimed():
        training = Training(recorded, settings, workspace)
        began -= training.seconds
        small = settings.encoder == SMALL_CNN
        reserve = _SECONDS_TO_FINISH if small else _SECONDS_TO_FINISH_PRETRAINED
        deadline = began + 0.99 * 60 * minutes - reserve
        training.run(deadline - (_AUDITION_SHARE * 60 * minutes if game else 0))

        checkpoint = training.checkpoints[0]
        choice = _Choice(checkpoint, training.export(checkpoint), training.style)
        if game and spec:
            with Pool(game, workers) as pool:
                audition = Audition(pool, spec, recorded.matches, workspace.folder / "trials")
                until = deadline - training.seconds_to_judge
                choice = _choose_by_play(training, choice, audition, workspace.folder, until)
        quality = training.judge(choice.checkpoint, choice.style).model_copy(
            update={"trial": choice.trial, "seconds": time.monotonic() - began}
        )
        manifest = _manifest(training, choice.style, quality)
        keep_earlier(out)
        BotFile(manifest, choice.network).save(out)
    return manifest


def _choose_by_play(
    training: Training, default: _Choice, audition: Audition, folder: Path, deadline: float
) -> _Choice:
    networks = {default.checkpoint: default.network}
    networks |= {name: training.export(name) for name in training.checkpoints[1:]}
    names = {folder / f"candidate {place}.bot": name for place, name in enumerate(networks)}
    for path, name in names.items():
        BotFile(_manifest(training, default.style, Quality()), networks[name]).save(path)
    first, *others = names
    changes = [Change("checkpoint", path) for path in others]
    changes += [
        Change(*change)
        for change in other_styles(default.style, training.examples.coding, training.settings)
    ]
    winner, trial = audition.choose(first, default.style, changes, deadline)
    name = names[winner.path]
    return _Choice(name, networks[name], winner.style or default.style, trial)


def _manifest(training: Training, style: Style, quality: Quality) -> Manifest:
    return Manifest(
        method=training.settings.method,
        coding=training.examples.coding,
        style=style,
        settings=training.settings.model_dump(mode="json"),
        trained_on=trained_on(training.examples.recorded.matches),
        quality=quality,
    )


def _spec_of(game: GameConfig, recorded: Recorded, settings: Settings) -> Spec:
    """Asked before training, so that a wrong game does not cost the whole budget."""
    with Pool(game, 1) as pool:
        spec = pool.spec()
    if difference := spec_difference(
        recorded.spec, spec, we="the recording", they=game.name, ignoring=settings.without
    ):
        advice = mismatch_advice(recorded.spec, spec, settings.without)
        raise InputError(f"The recordings are not of this game: {difference}. {advice}.")
    return spec
