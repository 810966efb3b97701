"""`personas`: a `choice` bot for each player, folder or style of play."""

import re
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from playmimic.agents.bots.file import MoveFile, bots_in, keep_earlier
from playmimic.agents.bots.moves.manifest import MoveManifest
from playmimic.agents.bots.moves.words import in_play, likings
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
from playmimic.training.moves.training import MoveSettings, train_moves
from playmimic.training.train_moves import (
    SECONDS_TO_FINISH,
    SHARE_TO_PLAY,
    learn_and_play,
    refuse_another_game,
)

_MEMBERS_FILE, _COLUMNS = "personas.csv", ("persona", "recording", "player")
_UNFINISHED = ".unfinished"  # lies beside the bots until all of them are written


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
    _refuse_folder(out)
    settings, groups = MoveSettings(seed=seed), _groups(folders, "style" if styles else by)
    bots: dict[str, MoveManifest] = {}
    with ExitStack() as stack:
        pool = stack.enter_context(Pool(game, workers)) if game else None
        if groups is None:
            found = _styles(load_all(folders), replace(settings, styles=styles), pool, deadline)
            groups = {name: matches for name, (_, matches) in found.items()}
            bots = {name: bot for name, (bot, _) in found.items()}
        for done, (name, matches) in enumerate(groups.items()):
            until = time.monotonic() + (deadline - time.monotonic()) / (len(groups) - done)
            if name not in bots:
                bots[name] = learn_and_play(matches, settings, pool, until)
            elif pool:
                bots[name] = match_skill(pool, bots[name], matches, until, is_free=True)
    _refuse_folder(out)  # It may have been filled during the training.
    make_folder(out)
    (out / _UNFINISHED).touch()
    for left in bots_in(out):  # by a call that broke off, or put there since
        keep_earlier(left)
        left.unlink()
    for name, bot in bots.items():
        MoveFile(bot).save(out / f"{name}.bot")
    members = [
        (name, without_home(str(match.path)), without_home(match.header.who or ""))
        for name, group in groups.items()
        for match in group
    ]
    write_csv(out / _MEMBERS_FILE, [_COLUMNS, *members])
    (out / _UNFINISHED).unlink()
    ending = f"Wrote {count(len(bots), 'bot')} to {out}. {_MEMBERS_FILE} says who played what."
    return "\n\n".join([*(_in_words(name, bot) for name, bot in bots.items()), ending])


def _refuse_folder(out: Path) -> None:
    if out.is_file():
        raise InputError(f"{out} is a file, and the bots need a folder. Give another --out.")
    if bots_in(out) and not (out / _UNFINISHED).exists():
        raise InputError(
            f"{out} holds bots already, which would mix with these. Give another --out."
        )
    refuse_foreign_file(
        out / _MEMBERS_FILE, f"{','.join(_COLUMNS)}\r\n".encode("utf-8-sig"), "personas"
    )


def _groups(folders: Sequence[Path], by: str | None) -> dict[str, list[Match]] | None:
    """Nothing where the matches must be grouped by how they were played."""
    matches = load_all(folders)
    players = {match.header.player for match in matches}
    by = by or ("folder" if len(folders) > 1 else "player" if len(players) > 1 else "style")
    if by == "style":
        return None
    groups: dict[str, list[Match]] = defaultdict(list)
    for match in matches:
        groups[
            str(match.path.resolve().parent) if by == "folder" else match.header.player or ""
        ] += [match]
    named: dict[str, list[Match]] = {}
    for label, own in groups.items():
        short = Path(label).name if by == "folder" or "/" in label else label
        name = re.sub(r"[^\w-]+", "-", short.removesuffix(".bot")).strip("-")[:60] or "unnamed"
        while name.casefold() in map(str.casefold, named):
            name += "-2"
        named[name] = own
    return named


def _styles(
    matches: Sequence[Match], settings: MoveSettings, pool: Pool | None, deadline: float
) -> dict[str, tuple[MoveManifest, list[Match]]]:
    if pool:
        refuse_another_game(pool, matches[0])
        deadline -= SHARE_TO_PLAY * (deadline - time.monotonic())
    whole, style_of = train_moves(matches, settings, deadline)
    found: dict[str, tuple[MoveManifest, list[Match]]] = {}
    for number, taste in enumerate(whole.tastes):
        if own := [match for match, style in style_of.items() if style == number]:
            parts = {
                "tastes": (taste.model_copy(update={"share": 1.0}),),
                "doubts": (),
                "trained_on": trained_on(own),
                "quality": type(whole.quality)(seconds=whole.quality.seconds),
            }
            found[f"style-{len(found) + 1}"] = whole.model_copy(update=parts), own
    return found


def _in_words(name: str, bot: MoveManifest) -> str:
    main = max(bot.tastes, key=lambda taste: taste.share)
    lines = list(likings(main, bot, most=5))
    lines += [in_play(bot.quality.skill)] if bot.quality.skill else []
    return "\n  ".join(
        map(printable, [f"{name} ({count(bot.trained_on.matches, 'match')})", *lines])
    )
