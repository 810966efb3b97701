"""Telling what kind of game a folder holds, and writing its two files."""

import json
import shlex
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from playmimic.core.constants import DEFAULTS_FILE
from playmimic.core.errors import InputError
from playmimic.core.files import write_bytes, write_text
from playmimic.core.words import printable
from playmimic.starter import godot_project, unity
from playmimic.starter.draft import GAME_FILE, Draft
from playmimic.starter.files import draft_file, find_game
from playmimic.starter.godot import draft_godot

_HISTORY = "playtests"


def set_up(given: Path) -> tuple[str, str | None]:
    """What was done, in words, and what is still needed before `check` can pass."""
    if not given.exists():
        raise InputError(f"{given} does not exist.")
    folder = given if given.is_dir() else given.parent
    for name in GAME_FILE, DEFAULTS_FILE:
        if (folder / name).exists():
            raise InputError(f"{folder / name} is there already. Move it, to write a new one.")
    draft = _draft(given, folder)
    templates = {DEFAULTS_FILE: "playmimic"}
    if draft.template:
        templates = {GAME_FILE: draft.template} | templates
    for name, template in templates.items():
        write_text(folder / name, _render(template, draft))
    if (folder / godot_project.PROJECT_FILE).exists():
        write_bytes(
            folder / _HISTORY / ".gdignore", b""
        )  # Or clips would be exported with the game.
    steps = [f"cd {shlex.quote(str(folder))}"] * (folder.resolve() != Path.cwd().resolve())
    lines = [
        f"Found {draft.what}.",
        *draft.done,
        f"Wrote {' and '.join(templates)}.",
        *(f"  {guess}" for guess in draft.guesses),
        "Next:",
        *(f"  {step}" for step in (*steps, "playmimic check", "playmimic suite --build 1")),
    ]
    return "\n".join(map(printable, lines)), draft.need


def _draft(given: Path, folder: Path) -> Draft:
    if given.name == godot_project.PROJECT_FILE or (given / godot_project.PROJECT_FILE).exists():
        return draft_godot(folder)
    if (given / unity.PROJECT_FILE).exists():
        return unity.draft_unity(folder)
    return draft_file(find_game(folder) if given.is_dir() else given, folder)


def _render(template: str, draft: Draft) -> str:
    templates = Environment(
        loader=PackageLoader(__package__),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["toml"] = _as_toml
    values = {"other_scenes": (), "draft": draft, "history": _HISTORY} | draft.values
    return templates.get_template(f"{template}.toml").render(values)


def _as_toml(value: Any) -> str:
    """TOML writes texts, lists and truth values as JSON does."""
    return json.dumps(value, ensure_ascii=False)
