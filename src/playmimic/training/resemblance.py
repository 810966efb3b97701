"""Which of several players plays most like the recordings."""

from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from playmimic.core.arrays import Floats
from playmimic.core.controls import stack_channels
from playmimic.recordings.match import Match

Traits: TypeAlias = dict[tuple[str, str], float]
"""A match in a few numbers, by aspect and name."""

# A bot can match the map without ever using its eyes, so results count the most.
_WEIGHTS = {"score": 2.0, "events": 1.0, "length": 0.5, "places": 1.0, "state": 1.0, "hands": 0.5}
_MOST_COLUMNS = 64
_MOST_RECORDINGS = 200


def traits_of(match: Match) -> Traits:
    track = match.read_track()
    traits: Traits = {("length", "steps"): len(match)}
    if match.header.has_rewards:
        traits["score", "total"] = float(track.rewards.sum())
    if match.outcome.won is not None:
        traits["score", "won"] = match.outcome.won
    for name, times in Counter(name for _, name in track.events).items():
        traits["events", name] = times
    if not len(match):
        return traits
    for channel in match.spec.observation:
        if (rows := track.observations.get(channel.name)) is not None:
            table = rows.reshape(len(rows), -1)[:, :_MOST_COLUMNS].astype(float)
            traits |= _named("state", channel.name, mean=table.mean(axis=0), last=table[-1])
    if track.positions is not None:
        path = track.positions[np.isfinite(track.positions).all(axis=1)]
        if len(path) > 1:
            pace = np.linalg.norm(np.diff(path, axis=0), axis=1).mean(keepdims=True)
            traits |= _named("places", "", mean=path.mean(axis=0), sd=path.std(axis=0), pace=pace)
    for control in match.spec.action:
        used = stack_channels((control,), track.actions, len(match))
        movement = np.abs(np.diff(used, axis=0, prepend=used[:1])).mean(axis=0)
        traits |= _named("hands", control.name, mean=used.mean(axis=0), movement=movement)
    return traits


def _named(aspect: str, channel: str, **rows: Floats) -> Traits:
    return {
        (aspect, f"{channel} {kind} {place}"): value
        for kind, row in rows.items()
        for place, value in enumerate(row.tolist())
    }


def unlikeness(recordings: Sequence[Traits], players: Sequence[Sequence[Traits]]) -> Floats:
    """For each player and each of its matches, that match's part in the energy distance.

    The mean of a row is least for a player whose matches are spread as the recordings are, so
    one that always plays the average match does not win. All need the same two or more matches.
    """
    recordings = recordings[:: -(-len(recordings) // _MOST_RECORDINGS)]
    played = [match for matches in players for match in matches]
    known = {key for match in recordings for key in match}
    keys = sorted(known & {key for match in played for key in match} | _events(known))
    theirs, ours = (_table(side, keys) for side in (recordings, played))
    # Where the recordings all agree, the players' own spread gives the scale.
    scale = np.hypot(theirs.std(axis=0), 0.25 * np.vstack([theirs, ours]).std(axis=0))
    varies = scale > 1e-9 * np.abs(theirs).max(axis=0)
    sizes = Counter(aspect for (aspect, _), used in zip(keys, varies, strict=True) if used)
    weights = np.array([_WEIGHTS[aspect] / max(sizes[aspect], 1) for aspect, _ in keys]) * varies
    scale = np.where(varies, scale, 1)

    def distances(match: Floats, others: Floats) -> float:
        return float((np.log1p(np.abs(others - match) / scale) @ weights).sum())

    return np.array(
        [
            [
                2 * distances(match, theirs) / len(theirs) - distances(match, own) / (len(own) - 1)
                for match in own
            ]
            for own in np.split(ours, len(players))
        ]
    )


def _events(keys: set[tuple[str, str]]) -> set[tuple[str, str]]:
    """An event that no player ever brings about still counts against them all."""
    return {key for key in keys if key[0] == "events"}


def _table(matches: Sequence[Traits], keys: list[tuple[str, str]]) -> Floats:
    table = np.array([[match.get(key, 0.0) for key in keys] for match in matches], float)
    return np.asarray(np.nan_to_num(table).clip(-1e100, 1e100))
