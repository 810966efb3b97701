"""Recording whatever is played through a Gymnasium environment."""

import time
import warnings
import weakref
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium

from playmimic.core.errors import BrokenStepError, describe
from playmimic.core.files import make_folder
from playmimic.core.game import Step, read_reset, read_step
from playmimic.core.spaces import spec_of
from playmimic.core.spec import split
from playmimic.recordings.folder import SeedLease, refuse_a_run, seed_leases, take_lease
from playmimic.recordings.schema import Ending, Header, new_batch
from playmimic.recordings.writer import ActionInfo, MatchWriter


class Recorder(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Records every match played through it into `folder`, beside any that are there.

    A match is on disk when its last step returns. One that is cut short by `reset`, `close`
    or the end of the program is kept as far as it went.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        folder: str | PathLike[str],
        *,
        player: str | None = None,
    ) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, folder=str(folder), player=player)
        super().__init__(env)
        self._folder = Path(folder).absolute()
        self._game_spec = spec_of(env)
        game = f"gym:{env.spec.id}" if env.spec else type(env.unwrapped).__name__
        self._header = Header(spec=self._game_spec, batch="", index=-1, game=game, player=player)
        self._shown_at = 0.0
        self._first_step: Step | None = None
        self._writer: MatchWriter | None = None
        self._warned_of_nan = False
        self._lease = ExitStack()
        refuse_a_run(Path(folder))
        make_folder(self._folder)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._finish("interrupted")
        result = self.env.reset(seed=seed, options=options)
        level = given if isinstance(given := (options or {}).get("level"), str) else None
        seed = None if seed is None else int(seed)
        self._header = self._header.model_copy(update={"seed": seed, "level": level})
        self._first_step = self._checked(read_reset(self._game_spec, result))
        self._shown_at = time.perf_counter()
        return result

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        if self._first_step is None and self._writer is None:
            return self.env.step(action)  # Between matches there is nothing to record.
        try:
            values = split(self._game_spec.action, action)
        except BrokenStepError as error:
            raise BrokenStepError(f"In the action, {error}.") from error
        seconds = time.perf_counter() - self._shown_at if self._game_spec.turn_based else None
        writer = self._writer or self._begin()
        writer.on_action(values, ActionInfo(seconds))
        try:
            result = self.env.step(action)
            step = self._checked(read_step(self._game_spec, result))
        except Exception as error:
            self._finish("crash", describe(error))
            raise
        except BaseException:
            self._finish("interrupted")
            raise
        writer.on_step(step)
        if step.is_last:
            self._finish("finished")
        self._shown_at = time.perf_counter()
        return result

    def close(self) -> None:
        self._finish("interrupted")
        super().close()

    def _begin(self) -> MatchWriter:
        """Open the file at the first action, so that a reset alone leaves none."""
        assert self._first_step is not None
        numbering = {"batch": new_batch(), "index": self._header.index + 1}
        self._header = header = self._header.model_copy(update=numbering)
        self._writer = MatchWriter(self._folder, header)
        if header.seed is not None:
            lease = SeedLease(header.batch, range(header.seed, header.seed + 1))
            with seed_leases(self._folder):
                take_lease(self._folder, lease, self._lease)
        self._writer.on_step(self._first_step)
        self._first_step = None
        self._if_abandoned = weakref.finalize(self, self._writer.finish, "interrupted")
        return self._writer

    def _finish(self, ending: Ending, cause: str | None = None) -> None:
        writer, self._writer, self._first_step = self._writer, None, None
        if writer is not None:
            self._if_abandoned.detach()
            with self._lease:
                writer.finish(ending, cause)

    def _checked(self, step: Step) -> Step:
        # A person's match is too dear to stop over one value, so it is stored as it came.
        if not self._warned_of_nan and (place := step.nan_in):
            self._warned_of_nan = True
            warnings.warn(f"The game gave NaN in {place}. It is recorded as it is.", stacklevel=3)
        return step
