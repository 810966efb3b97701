"""`record`: add matches to a folder."""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from playmimic.agents.assist import Assisted
from playmimic.agents.players import BotPlayer, PlayerFactory, choose_player
from playmimic.core.constants import PERSON
from playmimic.core.errors import BotError, InputError
from playmimic.core.files import make_folder
from playmimic.core.privacy import masked, missing_secrets
from playmimic.core.progress import progress, remark
from playmimic.core.words import count
from playmimic.recordings.folder import (
    SeedLease,
    load_all,
    load_readable,
    refuse_a_run,
    seed_leases,
    take_lease,
)
from playmimic.recordings.match import Match
from playmimic.recordings.schema import Header, new_batch
from playmimic.recordings.summary import InputSummary, late_in_words
from playmimic.runner.executor import Pool, default_workers
from playmimic.runner.match import Job, Result
from playmimic.runner.viewer import Viewer, wants_terminal
from playmimic.runner.worker import GameConfig


class Learner(Protocol):
    """Trains a bot on each match as it ends."""

    def start(self, pool: Pool) -> None: ...

    def latest(self, player: PlayerFactory) -> PlayerFactory:
        """Its bot as it stands, if that is the player. Else the player."""

    def learn_from(self, results: Iterator[Result]) -> Iterator[Result]: ...


def record(
    game: GameConfig,
    out: Path,
    *,
    player: str,
    matches: int,
    seed: int | None = None,
    workers: int | None = None,
    max_steps: int | None = None,
    resume: bool = False,
    bindings: Path | None = None,
    learner: Learner | None = None,
    terminal: bool = False,
    assist: Path | None = None,
) -> str:
    """Returns what was done, in words."""
    refuse_a_run(out)
    helper = choose_player(player, bindings=bindings)
    factory = Assisted(BotPlayer(assist.absolute()), helper) if assist else helper
    opened = replace(game, rendering=player == PERSON)
    if terminal := player == PERSON and wants_terminal(game, terminal):
        opened = replace(game, options={**game.options, "render_mode": "ansi"})
    # What a learner learns depends on the order of the matches.
    workers = 1 if learner else min(workers or default_workers(), matches)
    latest = learner.latest if learner else lambda player: player
    with ExitStack() as claim, Pool(opened, workers) as pool, ExitStack() as window:
        if learner:
            learner.start(pool)
        call = Header(
            spec=pool.spec(latest(factory)),
            batch=new_batch(),
            game=game.name,
            options=dict(game.options),
            player=player,
            assisted_by=assist.name if assist else None,
        )
        viewer = None
        if player == PERSON:
            viewer = window.enter_context(Viewer(pool, game.name, helper, in_terminal=terminal))
        make_folder(out)
        headers = _claim_seeds(out, call, matches, seed, resume, until=claim)
        if not headers:
            return f"The last such call into {out} was finished, so there is nothing to resume."
        jobs = (Job(each, latest(factory), out.absolute(), True, max_steps) for each in headers)
        if viewer and viewer.advice:
            remark(viewer.advice)
        results = viewer.play(list(jobs), matches) if viewer else pool.play(jobs)
        results = learner.learn_from(results) if learner else results
        played, earlier = list[Result](), matches - len(headers)
        try:
            with nullcontext() if viewer else progress("Recording") as advance:
                for done, result in enumerate(results, 1):
                    _check(result)
                    played.append(result)
                    if advance:
                        advance(done / len(headers), f"{done} of {count(len(headers), 'match')}")
        except BaseException:
            if viewer and played:  # A person hears what their play came to, however the call ends.
                remark("\n".join(_summary(played, out, earlier)))
            raise
        has_failed = all(result.ending in ("crash", "hang") for result in played)
        if viewer:
            has_failed = not (viewer.was_closed or any(each.path.exists() for each in played))
        if has_failed:
            raise InputError(f"No match reached its end. Try: playmimic check {game.name}")
    return "\n".join(_summary(played, out, earlier))


def with_recorded_options(game: GameConfig, folders: Sequence[Path]) -> GameConfig:
    """With the options that all its recordings share, or a bot would play another game."""
    headers = [match.header for match in load_all(folders) if match.header.game == game.name]
    shared = {
        key: value
        for key, value in (headers[0].options if headers else {}).items()
        if key not in game.options and all(each.options.get(key) == value for each in headers)
    }
    if needed := missing_secrets(shared):
        raise InputError(
            f"The recordings were made with a secret, which is not stored. Add {needed}"
        )
    if typed := [f"--set {key}={json.dumps(value)}" for key, value in masked(shared).items()]:
        remark(f"Playing with {' '.join(typed)}, as the recordings were made.")
    return replace(game, options={**shared, **game.options})


