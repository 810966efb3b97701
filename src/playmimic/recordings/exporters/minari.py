"""Writing a Minari data set, through Minari itself. It holds an episode in memory."""

import os
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import minari
import numpy as np
from gymnasium import spaces
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage

from playmimic.core.errors import InputError
from playmimic.core.progress import Advance
from playmimic.core.spaces import space_of
from playmimic.core.spec import Spec, nest, split
from playmimic.core.words import quoted
from playmimic.recordings.importers.minari import HDF5_FILE, OURS
from playmimic.recordings.match import Match

_NOT_IN_HDF5 = re.compile("[\0\ud800-\udfff]")
_BLOCK = 1 << 20
_OVERHEAD = 64 << 10  # of each array in HDF5


def write_minari(matches: Sequence[Match], folder: Path, name: str, advance: Advance) -> None:
    spec = matches[0].spec
    if nested := [c.name for c in (*spec.observation, *spec.action) if "/" in c.name]:
        raise InputError(f'Minari cannot keep a name with "/": {quoted(nested)}. Export to CSV.')
    texts = {name: _text_space(matches, name) for name in spec.text_names}
    with warnings.catch_warnings(action="ignore"):  # of infinite limits
        sides = space_of(spec.observation, texts), space_of(spec.action, {})
    # JPEG would spoil depth, and a picture a second time.
    data = folder.absolute() / "data"  # Minari joins a relative path to itself.
    storage = MinariStorage.new(data, *sides, jpeg_encoding=False)
    name = re.sub(r"[^-\w]", "_", name)
    name = name if re.search(r".-v\d+$", name) else f"{name}-v0"
    ours = spec.model_dump(mode="json", exclude={"observation", "action"})
    storage.update_metadata({"dataset_id": name, "minari_version": minari.__version__, OURS: ours})
    for number, match in enumerate(matches):
        advance(number / len(matches))
        episode = _buffer(number, match, spec)
        _try_room(data / HDF5_FILE, _room_for(vars(episode)))
        storage.update_episodes([episode])


def _text_space(matches: Sequence[Match], name: str) -> spaces.Text:
    longest, letters = 1, set[str]()
    for match in matches:
        for text in set(match.texts(name)):
            if odd := _NOT_IN_HDF5.search(text):
                raise InputError(
                    f'In {match.path}, "{name}" holds the character {odd[0]!a}, which Minari '
                    "cannot keep. Export to CSV, or leave the channel out in edits.toml."
                )
            longest = max(longest, len(text))
            letters.update(text)
    return spaces.Text(longest, min_length=0, charset="".join(sorted(letters)) or " ")


def _room_for(part: Any) -> int:
    """At most. HDF5 pads an array to whole chunks, and a text to whole blocks."""
    if isinstance(part, dict | tuple):
        return sum(map(_room_for, part.values() if isinstance(part, dict) else part))
    if isinstance(part, list):
        return _OVERHEAD + 2 * sum(32 + 4 * len(one) if isinstance(one, str) else 8 for one in part)
    return _OVERHEAD + 2 * np.asarray(part).nbytes


def _try_room(path: Path, size: int) -> None:
    """Raises OSError where the file cannot grow so much. HDF5 would crash the process instead."""
    length, block = path.stat().st_size, os.urandom(min(size, _BLOCK))  # No disk compresses that.
    try:
        with path.open("ab") as file:
            for _ in range(0, size, len(block)):
                file.write(block)
    finally:
        os.truncate(path, length)


def _buffer(number: int, match: Match, spec: Spec) -> EpisodeBuffer:
    track, steps = match.read_track(), len(match)
    # Minari needs an observation after the last action. Where there is none, the last stands in.
    rows = np.minimum(np.arange(steps + 1), len(track.rewards) - 1)
    arrays = match.spec.without_text().observation
    seen: dict[str, Any] = {c.name: np.empty((steps + 1, *c.shape), c.dtype) for c in arrays}
    for t, row in enumerate(rows):
        for name, values in split(arrays, match.observation(row)).items():
            seen[name][t] = values
    for name in spec.text_names:
        texts = match.texts(name)
        seen[name] = [texts[row] for row in rows]
    is_last = np.arange(steps) == steps - 1
    has_ended = match.outcome.ending == "finished" and not match.outcome.out_of_time
    positions = match.read_coordinates()
    return EpisodeBuffer(
        id=number,
        seed=match.seed,
        observations=nest(spec.observation, seen),
        actions=nest(spec.action, track.actions),
        rewards=track.earnings.tolist(),
        terminations=(is_last & has_ended).tolist(),
        truncations=(is_last & (not has_ended)).tolist(),
        infos={} if positions is None else {"position": positions[rows]},
    )
