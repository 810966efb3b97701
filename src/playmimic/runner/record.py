"""`record`: add matches to a folder."""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from playmimic.agents.assist import Assisted
from playmimic.agents.person.bindings import as_toml
from playmimic.agents.players import BotPlayer, choose_player
from playmimic.core.constants import PERSON
from playmimic.core.errors import BotError, InputError
from playmimic.core.files import make_folder
from playmimic.core.privacy import masked, missing_secrets
from playmimic.core.progress import progress, remark
from playmimic.core.words import count
from playmimic.recordings.folder import load_all, load_readable, refuse_a_run
from playmimic.recordings.handling import Service, late_in_words
from playmimic.recordings.match import Match
from playmimic.recordings.schema import Header, new_batch
from playmimic.recordings.seeds import Claim, live_claims, stake
from playmimic.runner.executor import Pool, default_workers
from playmimic.runner.match import Job, Result
from playmimic.runner.viewer import Viewer, bindings_for, wants_terminal
from playmimic.runner.worker import GameConfig
from playmimic.training.moves.learn_on import Pupil


@dataclass(frozen=True)
class _Call:
    batch: str
    first_seed: int
    done: frozenset[int] = frozenset()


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
    learn: Path | None = None,
    terminal: bool = False,
    assist: Path | None = None,
) -> str:
    """Returns what was done, in words."""
    refuse_a_run(out)
    helper = choose_player(player, bindings=bindings)
    choice = Assisted(BotPlayer(assist.absolute()), helper) if assist else helper
    opened = replace(game, rendering=player == PERSON)
    if terminal := player == PERSON and wants_terminal(game, terminal):
        opened = replace(game, options={**game.options, "render_mode": "ansi"})
    # One worker for a pupil, since what it learns depends on the order of the matches.
    workers = 1 if learn else min(workers or default_workers(), matches)
    with ExitStack() as held, Pool(opened, workers) as pool, ExitStack() as stack:
        pupil = Pupil(learn, pool.spec()) if learn else None
        plays_itself = pupil and pupil.is_played_by(choice)
        if pupil:
            pool.spec(pupil.player)
        spec = pool.spec(None if plays_itself else choice)
        stage = None
        if player == PERSON:
            stage = stack.enter_context(Viewer(pool, game.name, helper, in_terminal=terminal))
        make_folder(out)
        assisted_by = assist.name if assist else None
        with live_claims(out) as claims:
            there = load_readable(out)
            call = _call_to_resume(there, game, player, assisted_by, seed) if resume else None
            call = call or _Call(new_batch(), seed or 0)
            if any(claim.batch == call.batch for claim in claims):
                raise InputError(
                    f"That call is still recording into {out}, so it needs no --resume."
                )
            if seed is None:
                call = _on_free_seeds(call, matches, there, claims)
            seeds = range(call.first_seed, call.first_seed + matches)
            stake(out, Claim(call.batch, seeds), until=held)
        header = Header(
            spec=spec,
            batch=call.batch,
            game=game.name,
            options=dict(game.options),
            player=player,
            assisted_by=assisted_by,
        )
        jobs = [
            Job(header.numbered(index, call.first_seed), choice, out.absolute(), True, max_steps)
            for index in range(matches)
            if index not in call.done
        ]
        if not jobs:
            return f"The last such call into {out} was finished, so there is nothing to resume."
        if stage:
            if stage.advice:
                remark(stage.advice)
            kept = _kept(_taught(pupil, stage.play(jobs, matches)), out)
            if not (kept or stage.was_closed):
                raise _never_ends(game)
            return _in_words(kept, out)
        queue = (
            replace(job, player=pupil.player) if pupil and plays_itself else job for job in jobs
        )
        results = _with_progress(_taught(pupil, pool.play(queue)), len(jobs))
        if all(result.ending in ("crash", "hang") for result in results):
            raise _never_ends(game)
    made = [match for result in results if (match := result.match) is not None]
    words = f"Recorded {count(len(made), 'match')} of {header.who} in {out}"
    if len(jobs) < matches:
        words += f", after the {matches - len(jobs)} that were there"
    words += f", with {_seeds(jobs[0].seed, jobs[-1].seed)}."
    return "\n".join([words, *_how_it_went(made)])


