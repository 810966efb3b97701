"""`export`: recordings as a CSV table, or as a Minari data set."""

import io
import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from playmimic.core.arrays import Array
from playmimic.core.differences import channel_difference, spec_difference
from playmimic.core.errors import InputError, describe, needs_extra
from playmimic.core.files import make_folder
from playmimic.core.game import HEIGHT
from playmimic.core.pictures import as_rgb, is_jpeg
from playmimic.core.privacy import without_home
from playmimic.core.progress import Advance, progress
from playmimic.core.spec import Channel, array_to_text, split
from playmimic.core.spreadsheet import write_csv
from playmimic.core.words import count
from playmimic.recordings.folder import load_some
from playmimic.recordings.match import Match


def export(folder: Path, to: str, out: Path) -> str:
    """Returns what was done, in words."""
    matches = [match for match in load_some(folder) if len(match)]
    _refuse_unfit(matches, folder)
    has_pictures = any(channel.is_picture for channel in matches[0].spec.observation)
    pictures = out.parent / f"{out.stem}-pictures"
    for taken in (out, *[pictures] * (to == "csv" and has_pictures)):
        if taken.is_file() or (taken.is_dir() and (to == "csv" or any(taken.iterdir()))):
            raise InputError(f"{taken} is there already. Move it, or give another --out.")
    try:
        with progress("Exporting") as advance:
            make_folder(out.parent)
            if to == "minari":
                with needs_extra("formats", "Exporting to Minari"):
                    from playmimic.recordings.exporters.minari import write_minari
                with _new_folder(out) as draft:
                    write_minari(matches, draft, out.name, advance)
            else:
                with _new_folder(pictures) as draft:
                    write_csv(out, _rows(matches, draft, pictures.name, advance))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else describe(error)
        raise InputError(f"Cannot write {out}: {cause}. Nothing was exported.") from error
    except MemoryError as error:
        raise InputError(f"Cannot write {out}: a match does not fit into memory.") from error
    amount = f"{count(len(matches), 'match')}, {count(sum(map(len, matches)), 'step')}"
    beside = f" Its pictures are in {pictures}." if to == "csv" and has_pictures else ""
    return f"Wrote {out}: {amount}.{beside}"


def _refuse_unfit(matches: Sequence[Match], folder: Path) -> None:
    if not matches:
        raise InputError(f"The recordings in {folder} hold no actions.")
    for match in matches:
        first, name = matches[0], str(match.path)
        sides = {"we": str(first.path), "they": name}
        if difference := channel_difference(
            first.spec.observation, match.spec.observation, noun="channel", **sides
        ) or spec_difference(first.spec, match.spec, **sides):
            raise InputError(f"The recordings are not all of one game: {difference}.")
        pictures = sum(channel.is_picture for channel in match.spec.observation)
        if len(match.picture_checksums()) < pictures * len(match):
            raise InputError(
                f"{match.path} did not keep all its pictures. Leave their channels out in "
                "edits.toml, or playtest with --keep-pictures."
            )


@contextmanager
def _new_folder(folder: Path) -> Iterator[Path]:
    """It appears once it is complete, unless it stayed empty."""
    with tempfile.TemporaryDirectory(prefix=".exporting-", dir=folder.parent) as scratch:
        (draft := Path(scratch, "draft")).mkdir()
        yield draft
        if any(draft.iterdir()):
            shutil.rmtree(folder, ignore_errors=True)  # It is empty, if it is there.
            draft.rename(folder)


def _save_picture(channel: Channel, pixels: Array, stem: Path) -> str:
    suffix, kind = (".jpg", "JPEG") if is_jpeg(channel) else (".png", "PNG")
    is_grey = pixels.dtype == np.uint8 and pixels.ndim == 2
    packed = io.BytesIO()  # Pillow does not notice when a full disk takes only part of a file.
    Image.fromarray(pixels if is_grey else as_rgb(pixels)).save(packed, kind, quality=95)
    stem.with_suffix(suffix).write_bytes(packed.getvalue())
    return stem.name + suffix


def _rows(
    matches: Sequence[Match], folder: Path, prefix: str, advance: Advance
) -> Iterator[Sequence[object]]:
    """Pictures go into `folder`, which the cells call `prefix`."""
    spec, stems = matches[0].spec, (folder / f"{number:07d}" for number in itertools.count(1))
    has_height = any(HEIGHT in match.read_signals().names for match in matches)
    axes = ["map x", "map y", *["map height"] * has_height]
    labels = ["match", "step", "seed", "player", "reward", *axes, "events"]
    for side, channels in (("seen", spec.observation), ("done", spec.action)):
        for label in (n for c in channels for n in ([c.name] if c.is_picture else c.labels)):
            labels.append(f"{label} ({side})" if label.casefold() in labels else label)
    yield labels
    for number, match in enumerate(matches, 1):
        advance(number / len(matches))
        track, events = match.read_track(), dict[int, list[str]]()
        player = without_home(match.header.player or "")
        for row, name in track.events:
            events.setdefault(max(row - 1, 0), []).append(name)
        places = np.full((len(track.rewards), len(axes)), np.nan)
        if (given := match.read_coordinates()) is not None:
            places[:, : given.shape[1]] = given
        for t, (reward, place) in enumerate(zip(track.earnings, places, strict=False)):
            cells: list[object] = [number, t, match.seed, player, reward]
            cells += [*(None if np.isnan(x) else x for x in place), " ".join(events.get(t, ()))]
            seen = split(match.spec.observation, match.observation(t))
            for channel in spec.observation:
                values = seen[channel.name]
                if channel.is_picture:
                    cells.append(f"{prefix}/{_save_picture(channel, values, next(stems))}")
                else:
                    cells += [array_to_text(values)] if channel.is_text else list(values.flat)
            yield [*cells, *(x for each in spec.action for x in track.actions[each.name][t].flat)]
