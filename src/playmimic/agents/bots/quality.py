"""How good a bot was found to be, as measured at the end of training."""

from typing import Literal

from playmimic.core.stored import Stored

FEWEST_JUDGED = 100  # steps. With fewer, a share of them may be off by over ten points.


class ControlErrors(Stored):
    """How far a guess at one control was from the player, on average.

    For an axis, in its own units. For a button or a choice, the share of steps that it got wrong.
    """

    bot: float
    do_nothing: float
    repeat_last: float
    chance: float  # the bot's own actions, at other steps


class ControlQuality(Stored):
    label: str
    kind: Literal["axis", "switch"]
    always: ControlErrors
    at_changes: ControlErrors | None  # only where the player moved the control clearly
    in_use_by_players: float  # the share of steps away from rest
    in_use_by_bot: float


class InGameEvaluation(Stored):
    """Matches played in the game during training."""

    candidates: int  # that played enough to be compared
    matches: int  # played by the bot that was kept
    score: float
    score_doing_nothing: float | None
    score_of_recordings: float | None


class Quality(Stored):
    updates: int = 0
    seconds: float = 0.0
    held_out_matches: int = 0  # 0: too few to spare one, so the end of each was held out
    held_out_steps: int = 0
    judged_steps: int | None = None  # those of them that `controls` rests on
    controls: tuple[ControlQuality, ...] = ()
    trial: InGameEvaluation | None = None
