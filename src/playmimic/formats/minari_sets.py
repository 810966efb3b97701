"""Minari's data sets, in and out, through Minari itself. It holds an episode in memory."""

import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import minari
import numpy as np
from gymnasium import spaces
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage
from minari.serialization import deserialize_space

from playmimic.core.arrays import Array, Values
from playmimic.core.errors import InputError, describe
from playmimic.core.game import Step
from playmimic.core.progress import Advance
from playmimic.core.spaces import channels_of, space_of
from playmimic.core.spec import Channels, Spec, nest, split
from playmimic.core.words import count, quoted
from playmimic.formats.source import DamagedError, Entry, Episode, Source
from playmimic.recordings.match import Match

_OURS = "playmimic"  # the key of what Minari has no place for


def open_minari(data: Path, advance: Advance) -> Source:
    try:
        about = MinariStorage.read_raw_metadata(data)
        # For a space that is missing, Minari would run whatever code the data set names.
        seen, done = (
            deserialize_space(about[f"{side}_space"]) for side in ("observation", "action")
        )
        storage = MinariStorage.read(data)
        if _predates_jpeg(about):
            storage = type(storage)(data, seen, done, jpeg_encoding=False)
        seen, notes = _without_text(seen)
        spec = Spec(
            **about.get(_OURS, {}),
            observation=channels_of(seen, "observation"),
            action=channels_of(done, "action"),
        )
        episodes = int(storage.total_episodes)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"The Minari data set {data} cannot be read: {describe(error)}") from error
    return Source(data, spec, _episodes(storage, episodes, spec, advance), notes=notes)


def _predates_jpeg(about: dict[str, Any]) -> bool:
    """Minari itself takes the raw pictures of its versions before 0.5.3 for JPEG."""
    version = [int(part) for part in re.findall(r"\d+", str(about.get("minari_version")))]
    return "jpeg_encoding" not in about and bool(version) and version < [0, 5, 3]


def _without_text(seen: Any) -> tuple[Any, list[str]]:
    """Such as the "mission" of MiniGrid, which no bot reads."""
    parts = seen.spaces if isinstance(seen, spaces.Dict) else {}
    texts = [name for name, part in parts.items() if isinstance(part, spaces.Text)]
    if not texts:
        return seen, []
    rest = spaces.Dict([(name, part) for name, part in parts.items() if name not in texts])
    return rest, [f"Text was left out of the observation: {quoted(texts)}."]


def _episodes(storage: Any, episodes: int, spec: Spec, advance: Advance) -> Iterator[Episode]:
    for number in range(episodes):
        advance(number / episodes, f"episode {number:,}")
        where = f"Episode {number} of {storage.data_path}"
        try:
            (episode,), (about,) = (
                storage.get_episodes([number]),
                storage.get_episode_metadata([number]),
            )
            seen = _rows(spec.observation, episode["observations"])
            done = _rows(spec.action, episode["actions"])
        except Exception as error:
            raise DamagedError(f"{where} cannot be read ({describe(error)}).") from error
        steps = len(episode["rewards"])
        if steps < about.get("total_steps", steps):
            raise InputError(
                f"{where} has {about['total_steps']:,} steps, of which Minari reads only "
                f"{steps:,}. Before 0.6 it cuts long Arrow episodes short: pip install -U minari"
            )
        for name, rows, due in (
            *((name, rows, steps + 1) for name, rows in seen.items()),
            *((name, rows, steps) for name, rows in done.items()),
        ):
            if len(rows) != due:
                raise InputError(
                    f'{where} has {count(steps, "step")} and {len(rows):,} of "{name}", so it '
                    "cannot be told which belong together."
                )
        yield Episode(_entries(episode, spec, seen, done), about.get("seed"))


def _rows(channels: Channels, whole: Any) -> Values:
    rows = {}
    for channel in channels:
        part = whole
        for key in channel.path:
            part = part[key]
        rows[channel.name] = np.asarray(part, channel.dtype).reshape(-1, *channel.shape)
    return rows


def _places(stored: Any) -> Array:
    """Minari gives a tuple (x, y) back as a dict: of columns from HDF5, of each row from Arrow."""
    if isinstance(stored, dict):
        return np.array([stored[key] for key in sorted(stored)]).T
    rows = np.asarray(stored)
    is_dicts = rows.ndim == 1 and all(isinstance(row, dict) for row in rows)
    return np.array([_places(row) for row in rows]) if is_dicts else rows


def _entries(episode: Any, spec: Spec, seen: Values, done: Values) -> Iterator[Entry]:
    steps = len(episode["rewards"])
    places = _places((episode["infos"] or {}).get("position"))
    has_places = places.shape == (steps + 1, 2) and places.dtype.kind in "iuf"
    for t in range(steps + 1 if steps else 0):
        is_known = has_places and np.isfinite(places[t]).all()
        step = Step(
            {name: rows[t, ...] for name, rows in seen.items()},
            reward=float(episode["rewards"][t - 1]) if t else 0.0,
            position=(float(places[t][0]), float(places[t][1])) if is_known else None,
            terminated=t == steps and bool(episode["terminations"][-1]),
            truncated=t == steps and bool(episode["truncations"][-1]),
        )
        yield step, {name: rows[t, ...] for name, rows in done.items()} if t < steps else None


def write_minari(matches: Sequence[Match], folder: Path, name: str, advance: Advance) -> None:
    spec = matches[0].spec
    if nested := [c.name for c in (*spec.observation, *spec.action) if "/" in c.name]:
        raise InputError(f'Minari cannot keep a name with "/": {quoted(nested)}. Export to CSV.')
    with warnings.catch_warnings(action="ignore"):  # of infinite limits
        sides = space_of(spec.observation), space_of(spec.action)
    # JPEG would spoil depth, and a picture a second time.
    data = folder.absolute() / "data"  # Minari joins a relative path to itself.
    storage = MinariStorage.new(data, *sides, jpeg_encoding=False)
    name = re.sub(r"[^-\w]", "_", name)
    storage.update_metadata(
        {
            "dataset_id": name if re.search(r".-v\d+$", name) else f"{name}-v0",
            "minari_version": minari.__version__,
            _OURS: spec.model_dump(mode="json", exclude={"observation", "action"}),
        }
    )
    for number, match in enumerate(matches):
        advance(number / len(matches))
        storage.update_episodes([_buffer(number, match, spec)])


def _buffer(number: int, match: Match, spec: Spec) -> EpisodeBuffer:
    track, steps = match.read_track(), len(match)
    # Minari needs an observation after the last action. Where there is none, the last stands in.
    rows = np.minimum(np.arange(steps + 1), len(track.rewards) - 1)
    seen: dict[str, Array] = {
        channel.name: np.empty((steps + 1, *channel.shape), channel.dtype)
        for channel in spec.observation
    }
    for t, row in enumerate(rows):
        for name, values in split(match.spec.observation, match.observation(row)).items():
            seen[name][t] = values
    is_last = np.arange(steps) == steps - 1
    has_ended = match.outcome.ending == "finished" and not match.outcome.out_of_time
    return EpisodeBuffer(
        id=number,
        seed=match.seed,
        observations=nest(spec.observation, seen),
        actions=nest(spec.action, track.actions),
        rewards=track.earnings.tolist(),
        terminations=(is_last & has_ended).tolist(),
        truncations=(is_last & (not has_ended)).tolist(),
        infos={} if track.positions is None else {"position": track.positions[rows]},
    )
