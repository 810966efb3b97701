"""How a bot plays unless told otherwise, and which other ways are worth a try in the game."""

from playmimic.agents.bots.manifest import Coding, Style
from playmimic.core.controls import Controls
from playmimic.training.batches import Mix
from playmimic.training.examples import Examples
from playmimic.training.fit_features import shows_motion
from playmimic.training.settings import Settings

# A network's doubt about a choice is mostly its own, not the players'. But a sharpened axis or
# rest settles on "stay put", and the bot then never moves off.
_TEMPERATURES = {"rest_temperature": 1.0, "choice_temperature": 0.6, "axis_temperature": 1.0}
# What a network makes of pictures is far less sure, and a shaky aim hits nothing.
_WITH_PICTURES = _TEMPERATURES | {"axis_temperature": 0.4}
_PRESS_TEMPERATURE = 0.5
_OTHER_WAY_SHARE = 0.3


def default_style(examples: Examples, settings: Settings) -> Style:
    history = settings.history
    if history is None:
        # History shows how things move. Where the bot sees that anyway, or has pictures to learn
        # from, history only tempts it to keep doing whatever it did last.
        history = not (
            examples.coding.frame_channels or shows_motion(examples.levels, examples.changes)
        )
    given = settings.temperature
    usual = _WITH_PICTURES if examples.coding.frame_channels else _TEMPERATURES
    temperatures = usual if given is None else dict.fromkeys(usual, given)
    steady = settings.steady_hands
    if steady is None:
        steady = settings.method == "evolute" and not examples.coding.spec.turn_based
    fields = {"history": history, "lead": bool(settings.lead), "steady_hands": steady}
    # Without axes it is the buttons that move a player, and one that waits must still set off.
    if given is None and examples.coding.frame_channels and examples.coding.axes.each:
        temperatures = temperatures | {"press_temperature": _PRESS_TEMPERATURE}
    return Style.model_validate(fields | temperatures)


def training_mix(style: Style, settings: Settings) -> Mix:
    """Whatever play is to decide must be taught both ways."""

    def share(given: bool | None, default: bool) -> float:
        is_open = settings.auditions and given is None
        return abs(default - _OTHER_WAY_SHARE) if is_open else float(default)

    # A bot that must sometimes do without its history does not lean on it.
    history = min(share(settings.history, style.history), 1 - _OTHER_WAY_SHARE)
    return Mix(history, share(settings.lead, style.lead))


def other_styles(style: Style, coding: Coding, settings: Settings) -> list[tuple[str, object]]:
    """Single changes to the default, of those that the user left open and that can matter."""
    changes: list[tuple[str, object]] = []
    if settings.history is None and coding.number_channels:
        changes.append(("history", not style.history))
    if settings.lead is None and not coding.spec.turn_based:
        changes.append(("lead", not style.lead))
    if settings.steady_hands is None and style.steady_hands:
        changes.append(("steady_hands", False))
    if settings.temperature is not None:
        return changes
    samples = settings.method == "evolute" and settings.inference == "sample"
    samples_axes = samples and coding.axes.each
    if samples_axes:
        changes.append(("axis_temperature", 0.6 if style.axis_temperature == 1 else 1.0))
    if style.press_pivots:
        changes.append(("press_temperature", 1.0))
    if coding.switches or samples_axes:
        changes.append(("rest_temperature", 0.6))
    ways_to_act = Controls(coding.spec).option_counts - 1
    if any(ways_to_act[list(rivals)].sum() > 1 for rivals in coding.rivals):
        changes += [("choice_temperature", 1.0), ("choice_temperature", 0.2)]
    return changes
