"""How large a thing from another person's file may be. See docs/reference/limits.md."""

from pydantic import ValidationError

from playmimic.core.errors import InputError

MAX_CHANNELS = 1024  # in an observation, and again in an action
MAX_STEP_BYTES = 128 << 20
MAX_CONTROLS = 1 << 16  # axes and buttons, and the options of one choice
MAX_PIXELS = 7680 * 4320
MAX_MANIFEST_BYTES, MAX_NETWORK_BYTES = 64 << 20, 2 << 30
MAX_EPISODE_BYTES, MAX_EPISODE_STEPS = 8 << 30, 10_000_000  # of Minari: bytes unpacked, and steps
MAX_COMPRESSION = 100


class LimitError(InputError):
    """The message is a clause, such as "it has 2,000 channels, and the limit is 1,024"."""


def check_limit(limit: int, amount: int, unit: str, subject: str = "it") -> None:
    if amount > limit:
        raise LimitError(f"{subject} has {amount:,} {unit}, and the limit is {limit:,}")


def limit_error_in(error: Exception) -> LimitError | None:
    """Pydantic wraps whatever a validator raises."""
    causes: list[object] = [error]
    if isinstance(error, ValidationError):
        causes = [each.get("ctx", {}).get("error") for each in error.errors()]
    return next((cause for cause in causes if isinstance(cause, LimitError)), None)
