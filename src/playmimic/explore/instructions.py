"""A route as steps that a tester can follow."""

from collections.abc import Iterator, Sequence

from playmimic.core.spec import Spec
from playmimic.core.words import count, printable
from playmimic.explore.routes import Actions, Route, Row

_MAX_LINES = 100


def instructions(route: Route, spec: Spec, names: Sequence[str] = ()) -> list[str]:
    """`names` are the game's own, for its buttons or for the options of its one choice."""
    actions, lines = Actions(spec), []
    holds = route.with_rows(route.rows).holds
    for row, steps in holds[:_MAX_LINES]:
        pressed = " + ".join(_pressed(row, actions, names))
        if spec.turn_based:
            lines.append((pressed or "wait") + f", {steps} times" * (steps > 1))
        elif steps == 1 and pressed:
            lines.append(f"press {pressed}")
        else:
            time = count(steps, "step")
            time = f"{steps / spec.rate:.3g} s ({time})" if spec.rate else time
            lines.append(f"hold {pressed} for {time}" if pressed else f"wait {time}")
    if left := len(holds) - len(lines):
        lines.append(f"and {left:,} more, which the replay plays")
    return [*map(printable, lines)]


def _pressed(row: Row, actions: Actions, names: Sequence[str]) -> Iterator[str]:
    controls = actions.controls
    for label, value, rest in zip(controls.axis_labels, row, actions.rest, strict=False):
        if value != rest:
            yield f"{label} at {value:+.2g}"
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
