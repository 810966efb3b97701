"""What a style's play shows it to like."""

import numpy as np

from playmimic.agents.bots.moves.bot import MovePolicy
from playmimic.agents.bots.moves.manifest import ChoiceModel, Liking, MoveManifest
from playmimic.training.moves.decisions import Decisions

_MIN_STEPS, _MAX_ROWS = 10, 100_000


def with_likings(bot: MoveManifest, decisions: Decisions) -> MoveManifest:
    steps = decisions[np.arange(len(decisions)) % (1 + len(decisions.features) // _MAX_ROWS) == 0]
    has_most = steps.features == steps.within_steps(np.maximum, steps.features)
    by_chance = np.add.reduceat(has_most, steps.starts, dtype=float) / steps.options[:, None]
    differs = by_chance < 1

    def measured(style: ChoiceModel) -> ChoiceModel:
        policy = MovePolicy(bot.model_copy(update={"styles": (style,)}))
        chances = policy.probabilities(steps.padded(steps.features), steps.legal, np.zeros(0))
        shares = np.add.reduceat(has_most * chances[steps.legal][:, None], steps.starts).clip(0, 1)
        likings = (
            Liking(share=own[rows].mean(), by_chance=even[rows].mean())
            if rows.sum() >= _MIN_STEPS
            else None
            for own, even, rows in zip(shares.T, by_chance.T, differs.T, strict=True)
        )
        return style.model_copy(update={"likings": tuple(likings)})

    return bot.model_copy(update={"styles": tuple(map(measured, bot.styles))})
