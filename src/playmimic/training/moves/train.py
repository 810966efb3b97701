"""From recordings to a bot that weighs moves, by either method."""

import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from playmimic.agents.bots.file import MoveFile, keep_earlier, refuse_to_replace
from playmimic.agents.bots.manifest import TrainedOn
from playmimic.agents.bots.moves.bot import MovePolicy, timing_features
from playmimic.agents.bots.moves.manifest import (
    FeatureStats,
    LinearQ,
    MoveManifest,
    MoveMethod,
    MoveQuality,
    ResponseTime,
)
from playmimic.core.errors import InputError
from playmimic.core.moves import FEATURES, Moves
from playmimic.core.spec import Spec
from playmimic.core.words import did_you_mean, quoted
from playmimic.recordings.checks.suite import warn_of_flaws
from playmimic.recordings.folder import load_all, load_some
from playmimic.recordings.match import Match
from playmimic.runner.executor import Pool
from playmimic.runner.worker import GameConfig
from playmimic.training.dataset import trained_on
from playmimic.training.moves import q_mimic
from playmimic.training.moves.choice import ChoiceFit, fit_choice
from playmimic.training.moves.decisions import Decisions, read_decisions, read_match, shared_moves
from playmimic.training.moves.likings import with_likings
from playmimic.training.moves.skill import match_skill

SECONDS_TO_FINISH = 2.0
_PLAYING_SHARE = 0.6  # of the time
_MIN_TIMED, _MAX_TIMED = 20, 20_000  # steps
_MIN_SECONDS = 0.02  # A median move that is quicker was made by a program.
_SELDOM = 0.05
_BREAK = 30  # times the median move; one that took longer was interrupted


@dataclass(frozen=True)
class MoveSettings:
    method: MoveMethod = "choice"
    seed: int = 0
    without: tuple[str, ...] = ()  # features, or channels, which it never sees anyway
    temperature: float | None = None
    styles: int | None = None  # None: as many as the recordings show
    converge: bool = False


def offers_moves(folders: Sequence[Path], without: Sequence[str]) -> bool:
    spec = load_some(folders[0])[0].spec
    has_features = any(channel.name == FEATURES for channel in spec.observation)
    is_one_choice = [control.kind for control in spec.action] == ["discrete"]
    return has_features and is_one_choice and FEATURES not in without


def train_move_bot(
    folders: Sequence[Path],
    out: Path,
    settings: MoveSettings,
    *,
    minutes: float,
    began: float,
    game: GameConfig | None = None,
    workers: int | None = None,
) -> MoveManifest:
    deadline = began + 60 * minutes - SECONDS_TO_FINISH
    refuse_to_replace(out)
    matches = load_all(folders)
    warn_of_flaws(matches, [each.name for each in matches[0].spec.observation], minutes)
    with Pool(game, workers) if game else nullcontext() as pool:
        bot, _ = fit_move_bot(matches, settings, deadline, pool)
        if pool:
            tune = settings.method == "choice" and settings.temperature is None
            bot = match_skill(pool, bot, matches, deadline, tune=tune)
    quality = bot.quality.model_copy(update={"seconds": time.monotonic() - began})
    keep_earlier(out)
    MoveFile(bot := bot.model_copy(update={"quality": quality})).save(out)
    return bot


def _check_game(pool: Pool, match: Match) -> None:
    ours, theirs = Moves.of(match.spec, str(match.path)), Moves.of(pool.spec(), "The --game")
    if ours.features.shape != theirs.features.shape:
        raise InputError(
            f'The recordings are not of this game: their "{FEATURES}" is {ours.features.form}, '
            f"and the game's is {theirs.features.form}."
        )


def fit_move_bot(
    matches: Sequence[Match], settings: MoveSettings, deadline: float, pool: Pool | None = None
) -> tuple[MoveManifest, dict[Match, int]]:
    """The bot, and the likeliest style of each match in which a choice was made.

    With a `pool`, whose game must be that of the matches, it leaves time for `match_skill`.
    """
    if pool:
        _check_game(pool, matches[0])
        deadline -= _PLAYING_SHARE * (deadline - time.monotonic())
    began = time.monotonic()
    if not (matches := [match for match in matches if len(match)]):
        raise InputError("The recordings hold no actions, so there is nothing to learn from.")
    columns = _columns(matches[0].spec, shared_moves(matches), settings)
    decisions = read_decisions(matches, columns)
    choices = decisions[decisions.is_legal(decisions.taken) & (decisions.options > 1)]
    if settings.method == "choice":
        with threadpool_limits(1):  # Its products are so small that threads only get in the way.
            fit, q = fit_choice(decisions, settings.seed, deadline, settings.styles), None
    elif np.nansum(np.abs(decisions.rewards)):
        learn = q_mimic.converge if settings.converge else q_mimic.learn
        q = learn(q_mimic.initial(decisions), decisions)
        fit = ChoiceFit((), (), q_mimic.accuracy(q, choices) if len(choices) else None, {})
    else:
        raise InputError("q-mimic learns from rewards, and these recordings hold none.")
    bot = MoveManifest(
        method=settings.method,
        spec=matches[0].spec.without_text(),
        columns=columns,
        styles=fit.styles,
        fold_styles=fit.fold_styles,
        values=q,
        plans_after=None if q else _stuck_after(matches),
        temperature=1 if settings.temperature is None else settings.temperature,
        feature_stats=_feature_stats(decisions),
        trained_on=trained_on(matches),
    )
    timing = _fit_response_time(MovePolicy(bot), decisions)
    quality = _quality(choices, fit.accuracy, time.monotonic() - began)
    bot = bot.model_copy(update={"response_time": timing, "quality": quality})
    return with_likings(bot, decisions), {
        matches[number]: style for number, style in fit.style_of.items()
    }


