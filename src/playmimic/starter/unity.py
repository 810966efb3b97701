"""A Unity project: it gets the package, and must then be built."""

import re
from collections.abc import Iterator
from pathlib import Path

from playmimic.starter.draft import (
    GAME_FILE,
    Draft,
    command_for,
    copy_addon,
    files_in,
    found_in,
    text_of,
)

PROJECT_FILE = "ProjectSettings/ProjectVersion.txt"
_PACKAGE = "org.playmimic.bridge"
_ASSEMBLY = "Playmimic.dll"
_USUAL_KEYS = ["w", "a", "s", "d", "space"]


def draft_unity(folder: Path) -> Draft:
    draft = Draft("a Unity project", "unity")
    manifest = folder / "Packages/manifest.json"
    is_listed = manifest.exists() and _PACKAGE in text_of(manifest)
    if not (is_listed or (folder / "Packages" / _PACKAGE).exists()):
        copy_addon("unity", folder / "Packages" / _PACKAGE)
        draft.done.append(f"Copied the package to Packages/{_PACKAGE}. An ordinary run ignores it.")
    bindings = "\n".join(map(text_of, files_in(folder / "Assets", ".inputactions")))
    code = "\n".join(map(text_of, files_in(folder / "Assets", ".cs")))
    keys = found_in(bindings, r"<Keyboard>/(\w+)") + found_in(
        code, r"\.(\w+)Key\.(?:is|was)Pressed"
    )
    keys = [key for key in dict.fromkeys(keys) if key not in ("escape", "anyKey")]
    keys += [f"{side} click" for side in found_in(bindings + code, r"\b(left|right)Button\b")]
    old = r'(?:Input|PlaymimicBridge)\.Get%s\w*\(\s*"([^"]+)"'
    axes, buttons = (found_in(code, old % kind) for kind in ("Axis", "Button"))
    built = next(_builds(folder), None)
    draft.values = {
        "program": command_for(built, folder) if built else f"Build/{folder.resolve().name}.exe",
        "keys": keys or (_USUAL_KEYS * (not (axes or buttons))),
        "mouse_look": bool(
            re.search(r"<(?:Mouse|Pointer)>/delta|Mouse\.current\.delta", bindings + code)
        ),
        "axes": axes,
        "buttons": buttons,
    }
    draft.guesses.append('The player is taken to be the object with the tag "Player".')
    if re.search(r"\bInput\.Get(?:Axis|Button)", code):
        draft.guesses.append("Replace Input with PlaymimicBridge before GetAxis and GetButton.")
    if not built:
        draft.need = (
            "Where is the build? Make a Development Build with the package in it, and put its path "
            f"into the command in {GAME_FILE}."
        )
    return draft


def _builds(folder: Path) -> Iterator[Path]:
    """Those that have the package."""
    for program in files_in(folder, ".exe", ".x86_64", depth=3):
        if (program.with_name(f"{program.stem}_Data") / "Managed" / _ASSEMBLY).exists():
            yield program
