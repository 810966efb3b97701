"""A route as steps that a tester can follow."""

from collections.abc import Iterator, Sequence

from playmimic.core.spec import Spec
from playmimic.core.words import count, printable
from playmimic.explore.routes import Actions, Route, Row

_MAX_LINES = 100


def instructions(route: Route, spec: Spec, names: Sequence[str] = ()) -> list[str]:
    """`names` are the game's own, for its buttons or for the options of its one choice."""
    actions, lines = Actions(spec), []
    holds, place = route.with_rows(route.rows).holds, ""
    for row, steps in holds[:_MAX_LINES]:
        pressed = " + ".join(_pressed(row, actions, names))
        if spec.turn_based:
            line = (pressed or "wait") + f", {steps} times" * (steps > 1)
        elif steps == 1 and pressed:
            line = f"press {pressed}"
        else:
            time = count(steps, "step")
            time = f"{steps / spec.rate:.3g} s ({time})" if spec.rate else time
            line = f"hold {pressed} for {time}" if pressed else f"wait {time}"
        before, place = place, _pointed_at(row, actions)
        lines.append(line if place == before else f"point at {place or 'the top left'}, and {line}")
    if left := len(holds) - len(lines):
        lines.append(f"and {left:,} more, which the replay plays")
    return [*map(printable, lines)]


def _pointed_at(row: Row, actions: Actions) -> str:
    shares = [row[column] for column in actions.controls.pointer]
    return "{:.1%} across and {:.1%} down".format(*shares) if any(shares) else ""


def _pressed(row: Row, actions: Actions, names: Sequence[str]) -> Iterator[str]:
    controls = actions.controls
    for column, label in enumerate(controls.axis_labels):
        if row[column] != actions.rest[column] and column not in controls.pointer:
            yield f"{label} at {row[column]:+.2g}"
    buttons = iter(names if len(names) == controls.is_button.sum() else ())
    choices = controls.option_counts[~controls.is_button].tolist()
    for column, label in enumerate(controls.switch_labels):
        option = int(row[actions.axes + column])
        if controls.is_button[column]:
            yield from [next(buttons, label)] * option
        elif choices == [len(names)]:
            yield names[option]
        else:
            yield f"{label} {option + controls.first_options[column]}"
