"""How a bot plays unless told otherwise, and which other ways are worth a try in the game."""

from playmimic.agents.bots.manifest import PlayStyle
from playmimic.training.examples import Examples, Flags
from playmimic.training.settings import Settings

_OTHER_WAY_SHARE = 0.3


def default_style(examples: Examples, settings: Settings) -> PlayStyle:
    coding, given = examples.coding, settings.temperature
    steady_hands = settings.steady_hands
    if steady_hands is None:
        steady_hands = settings.method != "ff-bc" and not coding.spec.turn_based
    # A network's doubt about a choice is mostly its own, not the players'. But a sharpened axis or
    # rest settles on "stay put", and the bot then never moves off. Only what a network makes of
    # pictures is so unsure that its aim must be sharpened.
    usual = 1.0, 0.6, 0.4 if coding.frame_channels else 1.0
    rest, choice, axis = usual if given is None else (given, given, given)
    # Without axes it is the buttons that move a player, and one that waits must still set off.
    sharpens_presses = given is None and coding.frame_channels and coding.axes.each
    return PlayStyle(
        history=bool(examples.history),
        lead=bool(settings.lead),
        rest_temperature=rest,
        choice_temperature=choice,
        axis_temperature=axis,
        press_temperature=0.5 if sharpens_presses else 1.0,
        steady_hands=steady_hands,
        takes_route=bool(coding.memory.routes),
    )


def flag_shares(style: PlayStyle, settings: Settings) -> Flags[float]:
    """The share of examples that have each flag on."""
    # Whatever play is to decide must be taught both ways.
    history, lead = (
        abs(default - _OTHER_WAY_SHARE * (settings.select_by_play and given is None))
        for default, given in ((style.history, settings.history), (style.lead, settings.lead))
    )
    # A bot that must sometimes do without its history or its route does not lean on them.
    return Flags(min(history, 1 - _OTHER_WAY_SHARE), lead, 1 - _OTHER_WAY_SHARE)


def style_changes(
    style: PlayStyle, examples: Examples, settings: Settings
) -> list[tuple[str, object]]:
    """Single changes to the default, of those that the user left open and that can matter."""
    coding = examples.coding
    changes: list[tuple[str, object]] = []
    if settings.history is None and coding.number_channels:
        changes.append(("history", not style.history))
    if settings.lead is None and not coding.spec.turn_based:
        changes.append(("lead", not style.lead))
    if coding.memory.routes:
        changes.append(("takes_route", not style.takes_route))
    if settings.steady_hands is None and style.steady_hands:
        changes.append(("steady_hands", False))
    if settings.temperature is not None:
        return changes
    samples_axes = (
        coding.axes.each and settings.method != "ff-bc" and settings.inference == "sample"
    )
    if samples_axes:
        changes.append(("axis_temperature", 0.6 if style.axis_temperature == 1 else 1.0))
    if style.press_pivots:
        changes.append(("press_temperature", 1.0))
    if coding.switches or samples_axes:
        changes.append(("rest_temperature", 0.6))
    ways_to_act = examples.dataset.controls.option_counts - 1
    if any(ways_to_act[list(group)].sum() > 1 for group in coding.rivals):
        changes += [("choice_temperature", 1.0), ("choice_temperature", 0.2)]
    return changes
