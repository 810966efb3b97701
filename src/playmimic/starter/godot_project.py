"""Reading a Godot project's text files: its settings, its controls, and where its player is."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from playmimic.starter.draft import files_in, found_in, text_of

PROJECT_FILE = "project.godot"
_STRING = r"""\s*&?["']([^"']+)["']\s*"""
_KEYS = r"\b(?:KEY_|Key\.)([A-Z0-9]|(?i:space|enter|shift|ctrl|tab|up|down|left|right))\b"
_READS_INPUT = re.compile(r"\bInput\.(?:is_|get_|Is|Get)|\.is_action|\.IsAction")
_IS_A_BODY = re.compile(r"(?:Character|Rigid|Vehicle|Kinematic)Body|Area[23]D")
_IS_A_PLAYER = re.compile(r"player|hero|character|ship|car\b", re.IGNORECASE)


class Node(NamedTuple):
    path: str  # from its scene's root, which is "."
    kind: str
    script: str | None
    is_in_players_group: bool


class GodotProject:
    def __init__(self, folder: Path) -> None:
        self._folder, self._settings = folder, text_of(folder / PROJECT_FILE)
        self.scripts = {self._name(f): text_of(f) for f in files_in(folder, ".gd", ".cs")}
        self.scenes = {self._name(f): text_of(f) for f in files_in(folder, ".tscn")}
        self._code = re.sub(r"(?m)^\s*(#|//).*", "", "\n".join(self.scripts.values()))

    @property
    def version(self) -> int:
        return 4 if self._number("config_version", 0) >= 5 else 3

    @property
    def physics_rate(self) -> int:
        return self._number("common/physics_(?:ticks_per_second|fps)", 60)

    @property
    def aspect(self) -> float:
        size = "window/size/viewport_"
        return self._number(f"{size}width", 1152) / self._number(f"{size}height", 648)

    @cached_property
    def main_scene(self) -> str | None:
        name = self._setting("run/main_scene")
        heads = {path: text.partition("\n")[0] for path, text in self.scenes.items()}
        return next((path for path, head in heads.items() if f'uid="{name}"' in head), name)

    @cached_property
    def axes(self) -> dict[str, list[str]]:
        ends = found_in(self._code, rf"(?:get_axis|GetAxis)\({_STRING},{_STRING}")
        for four in found_in(self._code, rf"(?:get_vector|GetVector)\({','.join([_STRING] * 4)}"):
            ends += [four[:2], four[2:]]
        known = (pair for pair in ends if set(pair) <= {*self.actions})
        return {f"{low}/{high}": [low, high] for low, high in known}

    @cached_property
    def actions(self) -> list[str]:
        """The project's own, and those of Godot's that its scripts name."""
        section = self._settings.partition("\n[input]")[2].partition("\n[")[0]
        own = found_in(section, r'(?m)^"?([^"=\n{}]+)"?=\{')
        usual = r"""["'](ui_(?:left|right|up|down|accept|select|cancel))["']"""
        return [*dict.fromkeys([*own, *found_in(self._code, usual)])]

    @property
    def keys(self) -> list[str]:
        """That its scripts ask for by themselves."""
        keys = dict.fromkeys(f"key {name.title()}" for name in found_in(self._code, _KEYS))
        clicks = found_in(self._code, r"MOUSE_BUTTON_(LEFT|RIGHT)")
        return [*keys, *(f"{side.lower()} click" for side in clicks)]

    @property
    def has_mouse_look(self) -> bool:
        return "InputEventMouseMotion" in self._code and "relative" in self._code.lower()

    @property
    def aims_with_the_pointer(self) -> bool:
        return bool(re.search(r"get_\w*mouse_position|Get\w*MousePosition", self._code))

    def leads_to(self, scene: str | None, other: str) -> bool:
        """Whether a scene, or a script of it, names another."""
        scripts = (self.scripts.get(one.script or "", "") for one in self._nodes(scene))
        return any(other in text for text in (self.scenes.get(scene or "", ""), *scripts))

    def has_the_addons_node(self, scene: str | None) -> bool:
        return any((one.script or "").endswith("/playmimic.gd") for one in self._nodes(scene))

    def player_in(self, scene: str | None) -> str | None:
        """A node that reads the input and can move. A wrong guess would look stuck for good."""

        def likeness(node: Node) -> int:
            code = self.scripts.get(node.script or "", "")
            signs = _IS_A_BODY.match(node.kind), _IS_A_PLAYER.search(node.path.rpartition("/")[2])
            moves = re.search(r"\b(?:global_)?position(?:\.[xyz])? *[-+]=", code)
            is_steered = _READS_INPUT.search(code) and node.kind.endswith(("2D", "3D"))
            return 4 * node.is_in_players_group + sum(map(bool, (*signs, moves))) * bool(is_steered)

        best = max(
            (one for one in self._nodes(scene) if one.path != "."), key=likeness, default=None
        )
        return best.path if best and likeness(best) else None

    def _nodes(self, scene: str | None, depth: int = 0) -> Iterator[Node]:
        """With those of the scenes that it instances."""
        text = self.scenes.get(scene or "", "") if depth < 8 else ""
        heads = map(_attributes, re.findall(r"(?m)^\[ext_resource (.*)\]", text))
        files = {head.get("id"): head.get("path") for head in heads}
        for head, body in re.findall(r"(?ms)^\[node ([^\n]*)(.*?)(?=^\[|\Z)", text):
            given = _attributes(head)
            path = f"{given['parent']}/{given.get('name')}" if "parent" in given else "."
            inner = [*self._nodes(files.get(_resource(head, "instance=")), depth + 1)]
            base = inner[0] if inner else Node(".", "", None, False)
            yield Node(
                path := path.removeprefix("./"),
                given.get("type", base.kind),
                files.get(_resource(body, "(?m)^script = ")) or base.script,
                base.is_in_players_group or bool(re.search(r'groups=\[.*"player"', head)),
            )
            yield from (
                one._replace(path=f"{path}/{one.path}".removeprefix("./")) for one in inner[1:]
            )

    def _setting(self, name: str) -> str | None:
        found = re.search(rf'(?m)^{name} *= *"?([^"\n]*)', self._settings)
        return found[1] if found else None

    def _number(self, name: str, default: int) -> int:
        digits = re.match(r"\d+", self._setting(name) or "")
        return (digits and int(digits[0])) or default

    def _name(self, file: Path) -> str:
        return f"res://{file.relative_to(self._folder).as_posix()}"


def _attributes(head: str) -> dict[str, str]:
    return {key: value.strip('"') for key, value in re.findall(r'(\w+)=("[^"]*"|\w+)', head)}


def _resource(text: str, before: str) -> str:
    found = re.search(rf'{before}ExtResource\( *"?([^") ]+)', text)
    return found[1] if found else ""