def _stuck_after(matches: Sequence[Match]) -> int | None:
    """If the players never got stuck, a bot that does lacks something that they had: a plan."""
    outcomes, lengths = [match.outcome for match in matches], [*map(len, matches)]
    stuck = sum(each.out_of_time and not each.won for each in outcomes)
    if stuck >= _SELDOM * len(matches) or not any(each.won for each in outcomes):
        return None
    return 1 + int(max(3 * np.mean(lengths), np.quantile(lengths, 0.98)))


def new_q_bot(spec: Spec) -> MoveManifest:
    columns = _columns(spec, Moves.of(spec, "For q-mimic, the game"), MoveSettings("q-mimic"))
    q = LinearQ(weights=(0.0,) * len(columns))
    return MoveManifest(method="q-mimic", spec=spec.without_text(), columns=columns, values=q)


def update_q_bot(bot: MoveManifest, match: Match) -> MoveManifest:
    """A q-mimic bot after the moves of one more match."""
    assert bot.values
    decisions, before, now = read_match(match, bot.columns), bot.trained_on, trained_on([match])
    q = bot.values if before.matches else q_mimic.initial(decisions)
    update = {
        "values": q_mimic.learn(q, decisions),
        "feature_stats": _feature_stats(decisions, bot.feature_stats),
        "quality": MoveQuality(seconds=bot.quality.seconds),
        "trained_on": TrainedOn(
            matches=before.matches + 1,
            steps=before.steps + now.steps,
            games=tuple(sorted({*before.games, *now.games})),
            players=tuple(sorted({*before.players, *now.players})),
            unread=now.unread,
        ),
    }
    return bot.model_copy(update=update)


def _columns(spec: Spec, moves: Moves, settings: MoveSettings) -> tuple[int, ...]:
    unseen = [each.name for each in spec.observation if each not in (moves.features, moves.mask)]
    for name in settings.without:
        if name not in (*moves.names, *unseen):
            raise InputError(
                f'There is no feature "{name}" to train without (the recordings have '
                f"{quoted(moves.names)}).{did_you_mean(name, moves.names)}"
            )
    wanted = set((settings.method == "q-mimic" and spec.q_features) or moves.names)
    wanted -= set(settings.without)
    if not (columns := tuple(at for at, name in enumerate(moves.names) if name in wanted)):
        raise InputError("No feature is left for the bot to weigh.")
    return columns


def _quality(choices: Decisions, accuracy: float | None, seconds: float) -> MoveQuality:
    quality = {"seconds": seconds, "moves": len(choices), "accuracy": accuracy}
    if accuracy is not None:
        last, by_chance = choices.last_move, 1 / choices.options
        repeats = np.where((last >= 0) & choices.is_legal(last), choices.taken == last, by_chance)
        quality |= {"by_chance": by_chance.mean(), "by_repeating": repeats.mean()}
    return MoveQuality.model_validate(quality)


def _fit_response_time(policy: MovePolicy, decisions: Decisions) -> ResponseTime | None:
    """A ridge regression of the log of each move's seconds."""
    is_timed = decisions.seconds > 0
    seconds = decisions.seconds[is_timed]
    if len(seconds) < _MIN_TIMED or np.median(seconds) < _MIN_SECONDS:
        return None
    is_timed &= decisions.seconds < _BREAK * np.median(seconds)
    steps = decisions[is_timed & (is_timed.cumsum() <= _MAX_TIMED)]
    features, is_first = steps.padded(steps.features), steps.last_move < 0
    probabilities = policy.probabilities(features, steps.legal, steps.match_of.astype(np.uint64))
    is_change = ~is_first & (steps.taken != steps.last_move)
    x = timing_features(features, steps.legal, probabilities, is_first, is_change)
    y = np.log(steps.seconds)

    mean, scale = x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1)
    z = (x - mean) / scale
    weights = np.linalg.solve(z.T @ z + 10 * np.eye(len(mean)), z.T @ (y - y.mean())) / scale
    weights[0] = y.mean() - mean[1:] @ weights[1:]
    return ResponseTime(weights=weights.tolist(), spread=(y - x @ weights).std())


def _feature_stats(decisions: Decisions, before: FeatureStats | None = None) -> FeatureStats:
    starts = np.flatnonzero((decisions.last_move < 0) | np.append(False, decisions.ends_level[:-1]))
    lengths = np.diff(starts, append=len(decisions))
    levels = np.add.reduceat(decisions.mean_features, starts) / lengths[:, None]
    if before:
        levels = np.vstack([levels, before.lows, before.highs])
    lows, highs = levels.min(axis=0).tolist(), levels.max(axis=0).tolist()
    return FeatureStats(lows=lows, highs=highs, spreads=decisions.spreads.tolist())
