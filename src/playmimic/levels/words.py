"""A rating in a designer's words."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from playmimic.core.words import count, printable
from playmimic.levels.rating import Calibration, RatedLevel, Rating, in_playing_order
from playmimic.levels.search.measures import WrongMove
from playmimic.report.words import amount, number

_MAX_NAMED = 4
SERIOUS = "the game failed", "cannot be won", "spike", "no win found", "never won"
_HEADINGS = {
    "the game failed": "The game crashed or hung in",
    "cannot be won": "Cannot be won, by any moves",
    "spike": "Spikes, much harder than the levels next to them",
    "no win found": "Not won by any persona, nor by looking ahead",
    "can be won": "Not won by any persona, but can be",
    "never won": "Never won, and it is not known whether they can be",
    "stopped": "Some plays were stopped, and count as lost (--max-steps lets them go on)",
    "harder": "Harder than before",
    "easier": "Easier than before",
    "unlike the recordings": "Unlike any recorded level, so less sure",
}
_MEASURES = {
    "solution_length": "Moves in the shortest solution found",
    "losing_moves": "Moves on its way after which no win is known",
    "surprise": "How far the solution goes against instinct, in bits",
    "retracing": "Times that the solution comes to each of its places",
    "moves_tried": "Moves that a planner tries",
    "dead_ends": "Dead ends that a planner walks into",
    "winnable_states": "States from which a win is known (fewer is harder)",
    "choices": "Moves to choose from (fewer is harder)",
    "effort": "Steps that the search took",
}


def flags(level: RatedLevel) -> dict[str, str]:
    """The text of each kind of flag that the level has."""
    kinds = {
        "the game failed": level.problem,
        "cannot be won": level.is_unwinnable,
        "no win found": level.winnable is False and not level.is_unwinnable,
        "never won": level.win_rate == 0 and level.winnable is None,
        "spike": level.is_spike,
        "can be won": level.win_rate == 0 and level.winnable,
        "unlike the recordings": level.unlike_recordings,
    }
    found = {kind: kind for kind, applies in kinds.items() if applies}
    if (change := level.change) and change.verdict != "same":
        found[change.verdict] = f"{change.verdict}, was {percent(change.before)}"
    if level.stopped:
        found["stopped"] = f"{percent(level.stopped / level.plays)} stopped"
    return found


def percent(value: float | None) -> str:
    return "-" if value is None else amount(value, "fraction")


def span(ends: Sequence[float]) -> str:
    return " to ".join(map(percent, ends))


def headline(rating: Rating) -> str:
    levels = count(len(rating.levels), "level")
    if not (rates := [x for level in rating.levels if (x := level.expected_win_rate) is not None]):
        return f"{levels} rated, with no win rates."
    low, high = percent(min(rates)), percent(max(rates))
    return f"{levels}, won {low if low == high else f'from {low} to {high}'} of the time."


def highlights(rating: Rating) -> Iterator[str]:
    levels = in_playing_order(rating.levels)
    for kind, heading in _HEADINGS.items():
        if names := [level.name for level in levels if kind in flags(level)]:
            more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
            yield f"{heading}: {', '.join(names[:_MAX_NAMED])}{more}."
    if {level.change.verdict for level in levels if level.change} == {"same"}:
        yield "No level's win rate has clearly changed."
    if rating.calibration:
        yield _describe_calibration(rating.calibration)


def _describe_calibration(fit: Calibration) -> str:
    lead = f"No level gets a calibrated win rate. {fit.why_not}" if fit.why_not else "Calibrated."
    if fit.error is None or fit.error_of_mean is None or fit.error_before is None:
        return lead
    return (
        f"{lead} Mean error on the {fit.levels} levels with real results, each held out in turn: "
        f"{100 * fit.error:.0f} percentage points calibrated, {100 * fit.error_before:.0f} "
        f"uncalibrated, and {100 * fit.error_of_mean:.0f} for the mean of the other levels."
    ) + (f" Rank correlation: {fit.rank_correlation:.2f}." if fit.rank_correlation else "")


def move_name(rating: Rating, move: int) -> str:
    return rating.move_names[move] if move < len(rating.move_names) else f"move {move}"


def describe_moves(rating: Rating, moves: Sequence[int]) -> str:
    runs = ((move_name(rating, move), len([*same])) for move, same in groupby(moves))
    return ", ".join(name if times == 1 else f"{name} ({times})" for name, times in runs)


def can_it_be_won(level: RatedLevel) -> str:
    states = count(level.states, "state")
    if level.solution:
        return f"Yes, in {count(len(level.solution.moves), 'move')}."
    if level.is_unwinnable:
        return "No. The search tried every move in every state that can be reached."
    if level.winnable:
        return "Yes: players have won it, though no solution is at hand."
    more = f" The search met {states} and no win; more --search-steps may tell."
    return "Not known." + more * bool(level.states)


def describe_wrong_move(rating: Rating, wrong: WrongMove) -> str:
    when = f"After {count(len(wrong.after), 'move')}" if wrong.after else "At the start"
    tempting, better = (move_name(rating, move) for move in (wrong.move, wrong.better))
    harm = "That loses for good" if wrong.is_proved else "No win was found after that"
    who = f"{percent(wrong.share)} of the planners"
    return f'{when}, {who} play "{tempting}". {harm}; "{better}" leads on.'


def measures(
    level: RatedLevel, every: Sequence[dict[str, float]]
) -> Iterator[tuple[str, str, str]]:
    """Each one's title and value, and how the level stands among `every` level's hardness."""
    own = level.difficulty.hardness() if level.difficulty else {}
    for name, title in _MEASURES.items():
        if (hardness := own.get(name)) is not None:
            value, others = getattr(level.difficulty, name), [x[name] for x in every if name in x]
            easier = sum(other < hardness for other in others) / max(len(others) - 1, 1)
            shown = percent(value) if name in ("losing_moves", "winnable_states") else number(value)
            yield title, shown, percent(easier) if len(others) > 1 else "-"


def describe_rating(rating: Rating) -> str:
    rows = [("Level", "Won", "95% interval", "Score", "Steps", "")]
    for level in in_playing_order(rating.levels):
        notes = list(flags(level).values())
        if ends := level.calibrated_win_rate_interval:
            notes.insert(0, f"calibrated {percent(level.calibrated_win_rate)} ({span(ends)})")
        score, steps = ("-" if x is None else number(x) for x in (level.score, level.steps))
        won, interval = percent(level.win_rate), span(level.win_rate_interval or ())
        rows.append((level.name, won, interval, score, steps, ", ".join(notes)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = (
        "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), note]).rstrip()
        for name, *figures, note in rows
    )
    problems = (f"{level.name}: {level.problem}" for level in rating.levels if level.problem)
    summary = f"{headline(rating)} Played by {', '.join(rating.personas)}."
    return "\n".join(map(printable, [*table, "", summary, *highlights(rating), *problems]))
