"""Showing that the matches in a run are of the build that is there now."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from playmimic.core.errors import InputError
from playmimic.core.files import write_text
from playmimic.core.privacy import Name
from playmimic.core.progress import progress
from playmimic.core.spec import Spec
from playmimic.core.user_code import names_program
from playmimic.findings.causes import Cause, cause_of
from playmimic.findings.replays import ReplaySession, first_difference, replay_session
from playmimic.findings.trajectory import FAILURES
from playmimic.recordings.match import Match
from playmimic.recordings.run import BUILD_FILE
from playmimic.runner.build import FOLDER, UNKNOWN, WRITTEN, Digests, current_digests, is_games_code
from playmimic.runner.executor import Executor
from playmimic.runner.monitors.match import Monitoring
from playmimic.runner.program_folders import program_digests
from playmimic.runner.worker import GameConfig

_AT_ONCE = 64
_STORED = TypeAdapter(dict[Name, str])


class Build:
    """The files that the game is made of, as they were when a run's matches were played."""

    def __init__(self, run: Path, game: GameConfig, executor: Executor, spec: Spec) -> None:
        self._file, self._executor, self._spec = run / BUILD_FILE, executor, spec
        self._now = {}
        if names_program(game.name):
            self._now = dict(executor.ask(partial(program_digests, game)))
        self._then = _read(run)

    def change_in_files(self) -> str | None:
        if not self._then:
            return "nothing shows which build they were of"
        names = [name for name, digest in self._then.items() if digest != WRITTEN]
        there = {**self._executor.ask(partial(current_digests, names)), **self._now}
        changed = [name for name in names if there[name] != self._then[name]]
        changed += [name for name in names if self._then[name] == UNKNOWN]
        # Another link or search path may lead to other files, while the old ones are still there.
        changed += [
            name
            for name in self._now
            if name not in self._then and (is_games_code(name) or name.endswith(FOLDER))
        ]
        return f"{changed[0]} has changed" if changed else None

    def change_in_play(self, matches: Sequence[Match], monitoring: Monitoring) -> str | None:
        """Replays show what compiled code reads, and what comes from no file."""
        exact = [match for match in matches if match.outcome.late_steps is None]  # no real time
        repeats = True
        with (
            replay_session(self._executor, self._spec, monitoring) as session,
            progress("Making sure that the build is the same") as advance,
        ):
            for done, (match, again) in enumerate(self._replays(exact, session), 1):
                if again is None or _failure(again) != _failure(match):
                    return f"the match with seed {match.seed} now ends another way"
                if repeats and first_difference(match, again, len(match)):
                    # A game that does not repeat differs from its own replay too.
                    ((_, second),) = self._replays([match], session, keep=True)
                    if repeats := not first_difference(again, second, len(match)):
                        return f"the match with seed {match.seed} now goes another way"
                advance(done / len(exact))
        return self.change_in_files()

    def forget(self) -> None:
        self._then = {}

    def note(self, loaded: Digests) -> None:
        """Add the files of a match. Two versions of the game must not meet in one run."""
        known = self._now | self._then
        for name, digest in loaded.items():
            versions = {known.setdefault(name, digest), digest}
            if len(versions) > 1 and WRITTEN not in versions and is_games_code(name):
                self._file.unlink(missing_ok=True)
                raise BuildChangedError(
                    f"{name} was not the same for all matches, so they are not of one build. "
                    "Run the playtest again."
                )
            if len(versions) > 1:
                known[name] = WRITTEN if WRITTEN in versions else UNKNOWN
        if known != self._then:
            self._then = known
            write_text(self._file, _STORED.dump_json(known, indent=1).decode())

    def _replays(
        self, matches: Sequence[Match], session: ReplaySession, *, keep: bool = False
    ) -> Iterator[tuple[Match, Match | None]]:
        """In batches, so that none is still being played when the caller has seen enough."""
        for first in range(0, len(matches), _AT_ONCE):
            batch = matches[first : first + _AT_ONCE]
            jobs = [session.replay_job(match, len(match)) for match in batch]
            results = {result.job.header.batch: result for result in self._executor.play(jobs)}
            for match, job in zip(batch, jobs, strict=True):
                result = results[job.header.batch]
                self._now |= result.loaded
                yield match, result.match
                if not keep:
                    result.path.unlink(missing_ok=True)


def _failure(match: Match) -> Cause | None:
    return cause_of(match.outcome) if match.outcome.ending in FAILURES else None


def are_of_one_build(run: Path, other: Path) -> bool:
    ours, theirs = _read(run), _read(other)
    shared = ours.keys() & theirs.keys()
    return bool(shared) and all(ours[name] == theirs[name] != UNKNOWN for name in shared)


def _read(run: Path) -> dict[str, str]:
    with suppress(FileNotFoundError, ValidationError):
        return _STORED.validate_json((run / BUILD_FILE).read_bytes())
    return {}


class BuildChangedError(InputError):
    """The game's files changed while it was being tested."""
