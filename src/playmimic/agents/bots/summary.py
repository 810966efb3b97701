"""What a bot is and how good it was found to be, in plain words."""

from collections.abc import Iterator, Sequence

from playmimic.agents.bots.manifest import (
    MIN_JUDGED,
    ControlQuality,
    Manifest,
    Quality,
    TrainedOn,
)
from playmimic.core.words import count, duration, quoted

_MAX_CONTROLS, _MAX_ROUTES = 24, 5
_CLEARLY = 0.9  # of the other's error


def describe_bot(manifest: Manifest) -> str:
    coding, style = manifest.coding, manifest.style
    seen = coding.frame_channels + coding.number_channels
    pace = "every step" if coding.stride == 1 else f"every {coding.stride} steps"
    rate = f", at {coding.spec.rate:.4g} steps a second" if coding.spec.rate else ""
    switch = {True: "on", False: "off"}
    lines = [
        describe_origin(manifest.method, manifest.trained_on),
        "Sees: " + ", ".join(f'"{channel.name}" ({channel.form})' for channel in seen),
        *([f"Does not see: {quoted(coding.without)}"] if coding.without else []),
        "Controls: " + ", ".join(f'"{one.name}" ({one.form})' for one in coding.spec.action),
        f"Decides: {pace}{rate}",
        f"Style: history {switch[style.history]}, lead {switch[style.lead]}, "
        f"temperatures {style.rest_temperature:g} (whether to act), "
        f"{style.choice_temperature:g} (which choice), {style.axis_temperature:g} (axes), "
        f"{style.press_temperature:g} (when to press); "
        f"action smoothing {switch[style.steady_hands]}",
    ]
    return "\n".join([*lines, "", describe_quality(manifest)])


def describe_origin(method: str, data: TrainedOn) -> str:
    games = ", ".join(data.games) or "of an unnamed game"
    by = "".join(f", by {player}" for player in data.players)
    return f"Method: {method}\nRecordings: {games}{by}"


def describe_quality(manifest: Manifest) -> str:
    quality, data = manifest.quality, manifest.trained_on
    parts = [
        f"The bot learned from {count(data.matches, 'match')} ({count(data.steps, 'step')}) in "
        f"{duration(quality.seconds)}, with {count(quality.updates, 'update')}."
    ]
    parts += unread_text(data.unread)
    parts += filter(None, [" ".join(_memory(manifest))])
    if quality.controls and quality.held_out_steps >= MIN_JUDGED:
        parts += ["\n".join(_table(quality)), " ".join(_verdict(quality.controls))]
    else:
        # A frozen encoder may have had no time to look at all of them.
        more = "Record more" if quality.held_out_steps < MIN_JUDGED else "Give more --minutes"
        parts.append(f'Too few steps were held out to test it against "do nothing". {more}.')
    return "\n\n".join([*parts, _in_game(quality)])


def unread_text(names: Sequence[str]) -> list[str]:
    if not names:
        return []
    return [f"The bot leaves the text in {quoted(names)} unread, and plays alike whatever it says."]


def _memory(manifest: Manifest) -> Iterator[str]:
    coding, memory = manifest.coding, manifest.coding.memory
    labels = dict(enumerate(label for each in coding.number_channels for label in each.labels))
    names = [labels.get(column, "") for column in coding.features.columns.sources]
    signals = sorted(signal for fact in memory.facts for signal in fact.signals)
    shown = [names[signal] if signal < len(names) else memory.view or "" for signal in signals]
    if shown:
        yield f"It remembers what {quoted(dict.fromkeys(shown))} showed earlier in a match."
    if manifest.style.takes_route:
        matches = [route.matches for route in memory.routes]
        shares = ", ".join(f"{each / sum(matches):.0%}" for each in matches[:_MAX_ROUTES])
        yield (
            f"Each match keeps to one of {len(matches)} routes, in the players' shares "
            f"({shares}{', ...' * (len(matches) > _MAX_ROUTES)})."
        )


def _table(quality: Quality) -> Iterator[str]:
    held_out = (
        f"{count(quality.held_out_matches, 'match')} that it never saw"
        if quality.held_out_matches
        else "the end of each match, which it never saw"
    )
    steps = f"{count(quality.judged_steps, 'step')} of " if quality.judged_steps else ""
    yield f"How far it was from the player in {steps}{held_out} (less is better):"
    rows: list[tuple[str, ...]] = [("", "bot", "do nothing", "repeat the last action", "chance")]
    for control in quality.controls[:_MAX_CONTROLS]:
        is_axis = control.kind == "axis"
        measure, form = ("average miss", ".3g") if is_axis else ("steps wrong", ".1%")
        titles = f"{control.label}, {measure}", "  when the player changed it"
        for title, errors in zip(titles, (control.always, control.at_changes), strict=True):
            if errors:
                rows.append((title, *(format(error, form) for _, error in errors)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for title, *cells in rows:
        figures = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
        yield "  ".join(["", title.ljust(widths[0]), *figures])


def _verdict(controls: tuple[ControlQuality, ...]) -> Iterator[str]:
    used = [control for control in controls if control.always.do_nothing > 0]
    if not used:
        yield "The player touched no control there, so this says little."
        return
    unlike_rest = [one for one in used if one.always.bot >= _CLEARLY * one.always.do_nothing]
    timed = [one.label for one in unlike_rest if one.always.bot < _CLEARLY * one.always.chance]
    if not unlike_rest:
        yield "It is nearer the player than doing nothing, on every control."
    if timed:
        yield (
            f"On {quoted(timed)} it beats chance but not doing nothing, as is usual where players "
            "pick their own moment."
        )
    if guessed := [one.label for one in unlike_rest if one.label not in timed]:
        yield (
            f"On {quoted(guessed)} it is no better than chance: the player may act on something "
            "that the bot cannot see, or more recordings are needed."
        )
    changed = [misses for control in used if (misses := control.at_changes)]
    if changed:
        foreseen = sum(misses.bot < _CLEARLY * misses.repeat_last for misses in changed)
        yield (
            "Repeating the last action looks good step by step but never reacts; where the player "
            f"changed a control, the bot was nearer on {foreseen} of {len(changed)}."
        )
    for control in used:
        ours, theirs = control.in_use_by_bot, control.in_use_by_players
        if theirs >= 0.01 and not theirs / 2 <= ours <= 2 * theirs:
            yield f'It uses "{control.label}" in {ours:.0%} of steps, the player in {theirs:.0%}.'


def _in_game(quality: Quality) -> str:
    if not (trial := quality.trial):
        return "Only play shows how good a bot is: run a playtest, or train with --game."
    others = {
        "the recordings": trial.score_of_recordings,
        "doing nothing": trial.score_doing_nothing,
    }
    beside = "; ".join(f"{who}: {score:.4g}" for who, score in others.items() if score is not None)
    choice = (
        f"Of {trial.candidates} ways to play that were tried, none was clearly more like the "
        "recordings."
        if trial.candidates > 1
        else "No other way to play was compared with it."
    )
    played = f"In the game it scored {trial.score:.4g} over {count(trial.matches, 'match')}"
    if quality.practised_matches:
        played = f"It practised for {count(quality.practised_matches, 'match')}. {played}"
    return f"{played} ({beside}). {choice}" if beside else f"{played}. {choice}"
