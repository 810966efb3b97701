"""What a rollout presses: the moves of its source, until the game seems to stand still."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile
from typing import Any

from playmimic.core.errors import BotError, describe
from playmimic.core.heartbeat import Heartbeat, Phase
from playmimic.explore.cursor import Cursor
from playmimic.explore.hazards import Hazards
from playmimic.explore.moves import Moves, Source
from playmimic.explore.routes import Hold, Row
from playmimic.explore.screens import STILL_SECONDS, Screen
from playmimic.explore.sweep import sweep
from playmimic.runner.match import player_for

_MAX_HOLDS = 1000
_SECONDS_OF_A_SWARM, _SECONDS_OF_A_SCENE = 4, 45


class RolloutInput:
    def __init__(
        self, cursor: Cursor, heartbeat: Heartbeat, dice: random.Random, hazards: Hazards | None
    ) -> None:
        self._cursor, self._heartbeat, self._dice, self._hazards = cursor, heartbeat, dice, hazards
        spec, targets = cursor.game.spec, cursor.game.capabilities.click_targets
        weights = cursor.setup.weights
        self._moves = Moves(spec, cursor.actions, dice, weights, targets, cursor.clicks)

    def rows(
        self, source: Source | None, first: Iterable[Hold], way: Sequence[Hold], screen: Screen
    ) -> Iterator[Row]:
        """Without a source, only `first`. `way` is the last stretch of the way here."""
        if not source:
            return self._legal(first)
        if source == "bot":
            return self._watched(self._moves.of_bot(self._bots_act()), source, screen)
        last = way[-1].row if way else None
        buttons = (
            self._moves.used_in(way) if self._moves.swarms and self._dice.random() < 0.5 else ()
        )
        return self._watched(chain(first, self._moves.of(source, last, buttons)), source, screen)

    def _watched(self, holds: Iterable[Hold], source: Source, screen: Screen) -> Iterator[Row]:
        """Where nothing happens, the controls that were left out may be the reason."""

        def is_still(_: object = None) -> bool:
            return screen.seconds_still >= STILL_SECONDS

        moves, cursor = self._moves, self._cursor
        rows, is_narrow = self._legal(self._safe(holds)), moves.may_leave_some_out
        spell = round(_SECONDS_OF_A_SWARM * cursor.game.spec.nominal_rate)
        score, steps = cursor.tracker.score, 0
        while (row := next(rows, None)) is not None:
            was_placed = cursor.step.position
            yield row
            steps += 1
            if was_placed and not cursor.step.position and self._dice.random() < 0.5:
                yield from self._watching_the_scene()
            if is_still():
                swept = (Hold(each, 1) for each in sweep(cursor, self._dice))
                yield from takewhile(is_still, self._legal(self._safe(swept)))
                if is_still():
                    screen.note_lock_up()
                    return
            elif is_narrow and screen.stays_put:
                holds = moves.of("held", None, moves.weights)
                rows, is_narrow = self._legal(self._safe(holds)), False
            elif moves.swarms and source not in ("people", "bot") and steps % spell == 0:
                if cursor.tracker.score <= score:  # Buttons that score are kept.
                    rows, is_narrow = self._legal(self._safe(moves.of(source, row))), True
                score = cursor.tracker.score

    def _watching_the_scene(self) -> Iterator[Row]:
        """Without a position it may be a cutscene, which any key would skip."""
        cursor = self._cursor
        wait = Hold(cursor.actions.rest, round(_SECONDS_OF_A_SCENE * cursor.game.spec.nominal_rate))
        return takewhile(lambda _: not cursor.step.position, self._legal([wait]))

    def _safe(self, holds: Iterable[Hold]) -> Iterable[Hold]:
        if not ((hazards := self._hazards) and hazards.inputs):
            return holds
        some = islice(holds, _MAX_HOLDS)  # Every row may be barred.
        return (hold for hold in some if not hazards.bars_row(hold.row, self._dice))

    def _legal(self, holds: Iterable[Hold]) -> Iterator[Row]:
        cursor, actions = self._cursor, self._cursor.actions
        is_masked = actions.controls.is_masked
        for row, steps in holds:
            for _ in range(steps):
                yield actions.legal(row, cursor.step.values, self._dice) if is_masked else row

    def _bots_act(self) -> Callable[[], Any]:
        cursor, bot = self._cursor, self._cursor.setup.bot
        assert bot
        self._heartbeat.beat(Phase.SETTING_UP)
        act = player_for(bot, cursor.game)(self._dice.getrandbits(32))

        def decide() -> Any:
            cursor.want_pictures(getattr(act, "every", 1) > 0)
            self._heartbeat.beat(Phase.SETTING_UP)
            try:
                return act(cursor.observation(), cursor.step.info)
            except Exception as error:
                raise BotError(f"The bot failed: {describe(error)}") from error

        return decide
