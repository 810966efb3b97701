"""Godot 4 projects in a test's folder."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.command import REPOSITORY
from tests.display import need

EXAMPLE = REPOSITORY / "engines/godot4"
PRESET = """[preset.0]
name="Linux"
platform="Linux"
export_filter="all_resources"
include_filter=""
exclude_filter=""

[preset.0.options]
custom_template/debug={template}
texture_format/s3tc_bptc=true
"""


@pytest.fixture
def godot(tmp_path, monkeypatch):
    """On PATH, with its own folders in the test's."""
    monkeypatch.setenv("PATH", str(Path(need("godot")).parent), prepend=":")
    for name in "XDG_DATA_HOME", "XDG_CONFIG_HOME":
        monkeypatch.setenv(name, str(tmp_path / "home"))


@pytest.fixture
def yard(godot, tmp_path):
    return shutil.copytree(EXAMPLE, tmp_path / "yard", ignore=shutil.ignore_patterns(".godot"))


@pytest.fixture
def hall(godot, tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("hall"), tmp_path / "hall")
    shutil.copytree(EXAMPLE / "addons", folder / "addons")
    for name in "headless.toml", "yard.toml":
        shutil.copy(EXAMPLE / name, folder / name.replace("yard", "window"))
    return folder


def extend(file, text):
    with file.open("a") as script:
        script.write(f"\n\n{text}\n")


def export(project, program):
    template = json.dumps(need("godot-template-debug"))
    (project / "export_presets.cfg").write_text(PRESET.format(template=template))
    program.parent.mkdir()
    call = "godot", "--headless", "--export-debug", "Linux", program
    subprocess.run(call, cwd=project, check=True, capture_output=True)
