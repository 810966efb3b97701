"""Where a replay first differs from the match that it repeats."""

from collections.abc import Iterator

import numpy as np

from playmimic.core.arrays import Array
from playmimic.findings.trials import Divergence
from playmimic.recordings.match import Match, Track


def divergence_of(original: Match, replay: Match, until: int) -> Divergence | None:
    """Within the first `until` actions, and what followed from them."""
    then, now = original.read_track(), replay.read_track()
    rows = min(len(then.rewards), len(now.rewards), until + 1)
    found = list(_differences(then, now, rows))
    pictures, again = original.picture_checksums(), replay.picture_checksums()
    found += [
        (step, f'the picture "{name}"')
        for (step, name), checksum in pictures.items()
        if step < rows and again.get((step, name), checksum) != checksum
    ]
    for name in {*original.spec.text_names} & {*replay.spec.text_names}:
        pairs = enumerate(zip(original.texts(name)[:rows], replay.texts(name), strict=False))
        found += [(step, f'the channel "{name}"') for step, (old, new) in pairs if old != new]
    # The last row is missing where the game failed inside that step.
    if min(len(then.rewards), until + 1) != min(len(now.rewards), until + 1):
        found.append((rows, "whether the match goes on"))
    if not found:
        return None
    step, what = min(found, key=lambda each: each[0])
    return Divergence(step=step, what=what)


def _differences(then: Track, now: Track, rows: int) -> Iterator[tuple[int, str]]:
    parts: dict[str, tuple[Array | None, Array | None]] = {
        f'the channel "{name}"': (values, now.observations.get(name))
        for name, values in then.observations.items()
    }
    parts |= {
        "the position": (then.positions, now.positions),
        "the reward": (then.rewards, now.rewards),
    }
    for what, (old, new) in parts.items():
        if old is None or new is None or old.shape[1:] != new.shape[1:] or not rows:
            continue
        is_same = np.isclose(old[:rows], new[:rows], rtol=0, atol=0, equal_nan=True)
        if len(steps := np.flatnonzero(~is_same.reshape(rows, -1).all(axis=1))):
            yield int(steps[0]), what
    odd = [step for step, _ in set(then.events) ^ set(now.events) if step < rows]
    if odd:
        yield min(odd), "the events"
