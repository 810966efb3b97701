"""`record`: add matches to a folder."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from playmimic.core.errors import BotError, InputError
from playmimic.core.files import make_folder
from playmimic.core.progress import progress, remark
from playmimic.core.words import count
from playmimic.players.choice import choose_player
from playmimic.recordings.folder import load_readable
from playmimic.recordings.match import Match
from playmimic.recordings.schema import Header, new_batch
from playmimic.running.match import Job, Result
from playmimic.running.pool import Pool
from playmimic.running.worker import GameChoice


@dataclass(frozen=True)
class _Call:
    batch: str
    first_seed: int
    done: frozenset[int] = frozenset()


def record(
    game: GameChoice,
    out: Path,
    *,
    player: str,
    matches: int,
    seed: int | None = None,
    workers: int | None = None,
    max_steps: int | None = None,
    resume: bool = False,
) -> str:
    """Returns what was done, in words."""
    choice = choose_player(player)
    with Pool(game, workers) as pool:
        spec = pool.spec(choice)
        make_folder(out)
        there = load_readable(out)
        call = _call_to_resume(there, game, player, seed) if resume else None
        call = call or _Call(new_batch(), _unused_seed(there) if seed is None else seed)
        header = Header(
            spec=spec, batch=call.batch, game=game.name, options=dict(game.options), player=player
        )
        jobs = [
            Job(header.numbered(index, call.first_seed), choice, out.absolute(), True, max_steps)
            for index in range(matches)
            if index not in call.done
        ]
        endings = Counter[str]()
        with progress("Recording") as advance:
            for result in pool.play(jobs):
                _heed(result)
                endings[result.ending] += 1
                advance(endings.total() / len(jobs), f"{endings.total()} of {len(jobs)} matches")
    if jobs and not endings["finished"]:
        raise InputError(f"No match reached its end. Try: playmimic check {game.name}")
    if not jobs:
        return f"The last such call into {out} was finished, so there is nothing to resume."
    words = f"Recorded {count(len(jobs), 'match')} of {player} in {out}"
    if len(jobs) < matches:
        words += f", after the {matches - len(jobs)} that were there"
    return f"{words}, with seeds {call.first_seed} to {call.first_seed + matches - 1}."


def _heed(result: Result) -> None:
    if result.ending == "finished":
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


def _unused_seed(there: list[Match]) -> int:
    """The same seeds again would add copies of a scripted player's matches."""
    return 1 + max((match.seed for match in there if match.seed is not None), default=-1)


def _call_to_resume(
    there: list[Match], game: GameChoice, player: str, seed: int | None
) -> _Call | None:
    for last in reversed(there):
        header = last.header
        same = (header.game, header.options, header.player) == (game.name, game.options, player)
        if same and header.seed is not None and seed in (None, header.seed - header.index):
            done = (
                match.header.index
                for match in there
                if match.header.batch == header.batch and match.outcome.was_played_out
            )
            return _Call(header.batch, header.seed - header.index, frozenset(done))
    return None
