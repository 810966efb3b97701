"""Reading a Minari data set, through Minari itself. It holds an episode in memory."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from minari.dataset.minari_storage import MinariStorage, is_image_space
from minari.serialization import deserialize_space

from playmimic.core.arrays import Array
from playmimic.core.errors import InputError, describe
from playmimic.core.game import Step
from playmimic.core.limits import LimitError
from playmimic.core.picture_files import open_picture
from playmimic.core.progress import Advance
from playmimic.core.spaces import channels_of
from playmimic.core.spec import Channel, Channels, Spec, text_to_array
from playmimic.core.words import count
from playmimic.recordings.importers.minari_sizes import hold_episode_to_limits
from playmimic.recordings.importers.source import DamagedError, Episode, Source, Transition

OURS = "playmimic"  # the key of what Minari has no place for

_Rows = dict[Channel, Any]  # for each, an array, or a list of texts or of JPEG files


def open_minari(data: Path, advance: Advance) -> Source:
    try:
        about = MinariStorage.read_raw_metadata(data)
        # For a space that is missing, Minari would run whatever code the data set names.
        seen, done = map(deserialize_space, (about["observation_space"], about["action_space"]))
        spec = Spec(
            **about.get(OURS, {}),
            observation=channels_of(seen, "observation"),
            action=channels_of(done, "action"),
        )
        stored = _with_jpeg_packed(seen) if _has_jpeg(about) else seen
        storage = type(MinariStorage.read(data))(data, stored, done, jpeg_encoding=False)
        episodes = int(storage.total_episodes)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"The Minari data set {data} cannot be read: {describe(error)}") from error
    return Source(data, spec, _episodes(storage, episodes, spec, advance))


def _has_jpeg(about: dict[str, Any]) -> bool:
    """Minari itself takes the raw pictures of its versions before 0.5.3 for JPEG."""
    version = [int(part) for part in re.findall(r"\d+", str(about.get("minari_version")))]
    return bool(about.get("jpeg_encoding", not version or version >= [0, 5, 3]))


class _Jpeg(spaces.Space[Any]):
    """Minari gives the values of a space that it does not know as they are stored."""


def _with_jpeg_packed(space: Any) -> Any:
    """Pictures are unpacked one at a time, since all of them take many times the memory."""
    if isinstance(space, spaces.Dict):
        return spaces.Dict([(key, _with_jpeg_packed(part)) for key, part in space.items()])
    if isinstance(space, spaces.Tuple):
        return spaces.Tuple(map(_with_jpeg_packed, space))
    return _Jpeg() if is_image_space(space) else space


def _episodes(storage: Any, episodes: int, spec: Spec, advance: Advance) -> Iterator[Episode]:
    for number in range(episodes):
        advance(number / episodes, f"episode {number:,}")
        where = f"Episode {number} of {storage.data_path}"
        try:
            hold_episode_to_limits(storage, number)
            (episode,) = storage.get_episodes([number])
            (about,) = storage.get_episode_metadata([number])
            seen = _rows(spec.observation, storage.observation_space, episode["observations"])
            done = _rows(spec.action, storage.action_space, episode["actions"])
        except LimitError as error:
            raise InputError(f"{where} is too large to import: {error}.") from error
        except MemoryError as error:
            raise InputError(f"{where} is too large for this machine's memory.") from error
        except Exception as error:
            raise DamagedError(f"{where} cannot be read ({describe(error)}).") from error
        steps = len(episode["rewards"])
        if steps < about.get("total_steps", steps):
            raise InputError(
                f"{where} has {about['total_steps']:,} steps, of which Minari reads only "
                f"{steps:,}. Before 0.6 it cuts long Arrow episodes short: pip install -U minari"
            )
        for side, due in (seen, steps + 1), (done, steps):
            if odd := next((channel for channel in side if len(side[channel]) != due), None):
                raise InputError(
                    f'{where} has {count(steps, "step")} and {len(side[odd]):,} of "{odd.name}", '
                    "so it cannot be told which belong together."
                )
        yield Episode(_transitions(episode, seen, done, where), about.get("seed"))


def _rows(channels: Channels, space: Any, whole: Any) -> _Rows:
    rows: _Rows = {}
    for channel in channels:
        part, leaf = whole, space
        for key in channel.path:
            part, leaf = part[key], leaf[key]
        if channel.is_text or isinstance(leaf, _Jpeg):
            rows[channel] = list(part)
        else:
            rows[channel] = np.asarray(part, channel.dtype).reshape(-1, *channel.shape)
    return rows


def _value(channel: Channel, rows: Any, t: int) -> Array:
    if not isinstance(rows, list):
        return np.asarray(rows[t, ...])
    if channel.is_text:
        return text_to_array(rows[t])
    mode = "RGB" if channel.shape[2:] == (3,) else "L"
    return np.array(open_picture(io.BytesIO(rows[t]), ("JPEG",), mode)).reshape(channel.shape)


def _places(stored: Any) -> Array:
    """Minari gives a tuple (x, y) back as a dict: of columns from HDF5, of each row from Arrow."""
    if isinstance(stored, dict):
        return np.array([stored[key] for key in sorted(stored)]).T
    rows = np.asarray(stored)
    is_dicts = rows.ndim == 1 and all(isinstance(row, dict) for row in rows)
    return np.array([_places(row) for row in rows]) if is_dicts else rows


def _transitions(episode: Any, seen: _Rows, done: _Rows, where: str) -> Iterator[Transition]:
    steps = len(episode["rewards"])
    places = _places((episode["infos"] or {}).get("position"))
    has_places = places.shape == (steps + 1, 2) and places.dtype.kind in "iuf"
    for t in range(steps + 1 if steps else 0):
        try:
            values = {channel.name: _value(channel, rows, t) for channel, rows in seen.items()}
        except (OSError, ValueError, TypeError, AttributeError) as error:
            raise DamagedError(f"{where} is damaged at step {t:,}.") from error
        is_known = has_places and np.isfinite(places[t]).all()
        step = Step(
            values,
            reward=float(episode["rewards"][t - 1]) if t else 0.0,
            position=(float(places[t][0]), float(places[t][1])) if is_known else None,
            terminated=t == steps and bool(episode["terminations"][-1]),
            truncated=t == steps and bool(episode["truncations"][-1]),
        )
        yield step, {c.name: rows[t, ...] for c, rows in done.items()} if t < steps else None
