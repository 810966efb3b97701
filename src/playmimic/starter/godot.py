"""A Godot project: it gets the add-on, and none of its own files is changed."""

import os
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from playmimic.core.constants import DEFAULTS_FILE
from playmimic.core.progress import progress
from playmimic.core.words import count
from playmimic.starter.draft import GAME_FILE, Draft, copy_addon
from playmimic.starter.godot_project import GodotProject

_ADDON = Path("addons/playmimic")
_NOT_PLAY = re.compile(
    r"quit|exit|pause|menu|cancel|escape|fullscreen|screenshot|debug|console|mute|mouse_capture",
    re.IGNORECASE,
)
_STEPS_A_SECOND, _PIXELS = 20, 200 * 150
_NAMES = {3: ("godot3", "godot"), 4: ("godot4", "godot")}


def draft_godot(folder: Path) -> Draft:
    project = GodotProject(folder)
    draft = Draft(f"a Godot {project.version} project", f"godot{project.version}")
    is_copied = not (folder / _ADDON).exists()
    if is_copied:
        copy_addon(f"godot{project.version}/{_ADDON}", folder / _ADDON)
        draft.done.append(f"Copied the add-on to {_ADDON.as_posix()}. An ordinary run ignores it.")
    program = _find_godot(project.version)
    draft.values = {"program": program or "godot", "rate": str(project.physics_rate)}
    if project.version == 4:
        _describe(project, draft)
        if not (folder / _ADDON / "launch.gd").exists():
            draft.need = (
                f"{_ADDON.as_posix()} is of an earlier playmimic. Replace it with this one's."
            )
        elif program and (is_copied or not (folder / ".godot").exists()):
            _import(program, folder)
    elif not project.has_the_addons_node(project.main_scene):
        draft.need = (
            "Godot 3 needs a Playmimic node in the main scene, with the player and controls."
        )
    if not program:
        need = f"Where is Godot {project.version}? Put its path into the command in {GAME_FILE}"
        draft.need = (
            need + ", and run it once with --headless --import" * (project.version == 4) + "."
        )
    return draft


def _describe(project: GodotProject, draft: Draft) -> None:
    players = {scene: path for scene in project.scenes if (path := project.player_in(scene))}
    first = project.main_scene
    if players and first not in players and not project.has_the_addons_node(first):
        first = max(players, key=lambda scene: project.leads_to(project.main_scene, scene))
        draft.guesses.append(f"Matches start in {first}, since the main scene has no player.")
    if others := [scene for scene in players if scene != first]:
        draft.guesses.append(
            f"{DEFAULTS_FILE} has jobs for {count(len(others), 'other scene')}, as comments."
        )
    axes = project.axes
    actions = [name for name in project.actions if all(name not in ends for ends in axes.values())]
    buttons = [name for name in actions if not _NOT_PLAY.search(name)] + project.keys
    draft.values |= {
        "scene": first if first != project.main_scene else None,
        "other_scenes": others,
        "has_node": project.has_the_addons_node(first),
        "player": players.get(first or ""),
        "frames_per_step": max(project.physics_rate // _STEPS_A_SECOND, 1),
        "picture_size": [round((_PIXELS * project.aspect**power) ** 0.5) for power in (1, -1)],
        "axes": axes,
        "buttons": buttons,
        "left_out": [name for name in actions if name not in buttons],
        "mouse_look": project.has_mouse_look,
    }
    if draft.values["has_node"]:
        return
    if not first:
        draft.need = f"Which scene is to be played? Set scene in {GAME_FILE}."
    elif not (axes or buttons or project.has_mouse_look):
        draft.need = f"Which controls does the game have? Set axes or buttons in {GAME_FILE}."
    if player := draft.values["player"]:
        draft.guesses.append(f'The player is taken to be the node "{player}".')
    else:
        draft.guesses.append("No player was found. Set player_path, for maps and stuck players.")
    if project.aims_with_the_pointer:
        draft.guesses.append("The game reads the pointer's place, which only a [window] can play.")


def _find_godot(version: int) -> str | None:
    """As it is to stand in the command."""
    folders = map(Path, filter(None, os.get_exec_path()))
    downloads = [file.name for at in folders for file in sorted(at.glob(f"Godot_v{version}*"))]
    for name in filter(None, (os.environ.get("GODOT"), *_NAMES[version], *reversed(downloads))):
        with suppress(OSError, subprocess.SubprocessError):
            call = shutil.which(name) or name, "--version"
            told = subprocess.run(call, capture_output=True, timeout=30, check=False).stdout
            if re.search(rb"(?m)^%d\." % version, told):
                return name
    return None


def _import(program: str, folder: Path) -> None:
    """Until then, Godot knows none of the project's classes or pictures."""
    with progress("Letting Godot import the project"):
        call = shutil.which(program) or program, "--headless", "--import"
        subprocess.run(call, cwd=folder, capture_output=True, check=False)
