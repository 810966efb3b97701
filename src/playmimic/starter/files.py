"""A game that is one file: a web page, a program, or Python."""

import ast
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from playmimic.core.errors import InputError
from playmimic.core.files import has_signature
from playmimic.core.words import quoted
from playmimic.starter.draft import Draft, command_for, files_in, found_in, text_of

_PAGES, _PROGRAMS = (".html", ".htm"), (".exe", ".x86_64", ".appimage", ".sh", "")
_NOT_A_GAME = re.compile(r"crash|unins|setup|install|redist|\.console\.|^configure$", re.IGNORECASE)
_OPENS_A_WINDOW = re.compile(
    r"display\.set_mode|pyglet\.window|arcade\.(?:Window|run)|pyxel\.|Tk\("
)
_USUAL_KEYS = ["Left", "Right", "Up", "Down", "w", "a", "s", "d", "space", "Return"]
_PYGAME_KEYS = {name.upper(): name for name in _USUAL_KEYS}
_PYGAME_KEYS |= {"LSHIFT": "Shift_L", "LCTRL": "Control_L", "TAB": "Tab"}
_USUAL_STEMS = "index", "main", "game", "__main__"


def find_game(folder: Path) -> Path:
    """Each kind in turn, since a game's folder often has a page or a script beside its program."""
    scripts = files_in(folder, ".py", depth=1)
    kinds = (
        [file for file in scripts if any(_environments(file))],
        [file for file in files_in(folder, *_PROGRAMS, depth=0) if _is_a_program(file)],
        [file for file in scripts if _OPENS_A_WINDOW.search(text_of(file))],
        [file for file in files_in(folder, *_PAGES, depth=2) if _is_a_games_page(file)],
        [file for file in files_in(folder, *_PROGRAMS, depth=0) if _is_executable(file)],
    )
    if not (found := next(filter(None, kinds), None)):
        raise InputError(
            f"No Godot or Unity project, web page, program or Python game was found in {folder}. "
            "Which file starts the game? Give it to `playmimic init`."
        )
    found = [file for file in found if len(file.parts) == len(found[0].parts)]
    if len(usual := [file for file in found if file.stem in _USUAL_STEMS] or found) > 1:
        names = quoted(file.relative_to(folder).as_posix() for file in usual[:10])
        raise InputError(f"Which of {names} starts the game? Give it to `playmimic init`.")
    return usual[0]


def draft_file(file: Path, folder: Path) -> Draft:
    name, ending = file.relative_to(folder).as_posix(), file.suffix.lower()
    if ending in _PAGES:
        text = text_of(file)
        hosts = found_in(text, r"""(?i)<script[^>]+src=["']?(?:https?:)?//([\w.-]+)""")
        draft = Draft(f"the web page {name}", "browser", {"url": name, "hosts": hosts})
        draft.guesses += [
            f"It loads scripts from {quoted(hosts)}. Set allow if it needs them."
        ] * bool(hosts)
        return draft
    if ending == ".py" and (classes := [*_environments(file)]):
        guess = f"It also has {quoted(classes[:-1])}. Change game to play one of those."
        game = f"{name}:{classes[-1]}"
        return Draft(
            f"the environment {game}", None, game=game, guesses=[guess] * (len(classes) > 1)
        )
    command, keys = [command_for(file, folder)], list[str]()
    if ending == ".py":
        code = "\n".join(map(text_of, files_in(file.parent, ".py", depth=2)))
        command, keys = [sys.executable, name], found_in(code, r"\bK_([a-z0-9]|[A-Z]+)\b")
        keys = [_PYGAME_KEYS.get(key, key) for key in keys if len(key) == 1 or key in _PYGAME_KEYS]
    elif not (_is_executable(file) or has_signature(file, b"\x7fELF")):
        raise InputError(f"{file} is no web page, program or Python file.")
    values = {"command": command, "keys": keys or _USUAL_KEYS}
    draft = Draft(f"the program {name}", "window", values, is_real_time=True)
    draft.guesses.append("The keys are a guess. If it starts with a menu, set menus too.")
    if ending == ".exe" and sys.platform != "win32":
        draft.need = (
            f'{name} is for Windows. Test it there, or put "wine" before it in the command.'
        )
    elif ending != ".py" and not _is_executable(file):
        draft.need = f"{name} may not be run. Make it executable, with chmod +x."
    return draft


def _environments(file: Path) -> Iterator[str]:
    """The names of its Gymnasium classes, and of functions that make one. It is never run."""
    bases = {"Env"}
    with suppress(SyntaxError, ValueError):
        for node in ast.parse(file.read_bytes()).body:
            if isinstance(node, ast.ClassDef) and bases.intersection(map(_last_name, node.bases)):
                bases.add(node.name)
            elif not (isinstance(node, ast.FunctionDef) and _makes_one(node)):
                continue
            yield from [node.name] * (not node.name.startswith("_"))


def _makes_one(function: ast.FunctionDef) -> bool:
    needs_nothing = len(function.args.args) == len(function.args.defaults)
    code = ast.unparse(function)
    return needs_nothing and "return " in code and bool(re.search(r"gym\w*\.make\(", code))


def _last_name(expression: ast.expr) -> str:
    return ast.unparse(expression).partition("[")[0].rpartition(".")[2]


def _is_a_program(file: Path) -> bool:
    is_compiled = file.is_file() and (has_signature(file, b"\x7fELF") or has_signature(file, b"MZ"))
    return is_compiled and not _NOT_A_GAME.search(file.name)


def _is_executable(file: Path) -> bool:
    if sys.platform == "win32" or file.suffix.lower() == ".exe":
        return file.suffix.lower() in (".exe", ".bat")
    return os.access(file, os.X_OK) and not _NOT_A_GAME.search(file.name)


def _is_a_games_page(file: Path) -> bool:
    text = text_of(file).lower()
    return "<script" in text and "<b>playmimic</b>" not in text
