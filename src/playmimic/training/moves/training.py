"""From recordings to a whole bot, by either method."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from playmimic.agents.bots.manifest import TrainedOn
from playmimic.agents.bots.moves.manifest import MoveManifest, MoveMethod, MoveQuality, Values
from playmimic.core.errors import InputError
from playmimic.core.moves import Moves
from playmimic.core.spec import Spec
from playmimic.core.words import did_you_mean, quoted
from playmimic.recordings.match import Match
from playmimic.training.dataset import trained_on
from playmimic.training.moves import q_mimic
from playmimic.training.moves.choice import fit_choice
from playmimic.training.moves.context import familiar_with, fit_thinking
from playmimic.training.moves.decisions import Decisions, moves_of, read_decisions, read_match


@dataclass(frozen=True)
class MoveSettings:
    method: MoveMethod = "choice"
    seed: int = 0
    without: tuple[str, ...] = ()  # features, or channels, which it never sees anyway
    temperature: float | None = None
    styles: int | None = None  # None: as many as the recordings show
    converge: bool = False


class Trained(NamedTuple):
    manifest: MoveManifest
    styles: dict[Match, int]  # for each match in which a choice was made, its likeliest taste


def train_moves(matches: Sequence[Match], settings: MoveSettings, deadline: float) -> Trained:
    began = time.monotonic()
    if not (matches := [match for match in matches if len(match)]):
        raise InputError("The recordings hold no actions, so there is nothing to learn from.")
    spec = matches[0].spec
    columns = _columns(spec, moves_of(matches), settings)
    decisions = read_decisions(matches, columns)
    free = decisions.where(decisions.was_legal & (decisions.options > 1))
    learned: dict[str, Any]
    styles = {}
    if settings.method == "choice":
        with threadpool_limits(1):  # Its products are so small that threads only get in the way.
            choice = fit_choice(decisions, settings.seed, deadline, settings.styles)
        learned, accuracy = {"tastes": choice.tastes, "doubts": choice.doubts}, choice.accuracy
        styles = {matches[number]: style for number, style in choice.style_of.items()}
    else:
        if not np.nansum(np.abs(decisions.rewards)):
            raise InputError("q-mimic learns from rewards, and these recordings hold none.")
        learn = q_mimic.converge if settings.converge else q_mimic.learn
        values = learn(q_mimic.untaught(decisions), decisions)
        learned = {"values": values}
        accuracy = q_mimic.accuracy_of(values, free) if len(free) else None
    manifest = MoveManifest(
        method=settings.method,
        spec=spec.without_text(),
        columns=columns,
        **learned,
        temperature=1 if settings.temperature is None else settings.temperature,
        familiar=familiar_with(decisions),
        trained_on=trained_on(matches),
    )
    thinking = fit_thinking(manifest, decisions)
    quality = _quality(free, accuracy, time.monotonic() - began)
    return Trained(manifest.model_copy(update={"thinking": thinking, "quality": quality}), styles)


def untaught_bot(spec: Spec) -> MoveManifest:
    columns = _columns(spec, Moves.of(spec, "For q-mimic, the game"), MoveSettings("q-mimic"))
    values = Values(weights=(0.0,) * len(columns))
    return MoveManifest(method="q-mimic", spec=spec.without_text(), columns=columns, values=values)


def learn_on(manifest: MoveManifest, match: Match) -> MoveManifest:
    """A q-mimic bot after the moves of one more match."""
    assert manifest.values
    decisions = read_match(match, manifest.columns)
    before, now = manifest.trained_on, trained_on([match])
    values = manifest.values if before.matches else q_mimic.untaught(decisions)
    return manifest.model_copy(
        update={
            "values": q_mimic.learn(values, decisions),
            "familiar": familiar_with(decisions, manifest.familiar),
            "quality": MoveQuality(seconds=manifest.quality.seconds),
            "trained_on": TrainedOn(
                matches=before.matches + 1,
                steps=before.steps + now.steps,
                games=tuple(sorted({*before.games, *now.games})),
                players=tuple(sorted({*before.players, *now.players})),
                unread=now.unread,
            ),
        }
    )


def _columns(spec: Spec, moves: Moves, settings: MoveSettings) -> tuple[int, ...]:
    unseen = {channel.name for channel in spec.observation} - {moves.features.name}
    for name in settings.without:
        if name not in (*moves.names, *unseen) or (moves.mask and name == moves.mask.name):
            raise InputError(
                f'There is no feature "{name}" to train without (the recordings have '
                f"{quoted(moves.names)}).{did_you_mean(name, moves.names)}"
            )
    wanted = set((settings.method == "q-mimic" and spec.q_features) or moves.names)
    wanted -= set(settings.without)
    if not (columns := tuple(at for at, name in enumerate(moves.names) if name in wanted)):
        raise InputError("No feature is left for the bot to weigh.")
    return columns


def _quality(free: Decisions, accuracy: float | None, seconds: float) -> MoveQuality:
    if accuracy is None:
        return MoveQuality(seconds=seconds, moves=len(free))
    can_repeat = (free.last_move >= 0) & free.legal[np.arange(len(free)), free.last_move]
    return MoveQuality(
        seconds=seconds,
        moves=len(free),
        accuracy=accuracy,
        by_chance=(1 / free.options).mean(),
        by_repeating=np.where(can_repeat, free.taken == free.last_move, 1 / free.options).mean(),
    )