def default_bindings_file(game: GameConfig) -> str:
    with Pool(game, 1) as pool:
        return as_toml(bindings_for(pool))


def _never_ends(game: GameConfig) -> InputError:
    return InputError(f"No match reached its end. Try: playmimic check {game.name}")


def _taught(pupil: Pupil | None, results: Iterator[Result]) -> Iterator[Result]:
    for result in results:
        if pupil and not result.broke_its_spec:
            pupil.learn_from(result)
        yield result
    if pupil:
        remark(f"{pupil.path} has now learned from {count(pupil.bot.trained_on.matches, 'match')}.")


def _with_progress(results: Iterator[Result], matches: int) -> list[Result]:
    done = []
    with progress("Recording") as advance:
        for result in results:
            _heed(result)
            done.append(result)
            advance(len(done) / matches, f"{len(done)} of {count(matches, 'match')}")
    return done


def _kept(results: Iterator[Result], out: Path) -> list[Match]:
    """A person's matches. What they came to is said however the call ends."""
    kept = []
    try:
        for result in results:
            _heed(result)
            if result.path.exists():
                kept.append(Match(result.path))
    except BaseException:
        if kept:
            remark(_in_words(kept, out))
        raise
    return kept


def _in_words(kept: list[Match], out: Path) -> str:
    if not kept:
        return "No match was kept."
    seeds = _seeds(kept[0].seed, kept[-1].seed)
    words = f"Recorded {count(len(kept), 'match')} of {PERSON} in {out}, with {seeds}."
    if not kept[-1].outcome.was_played_out:
        words += f" The last was stopped after {count(len(kept[-1]), 'step')}."
    return "\n".join([words, *_how_it_went(kept)])


def _seeds(first: int | None, last: int | None) -> str:
    return f"the seed {first}" if first == last else f"seeds {first} to {last}"


def _how_it_went(matches: list[Match]) -> Iterator[str]:
    if service := Service.of((len(match), match.outcome.handling) for match in matches):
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


def _heed(result: Result) -> None:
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


def _on_free_seeds(call: _Call, matches: int, there: list[Match], claims: list[Claim]) -> _Call:
    """The same seeds again would add copies of a scripted player's matches."""
    others = (match.seed for match in there if match.header.batch != call.batch)
    taken = {*others, *(seed for claim in claims for seed in claim.seeds)}
    missing = [index for index in range(matches) if index not in call.done]
    is_resumed = any(match.header.batch == call.batch for match in there)
    if is_resumed and taken.isdisjoint(call.first_seed + index for index in missing):
        return call
    taken |= {match.seed for match in there}
    unused = 1 + max((seed for seed in taken if seed is not None), default=-1)
    return replace(call, first_seed=unused - missing[0])


def _call_to_resume(
    there: list[Match], game: GameConfig, player: str, assisted_by: str | None, seed: int | None
) -> _Call | None:
    ours = game.name, masked(game.options), player, assisted_by
    for last in reversed(there):
        header = last.header
        same = (header.game, masked(header.options), header.player, header.assisted_by) == ours
        if same and header.seed is not None and seed in (None, header.seed - header.index):
            done = (
                match.header.index
                for match in there
                if match.header.batch == header.batch
                # Playing it again would replace it, and a person's steps cannot be had again.
                and (match.outcome.was_played_out or player == PERSON)
            )
            return _Call(header.batch, header.seed - header.index, frozenset(done))
    return None


def with_recorded_options(game: GameConfig, folders: Sequence[Path]) -> GameConfig:
    """With the options that all its recordings share, or the bot would play another game."""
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
    if shared:
        typed = " ".join(
            f"--set {key}={json.dumps(value)}" for key, value in masked(shared).items()
        )
        remark(f"Playing with {typed}, as the recordings were made.")
    return replace(game, options={**shared, **game.options})
