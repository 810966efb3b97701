"""Many matches as one table of steps, checked for what training cannot use."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from playmimic.agents.bots.manifest import TrainedOn, seen_channels
from playmimic.core.arrays import Bools, Floats, Ints, Values
from playmimic.core.controls import Controls, stack_channels
from playmimic.core.differences import spec_difference
from playmimic.core.errors import InputError
from playmimic.core.progress import progress
from playmimic.core.spec import Spec
from playmimic.core.words import did_you_mean, quoted
from playmimic.recordings.match import Match


@dataclass(frozen=True)
class Recorded:
    """A row for each action. Frames stay on disk."""

    matches: Sequence[Match]
    spec: Spec
    numbers: Floats
    axes: Floats
    switches: Ints
    positions: Floats  # on the map; NaN where the game did not say
    by_bot: Bools  # an action that is not the player's, and so not to be learned
    match_of: Ints  # each row's place in `matches`
    step_of: Ints  # each row's step in its match
    steps_left: Ints  # after this one, in its match

    @property
    def actions(self) -> Floats:
        """Axes, then switches."""
        return np.concatenate([self.axes, self.switches], axis=1, dtype=np.float64)

    def shifted(self, steps: int) -> Ints:
        """For each row, the row that many steps later. It stops at either end of its match."""
        moves: Ints = np.clip(steps, -self.step_of, self.steps_left)
        return np.arange(len(moves)) + moves


def read_recorded(matches: Sequence[Match], without: tuple[str, ...]) -> Recorded:
    matches = [match for match in matches if len(match)]
    if not matches:
        raise InputError("The recordings hold no actions, so there is nothing to learn from.")
    spec = _shared_spec(matches, without)
    channels, controls = seen_channels(spec, without, frames=False), Controls(spec)
    tables = []
    with progress("Reading the recordings") as advance:
        for done, match in enumerate(matches):
            track = match.read_track()
            seen = {c.name: track.observations[c.name][: len(match)] for c in channels}
            _refuse_nan(match, seen, track.actions)
            axes, switches = controls.flatten(track.actions)
            _refuse_unknown_options(match, controls, switches)
            numbers = stack_channels(channels, seen, len(match))
            nowhere = np.full((len(match), 2), np.nan)
            positions = nowhere if track.positions is None else track.positions[: len(match)]
            tables.append((numbers, axes, switches, positions, track.by_bot))
            advance(done / len(matches))
    numbers, axes, switches, positions, by_bot = map(np.concatenate, zip(*tables, strict=True))
    if by_bot.all():
        raise InputError("A bot took every action of these recordings, and nobody corrected it.")
    return Recorded(
        matches=matches,
        spec=spec,
        numbers=numbers,
        axes=np.clip(axes, controls.axis_low, controls.axis_high),
        switches=switches,
        positions=positions,
        by_bot=by_bot,
        match_of=np.repeat(np.arange(len(matches)), [len(match) for match in matches]),
        step_of=np.concatenate([np.arange(len(match)) for match in matches]),
        steps_left=np.concatenate([np.arange(len(match))[::-1] for match in matches]),
    )


def trained_on(matches: Sequence[Match]) -> TrainedOn:
    return TrainedOn(
        matches=len(matches),
        steps=sum(map(len, matches)),
        games=tuple(sorted({name for match in matches if (name := match.header.game)})),
        players=tuple(sorted({name for match in matches if (name := match.header.who)})),
        unread=text_names(matches),
    )


def text_names(matches: Sequence[Match]) -> tuple[str, ...]:
    return tuple(sorted({name for match in matches for name in match.spec.text_names}))


def _shared_spec(matches: Sequence[Match], without: tuple[str, ...]) -> Spec:
    names = {channel.name: None for match in matches for channel in match.spec.observation}
    for name in without:
        if name not in names:
            raise InputError(
                f'There is no channel "{name}" to train without (the recordings have '
                f"{quoted(names)}).{did_you_mean(name, names)}"
            )
    if not (readable := names.keys() - set(text_names(matches))):
        raise InputError(f"The recordings show only text ({quoted(names)}), which no bot reads.")
    if readable <= set(without):
        raise InputError("--without leaves no channel, so the bot would see nothing at all.")
    first = next((match for match in matches if match.spec.rate), matches[0])
    for match in matches:
        if difference := spec_difference(
            first.spec, match.spec, we=str(first.path), they=str(match.path), ignoring=without
        ):
            raise InputError(
                f"The recordings are not all of one game: {difference}. Train on them apart, "
                "or leave a channel out with --without."
            )
    return first.spec.without_text()


def _refuse_nan(match: Match, observations: Values, actions: Values) -> None:
    for name, rows in observations.items():
        if len(found := np.argwhere(np.isnan(rows))):
            raise InputError(
                f'{match.path} holds NaN in the channel "{name}" at step {found[0, 0]}. '
                f"Move that file out of its folder, or train with --without {name}."
            )
    for name, rows in actions.items():
        if len(found := np.argwhere(~np.isfinite(rows))):
            raise InputError(
                f'{match.path} holds NaN or infinity in the control "{name}" at step '
                f"{found[0, 0]}. Move that file out of its folder."
            )


def _refuse_unknown_options(match: Match, controls: Controls, switches: Ints) -> None:
    if len(found := np.argwhere((switches < 0) | (switches >= controls.option_counts))):
        step, place = found[0]
        raise InputError(
            f'At step {step} of {match.path}, the control "{controls.switch_labels[place]}" is '
            f"{switches[step, place] + controls.first_options[place]}, which the game does not "
            "declare. Move that file out of its folder."
        )
