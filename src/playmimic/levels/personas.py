"""`personas`: a `choice` bot for each player, folder or style of play."""

import re
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from playmimic.agents.bots.file import MoveFile, bots_in, keep_earlier
from playmimic.agents.bots.moves.manifest import MoveManifest, MoveQuality
from playmimic.agents.bots.moves.words import describe_skill, describe_style
from playmimic.core.errors import InputError
from playmimic.core.files import make_folder, refuse_foreign_file
from playmimic.core.privacy import without_home
from playmimic.core.spreadsheet import write_csv
from playmimic.core.words import count, printable
from playmimic.recordings.folder import load_all
from playmimic.recordings.match import Match
from playmimic.runner.executor import Pool
from playmimic.runner.worker import GameConfig
from playmimic.training.dataset import trained_on
from playmimic.training.moves.skill import match_skill
from playmimic.training.moves.train import SECONDS_TO_FINISH, MoveSettings, fit_move_bot

_MEMBERS_FILE, _HEADER = "personas.csv", "persona,recording,player"
_UNFINISHED = ".unfinished"  # lies beside the bots until all of them are written
_Groups = dict[str, tuple[list[Match], MoveManifest | None]]  # with the bot, once it is fitted


def make_personas(
    folders: Sequence[Path],
    out: Path,
    *,
    by: str | None,
    styles: int | None,
    seed: int,
    minutes: float,
    game: GameConfig | None = None,
    workers: int | None = None,
) -> str:
    """Returns what the bots are like, in words."""
    deadline = time.monotonic() + 60 * minutes - SECONDS_TO_FINISH
    _check_folder(out)
    matches, settings = load_all(folders), MoveSettings(seed=seed, styles=styles)
    players = {match.header.player for match in matches}
    by = by or ("folder" if len(folders) > 1 else "player" if len(players) > 1 else "style")
    bots, members = {}, []
    with Pool(game, workers) if game else nullcontext() as pool:
        if styles or by == "style":
            groups = _by_style(*fit_move_bot(matches, settings, deadline, pool))
        else:
            groups = _by_label(matches, by)
        for done, (name, (own, bot)) in enumerate(groups.items()):
            until = time.monotonic() + (deadline - time.monotonic()) / (len(groups) - done)
            bot = bot or fit_move_bot(own, settings, until, pool)[0]
            bots[name] = match_skill(pool, bot, own, until, tune=True) if pool else bot
            members += [(name, *map(without_home, [str(m.path), m.header.who or ""])) for m in own]
    _check_folder(out)  # It may have been filled during the training.
    make_folder(out)
    (out / _UNFINISHED).touch()
    for left in bots_in(out):  # by a call that broke off, or put there since
        keep_earlier(left)
        left.unlink()
    for name, bot in bots.items():
        MoveFile(bot).save(out / f"{name}.bot")
    write_csv(out / _MEMBERS_FILE, [_HEADER.split(","), *members])
    (out / _UNFINISHED).unlink()
    ending = f"Wrote {count(len(bots), 'bot')} to {out}. {_MEMBERS_FILE} says who played what."
    return "\n\n".join([*(_describe(name, bot) for name, bot in bots.items()), ending])


def _check_folder(out: Path) -> None:
    if out.is_file():
        raise InputError(f"{out} is a file, and the bots need a folder. Give another --out.")
    if bots_in(out) and not (out / _UNFINISHED).exists():
        raise InputError(
            f"{out} holds bots already, which would mix with these. Give another --out."
        )
    refuse_foreign_file(out / _MEMBERS_FILE, f"{_HEADER}\r\n".encode("utf-8-sig"), "personas")


def _by_label(matches: Sequence[Match], by: str) -> _Groups:
    labelled = defaultdict(list)
    for match in matches:
        label = str(match.path.resolve().parent) if by == "folder" else match.header.player or ""
        labelled[label].append(match)
    groups: _Groups = {}
    for label, own in labelled.items():
        short = Path(label).name if by == "folder" or "/" in label else label
        name = re.sub(r"[^\w-]+", "-", short.removesuffix(".bot")).strip("-")[:60] or "unnamed"
        while name.casefold() in map(str.casefold, groups):
            name += "-2"
        groups[name] = own, None
    return groups


def _by_style(mixed: MoveManifest, style_of: dict[Match, int]) -> _Groups:
    groups: _Groups = {}
    for number, style in enumerate(mixed.styles):
        if own := [match for match in style_of if style_of[match] == number]:
            update = {
                "styles": (style.model_copy(update={"share": 1.0}),),
                "fold_styles": (),
                "trained_on": trained_on(own),
                "quality": MoveQuality(seconds=mixed.quality.seconds),
            }
            groups[f"style-{len(groups) + 1}"] = own, mixed.model_copy(update=update)
    return groups


def _describe(name: str, bot: MoveManifest) -> str:
    lines = [f"{name} ({count(bot.trained_on.matches, 'match')})"]
    lines += describe_style(bot.styles[0], bot, limit=5)  # the commonest
    lines += [describe_skill(bot.quality.skill)] if bot.quality.skill else []
    return "\n  ".join(map(printable, lines))
