"""How a bot plays unless told otherwise, and which other ways are worth a try in the game."""

from playmimic.bots.manifest import Style
from playmimic.learning.batches import Mix
from playmimic.learning.examples import Examples
from playmimic.learning.fit_features import shows_motion
from playmimic.learning.settings import Settings

_TEMPERATURE = 0.5
_OTHER_TEMPERATURES = (1.0, 0.1)
_OTHER_WAY_SHARE = 0.25


def default_style(examples: Examples, settings: Settings) -> Style:
    history = settings.history
    if history is None:
        # History shows how things move. Where the bot sees that anyway, or has pictures to learn
        # from, history only tempts it to keep doing whatever it did last.
        history = not (
            examples.coding.frame_channels or shows_motion(examples.levels, examples.changes)
        )
    temperature = _TEMPERATURE if settings.temperature is None else settings.temperature
    return Style(
        history=history,
        lead=bool(settings.lead),
        temperature=temperature,
        rest_temperature=1.0 if settings.temperature is None else temperature,
    )


def training_mix(style: Style, settings: Settings) -> Mix:
    """Whatever play is to decide must be taught both ways."""

    def share(given: bool | None, default: bool) -> float:
        is_open = settings.auditions and given is None
        return abs(default - _OTHER_WAY_SHARE) if is_open else float(default)

    return Mix(share(settings.history, style.history), share(settings.lead, style.lead))


def other_styles(style: Style, settings: Settings) -> list[tuple[str, object]]:
    """Single changes to the default, of those that the user left open."""
    changes: list[tuple[str, object]] = []
    if settings.history is None:
        changes.append(("history", not style.history))
    if settings.lead is None:
        changes.append(("lead", not style.lead))
    if settings.temperature is None:
        changes += [("temperature", other) for other in _OTHER_TEMPERATURES]
        changes.append(("rest_temperature", 0.5))
    return changes
