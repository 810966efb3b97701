"""Finding SuperTuxKart's data, and giving the engine a home apart from the user's own game."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from playmimic.core.errors import InputError

KART = "tux"

_VERSION_FILE = "supertuxkart.1.4"
_USUAL_PLACES = (
    "/usr/share/games/supertuxkart/data",
    "/usr/share/supertuxkart/data",
    "/usr/local/share/supertuxkart/data",
)
_MARGIN_METRES = 10  # A kart can drive closer to a wall than the AI's map goes.


def find_data(given: str | os.PathLike[str] | None = None) -> Path:
    places = _USUAL_PLACES if given is None else (Path(given).expanduser(), Path(given, "data"))
    for place in places:
        if Path(place, _VERSION_FILE).is_file():
            return Path(place).resolve()
    raise InputError(
        f"SuperTuxKart 1.4's data is not in {places[0]}: install it (on Debian 12: apt install "
        f"supertuxkart-data), or give the folder that holds {_VERSION_FILE} with --set data=DIR."
    )


def arenas(data: Path) -> list[str]:
    """The tracks that are made for battles, and that the AI has a map of."""
    folders = (path.parent for path in data.glob("tracks/*/navmesh.xml"))
    return sorted(
        folder.name
        for folder in folders
        if ElementTree.parse(folder / "track.xml").getroot().get("arena") == "Y"
    )


def starting_places(data: Path, track: str) -> int:
    return len(ElementTree.parse(data / "tracks" / track / "scene.xml").findall("start"))


def bounds(data: Path, track: str) -> NDArray[np.float32]:
    """Rows of the lowest and the highest x and y on the map. The engine calls that y "z"."""
    vertices = ElementTree.parse(data / "tracks" / track / "navmesh.xml").iter("vertex")
    points = np.array([(vertex.get("x"), vertex.get("z")) for vertex in vertices], np.float32)
    low, high = points.min(axis=0) - _MARGIN_METRES, points.max(axis=0) + _MARGIN_METRES
    return np.array([np.floor(low), np.ceil(high)], np.float32)


def private_home(data: Path) -> Path:
    """A folder in the user's cache for the engine's settings and shaders, with links to `data`."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
    home = cache / "playmimic" / f"stk-{hashlib.sha256(bytes(data)).hexdigest()[:8]}"
    (home / "data" / "karts").mkdir(parents=True, exist_ok=True)
    # The engine loads every kart that it finds, which would be half of its time to start.
    wanted = [path for path in data.iterdir() if path.name != "karts"] + [data / "karts" / KART]
    for path in wanted:
        with suppress(FileExistsError):
            (home / "data" / path.relative_to(data)).symlink_to(path)
    return home
