"""`train`: from folders of recordings to a bot's file, within a time budget."""

import time
from collections.abc import Sequence
from pathlib import Path

from playmimic.agents.bots.file import BotFile, keep_earlier, refuse_to_replace
from playmimic.agents.bots.manifest import Manifest, Quality
from playmimic.core.differences import mismatch_advice, spec_difference
from playmimic.core.errors import InputError, needs_extra
from playmimic.core.files import make_folder
from playmimic.core.spec import Spec
from playmimic.recordings.checks.suite import warn_of_flaws
from playmimic.recordings.folder import load_all
from playmimic.runner.executor import Pool
from playmimic.runner.worker import GameConfig
from playmimic.training.dataset import Dataset, trained_on
from playmimic.training.selection import select_by_play
from playmimic.training.settings import SMALL_CNN, Settings
from playmimic.training.styles import style_changes

with needs_extra("train", "Training"):
    from playmimic.training.checkpoint import training_folder
    from playmimic.training.networks.policy import PolicyNetwork, to_onnx
    from playmimic.training.practice import Practice, can_practise
    from playmimic.training.trainer import Trainer

_PRACTICE_SHARE, _SELECTION_SHARE = 0.25, 0.2  # of the time
_MINUTES_TO_SEARCH_PICTURES = 1  # for cues. With less, the search would leave no time to learn.
_SECONDS_TO_FINISH, _SECONDS_TO_FINISH_PRETRAINED = 3.0, 20.0  # to export, evaluate and save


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
    is_pretrained = settings.encoder != SMALL_CNN
    if cache and (settings.fine_tune or not is_pretrained):
        raise InputError("--cache is for a pretrained --encoder that is --frozen.")
    dataset = Dataset(load_all(folders), settings.without)
    matches = dataset.matches
    warn_of_flaws(matches, settings.without, minutes)
    spec = _checked_spec(game, dataset, settings) if game else dataset.spec
    settings = settings.model_copy(update={"select_by_play": game is not None})
    if dataset.frame_channels and minutes < _MINUTES_TO_SEARCH_PICTURES:
        settings = settings.model_copy(update={"memory": False, "routes": False})
    if cache:
        make_folder(cache)
        settings = settings.model_copy(update={"fine_tune": False})

    with training_folder(out) as folder:
        trainer = Trainer(dataset, settings, folder)
        began -= trainer.state.seconds
        reserve = _SECONDS_TO_FINISH_PRETRAINED if is_pretrained else _SECONDS_TO_FINISH
        deadline = began + 0.99 * (seconds := 60 * minutes) - reserve
        to_play = (
            (_PRACTICE_SHARE * can_practise(trainer) + _SELECTION_SHARE) * seconds * bool(game)
        )
        style = trainer.fit(deadline - to_play, cache)

        examples = trainer.examples
        manifest = Manifest(
            method=settings.method,
            coding=examples.coding,
            style=style,
            settings=trainer.settings.model_dump(mode="json", by_alias=True),
            trained_on=trained_on(matches),
            quality=Quality(),
        )
        network, trial, practised_matches = trainer.average, None, 0

        def save(network: PolicyNetwork, name: str) -> Path:
            BotFile(manifest, to_onnx(network, examples.sample_frames)).save(folder / f"{name}.bot")
            return folder / f"{name}.bot"

        if game:
            until = deadline - trainer.seconds_to_evaluate
            with Pool(game, workers) as pool:
                practice = Practice(trainer, style, pool, spec, save)
                practised, played = practice.run(until - _SELECTION_SHARE * seconds)
                networks = list(dict.fromkeys([practised, *trainer.candidates]))
                bots = [save(each, f"candidate {number}") for number, each in enumerate(networks)]
                changes = style_changes(style, examples, settings)
                best, trial = select_by_play(pool, spec, matches, bots, style, changes, until)
            network, style = networks[bots.index(best.path)], best.style or style
            practised_matches = played if network is practised else 0

        quality = trainer.evaluate(network, style)
        measured = {"trial": trial, "practised_matches": practised_matches}
        quality = quality.model_copy(update=measured | {"seconds": time.monotonic() - began})
        manifest = manifest.model_copy(update={"style": style, "quality": quality})
        keep_earlier(out)
        BotFile(manifest, to_onnx(network, examples.sample_frames)).save(out)
    return manifest


def _checked_spec(game: GameConfig, dataset: Dataset, settings: Settings) -> Spec:
    """Asked before training, so that a wrong game does not cost the whole budget."""
    with Pool(game, 1) as pool:
        spec = pool.spec()
    if difference := spec_difference(
        dataset.spec, spec, we="the recording", they=game.name, ignoring=settings.without
    ):
        advice = mismatch_advice(dataset.spec, spec, settings.without)
        raise InputError(f"The recordings are not of this game: {difference}. {advice}.")
    return spec
