"""The bot's file: a zip of a JSON manifest and an ONNX network. Neither can hold code."""

import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from playmimic.bots.manifest import VERSION, Manifest
from playmimic.core.errors import InputError
from playmimic.core.files import make_folder, replacing

_MANIFEST = "manifest.json"
_NETWORK = "network.onnx"


@dataclass(frozen=True)
class BotFile:
    manifest: Manifest
    network: bytes

    def save(self, path: Path) -> None:
        make_folder(path.parent)
        with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
            # A bare ZipInfo has a fixed date, so that equal bots are equal files.
            archive.writestr(zipfile.ZipInfo(_MANIFEST), self.manifest.model_dump_json(indent=1))
            archive.writestr(zipfile.ZipInfo(_NETWORK), self.network)


def read_bot(path: Path) -> BotFile:
    if not path.is_file():
        problem = "is a folder" if path.is_dir() else "does not exist"
        raise InputError(f"The bot {path} {problem}. `playmimic train` makes a bot's file.")
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = archive.read(_MANIFEST)
            version = int(json.loads(manifest)["version"])
            if version <= VERSION:
                return BotFile(Manifest.model_validate_json(manifest), archive.read(_NETWORK))
    except PermissionError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        OSError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise damaged(path, error) from error
    raise InputError(
        f"{path} has format version {version}, and this playmimic reads up to {VERSION}. "
        "Install a newer playmimic."
    )


def damaged(path: Path, error: Exception) -> InputError:
    cause = "its manifest cannot be read" if isinstance(error, ValidationError) else str(error)
    return InputError(
        f"{path} is damaged, or is not a bot's file ({cause:.80}). Copy or train it again."
    )
