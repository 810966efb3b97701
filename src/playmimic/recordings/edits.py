"""A folder's edits.toml: what to leave out, trim and label, while the files stay as they are."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt, ValidationError

from playmimic.core.errors import InputError
from playmimic.core.text import read_toml
from playmimic.core.words import did_you_mean, shortened
from playmimic.recordings.edited import EditedMatch
from playmimic.recordings.match import Edit, Match
from playmimic.recordings.schema import SEALED

EDITS_FILE = "edits.toml"
_Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]


class _Edits(BaseModel):
    model_config = ConfigDict(extra="forbid")

    leave_out: _Names = ()
    without: _Names = ()
    action_lag: int = 0
    keep: dict[str, tuple[NonNegativeInt, NonNegativeInt]] = Field(default_factory=dict)
    players: dict[str, _Names] = Field(default_factory=dict)


def with_edits(folder: Path, matches: list[Match]) -> list[Match]:
    if not (matches and (path := folder / EDITS_FILE).exists()):
        return matches
    edits = _read(path)
    _refuse_unknown_names(path, edits, matches)
    edited: list[Match] = []
    for match in matches:
        if _is_among(match, edits.leave_out):
            continue
        keep = next((span for name, span in edits.keep.items() if _is_among(match, [name])), None)
        player = next((who for who, own in edits.players.items() if _is_among(match, own)), None)
        edit = Edit(keep, edits.without, edits.action_lag, player)
        if edit == Edit():
            edited.append(match)
        elif len(changed := EditedMatch(match, edit)) or not len(match):
            edited.append(changed)
    if not edited:
        raise InputError(f"{path} leaves every match out.")
    return edited


def _read(path: Path) -> _Edits:
    given = {_plain(key): value for key, value in read_toml(path).items()}
    # A line that is added at the end of the file belongs to its last table.
    for table, inner in given.items():
        for key in inner if isinstance(inner, dict) else ():
            if _plain(key) in _Edits.model_fields:
                raise InputError(f'In {path}, "{key}" stands under [{table}]. Move it to the top.')
    try:
        edits = _Edits.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][0]).replace("_", "-")
        if first["type"] == "extra_forbidden":
            known = [name.replace("_", "-") for name in _Edits.model_fields]
            raise InputError(
                f'{path} has "{key}", which is no edit.{did_you_mean(key, known)}'
            ) from error
        raise InputError(
            f'In {path}, "{key}" holds {shortened(repr(first["input"]), 60)}: {first["msg"]}.'
        ) from error
    if backward := next((name for name, (a, b) in edits.keep.items() if a >= b), None):
        raise InputError(f'In {path}, "{backward}" must keep [FIRST, LAST], in rising steps.')
    return edits


def _plain(key: str) -> str:
    return key.lower().replace("-", "_")


def _is_among(match: Match, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(match.path.stem, each.strip().removesuffix(SEALED)) for each in patterns)


def _refuse_unknown_names(path: Path, edits: _Edits, matches: Sequence[Match]) -> None:
    """A slip of the pen would otherwise leave in what the user believes to be out."""
    for name in (
        *edits.leave_out,
        *edits.keep,
        *(n for own in edits.players.values() for n in own),
    ):
        if not any(_is_among(match, [name]) for match in matches):
            raise InputError(f'{path} names the match "{name}", which is not in its folder.')
    channels = {channel for match in matches for channel in match.spec.observation}
    known = {each.name for each in channels}
    known |= {label for each in channels if each.role == "numbers" for label in each.labels}
    if unknown := next((name for name in edits.without if name not in known), None):
        raise InputError(
            f'{path} names "{unknown}", which is no channel or value of these recordings.'
            + did_you_mean(unknown, known)
        )
    if any({each.name for each in match.spec.observation} <= {*edits.without} for match in matches):
        raise InputError(f"{path} leaves no channel, so a bot would see nothing at all.")
