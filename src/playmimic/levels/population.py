"""Inside a worker: how often a population of personas wins a level that is being designed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Self

from playmimic.agents.players import UnsavedBot
from playmimic.core.errors import InputError
from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat
from playmimic.levels.assess import assess
from playmimic.levels.calibration import calibrated_rate, needs_search
from playmimic.levels.inputs import Persona
from playmimic.levels.rating import Calibration
from playmimic.levels.search.analysis import AnalyseLevel, Analysis, probe
from playmimic.levels.search.simulator import Method
from playmimic.runner.rollouts import PlayLevel, reset_level

SEARCH_STEPS = 20_000  # A level that takes more is passed over.


@dataclass(frozen=True)
class Population:
    personas: Mapping[str, Persona]
    limit: int  # of a match's steps
    method: Method | None = None
    calibration: Calibration | None = None

    def win_rate(self, text: str, seeds: range, game: Game, heartbeat: Heartbeat) -> float | None:
        """None for a level that is refused, crashes, is never won, or is unlike the recordings."""
        try:
            reset_level(text, seeds[0], game, heartbeat)
        except InputError:
            return None
        analysis = Analysis()
        if self.method and self._needs_search(text, seeds, game, heartbeat):
            search = AnalyseLevel(
                text, self.personas, seeds, self.method, SEARCH_STEPS, explains=False
            )
            if not (analysis := search(game, heartbeat)).solution:
                return None
        plays = {
            name: PlayLevel(persona.player, text, seeds, self.limit)(game, heartbeat)
            for name, persona in self.personas.items()
            if persona.player and name not in analysis.plays
        }
        level = assess("", self.personas, plays | analysis.plays, analysis)
        is_strange = all(each.unlike_recordings for each in level.personas)
        if level.problem or is_strange or not level.winnable:
            return None
        return calibrated_rate(level, self.calibration) if self.calibration else level.win_rate

    def others(self) -> list[Self]:
        """Like this one, but of bots that each learned from a part of the recordings."""
        variants = (_folds(persona) for persona in self.personas.values())
        return [
            replace(
                self,
                personas={
                    name: new or old
                    for (name, old), new in zip(self.personas.items(), fold, strict=True)
                },
            )
            for fold in zip_longest(*variants)
        ]

    def _needs_search(self, text: str, seeds: range, game: Game, heartbeat: Heartbeat) -> bool:
        personas = self.personas.values()
        if (self.calibration and needs_search(self.calibration)) or not all(
            p.player for p in personas
        ):
            return True
        probes = (probe(each, text, seeds, self.limit) for each in personas if each.patience)
        return any(task(game, heartbeat).timed_out.any() for task in probes)


def _folds(persona: Persona) -> list[Persona]:
    bots = (
        [persona.bot.model_copy(update={"styles": own}) for own in persona.bot.fold_styles]
        if persona.bot
        else []
    )
    return [persona._replace(player=UnsavedBot(bot), bot=bot) for bot in bots]
