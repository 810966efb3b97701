"""The bot's file: a zip of a JSON manifest and any ONNX network. Neither can hold code."""

import json
import re
import shutil
import zipfile
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import get_args

from pydantic import ValidationError

from playmimic.agents.bots.manifest import VERSION, Manifest
from playmimic.agents.bots.moves.manifest import MoveManifest, MoveMethod
from playmimic.core.errors import InputError, too_new
from playmimic.core.files import atomic_write, has_signature, make_folder
from playmimic.core.limits import (
    MAX_COMPRESSION,
    MAX_MANIFEST_BYTES,
    MAX_NETWORK_BYTES,
    check_limit,
    limit_error_in,
)
from playmimic.core.progress import remark
from playmimic.core.words import natural_key, shortened

_MANIFEST = "manifest.json"
_NETWORK = "network.onnx"
_KEPT = re.compile(r"\.earlier-\d+$")


@dataclass(frozen=True)
class BotFile:
    manifest: Manifest
    network: bytes

    def save(self, path: Path) -> None:
        _save(path, self.manifest, {_NETWORK: self.network})


@dataclass(frozen=True)
class MoveFile:
    manifest: MoveManifest

    def save(self, path: Path) -> None:
        _save(path, self.manifest, {})


def _save(path: Path, manifest: Manifest | MoveManifest, others: dict[str, bytes]) -> None:
    members = {_MANIFEST: manifest.model_dump_json(indent=1).encode(), **others}
    make_folder(path.parent)
    with atomic_write(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, data in members.items():
            # A bare ZipInfo has a fixed date, so that equal bots are equal files.
            archive.writestr(zipfile.ZipInfo(name), data)


def keep_earlier(path: Path) -> None:
    """Copy whatever is at `path` to a name of its own, before a new bot is saved there."""
    if path.is_file() and path.stat().st_size:
        names = (path.with_stem(f"{path.stem}.earlier-{number}") for number in count(1))
        kept = next(name for name in names if not name.exists())
        with atomic_write(kept) as draft:
            shutil.copyfile(path, draft)
        remark(f"The earlier {path.name} is kept as {kept}.")


def bots_in(folder: Path) -> list[Path]:
    """Without those that were kept when others took their names."""
    bots = (path for path in folder.glob("[!.]*.bot") if not _KEPT.search(path.stem))
    return sorted(bots, key=lambda path: natural_key(path.name))


def refuse_to_replace(out: Path) -> None:
    """Only an earlier bot gives up its name, though it may be a damaged or a newer one."""
    if out.is_dir():
        raise InputError(f"{out} is a folder. --out names the bot's file, such as driver.bot.")
    has_content = out.exists() and out.stat().st_size
    if has_content and not (out.suffix == ".bot" and has_signature(out, b"PK")):
        try:
            read_bot(out)
        except InputError as error:
            raise InputError(f"{out} exists and is not a bot. Give another --out.") from error


def read_bot(path: Path) -> BotFile | MoveFile:
    if not path.is_file():
        problem = "is a folder" if path.is_dir() else "does not exist"
        raise InputError(f"The bot {path} {problem}. `playmimic train` makes a bot's file.")
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = _member(archive, _MANIFEST, MAX_MANIFEST_BYTES)
            fields = json.loads(manifest)
            version = int(fields["version"])
            if version <= VERSION and fields["method"] in get_args(MoveMethod):
                return MoveFile(MoveManifest.model_validate_json(manifest))
            if version <= VERSION:
                network = _member(archive, _NETWORK, MAX_NETWORK_BYTES)
                return BotFile(Manifest.model_validate_json(manifest), network)
    except (PermissionError, MemoryError):
        raise
    except Exception as error:  # zipfile, zlib, json and pydantic share no narrower base.
        raise damaged(path, error) from error
    raise too_new(path, version, VERSION)


def _member(archive: zipfile.ZipFile, name: str, largest: int) -> bytes:
    member = archive.getinfo(name)
    # The other methods unpack all that they are given, whatever size the archive declares.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is packed by an unusual method")
    packed = min(member.compress_size, Path(str(archive.filename)).stat().st_size)
    limit = min(largest, max(MAX_COMPRESSION * packed, 1 << 24))
    check_limit(limit, member.file_size, "bytes", name)
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def damaged(path: Path, error: Exception) -> InputError:
    if limit := limit_error_in(error):
        return InputError(f"{path} is too large to read: {limit}.")
    cause = "its manifest cannot be read" if isinstance(error, ValidationError) else str(error)
    return InputError(
        f"{path} is damaged, or is not a bot's file ({shortened(cause, 80)}). "
        "Copy or train it again."
    )