def _claim_seeds(
    out: Path, call: Header, matches: int, seed: int | None, resume: bool, until: ExitStack
) -> list[Header]:
    """A header for each match that is still to be played, on seeds that no other call will take."""
    with seed_leases(out) as claims:
        there, first_seed = load_readable(out), seed or 0
        if resume and (earlier := _earlier_call(there, call, seed)):
            batch, first_seed = earlier
            call = call.model_copy(update={"batch": batch})
        if any(claim.batch == call.batch for claim in claims):
            raise InputError(f"That call is still recording into {out}, so it needs no --resume.")
        own = [match for match in there if match.header.batch == call.batch]
        # Playing a match again replaces it, and a person's steps cannot be had again.
        done = {m.header.index for m in own if m.outcome.was_played_out or call.player == PERSON}
        missing = [index for index in range(matches) if index not in done]
        # The same seeds again would add copies of a scripted player's matches.
        taken = {match.seed for match in there if match.header.batch != call.batch}
        taken.update(*(claim.seeds for claim in claims))
        if seed is None and not (own and taken.isdisjoint(first_seed + i for i in missing)):
            used = (each for each in (*taken, *(m.seed for m in own)) if each is not None)
            first_seed = max(used, default=-1) + 1 - missing[0]
        take_lease(out, SeedLease(call.batch, range(first_seed, first_seed + matches)), until=until)
    return [call.numbered(index, first_seed) for index in missing]


def _earlier_call(there: list[Match], call: Header, seed: int | None) -> tuple[str, int] | None:
    """The batch and the first seed of the last call that was like this one."""

    def gist(header: Header) -> tuple[object, ...]:
        return header.game, masked(header.options), header.player, header.assisted_by

    for header in (match.header for match in reversed(there)):
        if header.seed is not None and gist(header) == gist(call):
            first_seed = header.seed - header.index
            if seed in (None, first_seed):
                return header.batch, first_seed
    return None


def _check(result: Result) -> None:
    """Tell of a match that went wrong, and stop where the next would fare no better."""
    if result.ending == "interrupted" and not result.job.is_persons:
        remark(f"The match with seed {result.job.seed} was cut short. --resume plays it again.")
    if result.ending in ("finished", "interrupted"):
        return
    kept = "The steps before it are kept."
    if not len(Match(result.path)):
        result.path.unlink()
        kept = "No step had been played."
    problem = f"In the match with seed {result.job.seed}: {(result.cause or '').rstrip('.')}."
    if result.broke_its_spec:
        raise InputError(f"{problem} {kept}")
    if result.ending == "bot-error":
        raise BotError(f"The player failed. {problem} {kept}")
    remark(f"The game {'hung' if result.ending == 'hang' else 'crashed'}. {problem} {kept}")


def _summary(played: list[Result], out: Path, earlier: int) -> Iterator[str]:
    in_order = sorted(played, key=lambda result: result.job.seed)
    matches = [match for result in in_order if (match := result.match) is not None]
    if not matches:
        yield "No match was kept."
        return
    first, last = matches[0], matches[-1]
    seeds = f"the seed {first.seed}" if first is last else f"seeds {first.seed} to {last.seed}"
    after = f", after the {earlier} that were there" if earlier else ""
    words = f"Recorded {count(len(matches), 'match')} of {last.header.who} in {out}{after}"
    stopped = f" The last was stopped after {count(len(last), 'step')}."
    yield f"{words}, with {seeds}.{'' if last.outcome.was_played_out else stopped}"
    if service := InputSummary.of((len(match), match.outcome.handling) for match in matches):
        yield from service.lines()
    if late := late_in_words((len(match), match.outcome.late_steps) for match in matches):
        yield late
    if assisted := [match for match in matches if match.header.assisted_by and len(match)]:
        steps = sum(map(len, assisted))
        own = steps - sum(match.read_track().by_bot.sum() for match in assisted)
        yield (
            f"The player took over in {own:,} of {count(steps, 'step')} ({own / steps:.0%}). "
            "Train on these together with the first recordings."
        )
