"""What a report calls the players."""

from dataclasses import dataclass

from playmimic.core.constants import PERSON
from playmimic.recordings.run import RunPlan
from playmimic.report.sides import Side


@dataclass(frozen=True)
class Names:
    """What to call the two sides after "the"."""

    tested: str
    reference: str
    recorded: tuple[str, ...]  # who played the reference

    @classmethod
    def of(cls, plan: RunPlan, reference: Side) -> "Names":
        is_bot = plan.player_digest is not None or plan.player.endswith(".bot")
        # A recording that names no player may be of anyone, or of a script.
        players = {one.match.header.player for one in reference.played}
        return cls(
            tested="bot" if is_bot else "player" if plan.player == PERSON else "scripted player",
            reference="people" if players == {PERSON} else "recordings",
            recorded=tuple(
                sorted({who for one in reference.played if (who := one.match.header.who)})
            ),
        )
