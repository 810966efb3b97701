"""A rating in a designer's words."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from playmimic.core.words import count, printable
from playmimic.levels.curve import in_playing_order
from playmimic.levels.rating import Calibration, Level, Rating
from playmimic.report.words import amount, number

_MOST_NAMED = 4


class Flag(NamedTuple):
    text: str
    tone: str  # a class of the page's


def flags(level: Level) -> Iterator[Flag]:
    if level.problem:
        yield Flag("the game failed", "fails")
    if level.winnable is False:
        yield Flag("no win found", "fails")
    elif level.win_rate == 0:
        yield Flag("can be won", "lesser") if level.winnable else Flag("never won", "fails")
    if level.is_spike:
        yield Flag("spike", "fails")
    if level.change and level.change.verdict != "same":
        yield Flag(f"{level.change.verdict}, was {share(level.change.before)}", "lesser")
    if level.stopped:
        yield Flag(f"{share(level.stopped / level.plays)} stopped", "lesser")
    if any(persona.unlike_recordings for persona in level.personas):
        yield Flag("unlike the recordings", "lesser")


def share(value: float | None) -> str:
    return "-" if value is None else amount(value, "fraction")


def span(ends: Sequence[float]) -> str:
    return " to ".join(map(share, ends))


def headline(rating: Rating) -> str:
    rates = [level.win_rate for level in rating.levels if level.win_rate is not None]
    levels = count(len(rating.levels), "level")
    if not rates:
        return f"{levels} rated, with no win rates."
    if share(min(rates)) == share(max(rates)):
        return f"{levels}, won {share(rates[0])} of the time."
    return f"{levels}, won from {share(min(rates))} to {share(max(rates))} of the time."


def findings(rating: Rating) -> Iterator[str]:
    levels = in_playing_order(rating.levels)
    groups = {
        "The game crashed or hung in": [one for one in levels if one.problem],
        "Spikes, much harder than the levels next to them": [one for one in levels if one.is_spike],
        "Not won by any persona, nor by looking ahead": [x for x in levels if x.winnable is False],
        "Not won by any persona, but by looking ahead": [
            one for one in levels if one.win_rate == 0 and one.winnable
        ],
        "Not won by any persona (--solver tells whether they can be)": [
            one for one in levels if one.win_rate == 0 and one.winnable is None
        ],
        "Some plays were stopped, and count as lost (--max-steps lets them go on)": [
            one for one in levels if one.stopped
        ],
        "Harder than before": [x for x in levels if x.change and x.change.verdict == "harder"],
        "Easier than before": [x for x in levels if x.change and x.change.verdict == "easier"],
        "Unlike any recorded level, so less sure": [
            one for one in levels if any(each.unlike_recordings for each in one.personas)
        ],
    }
    yield from (f"{title}: {_named(group)}." for title, group in groups.items() if group)
    if {level.change.verdict for level in levels if level.change} == {"same"}:
        yield "No level's win rate has clearly changed."
    if rating.calibration:
        yield _calibration(rating.calibration)


def _calibration(fit: Calibration) -> str:
    lead = f"No level gets a calibrated win rate. {fit.why_not}" if fit.why_not else "Calibrated."
    if fit.error is None or fit.error_of_mean is None or fit.error_before is None:
        return lead
    return (
        f"{lead} Foreseeing each of the {fit.levels} levels with real results from the others, a "
        f"calibration is off by {100 * fit.error:.0f} points of win rate on average, their mean "
        f"by {100 * fit.error_of_mean:.0f}, and the bots' own rate by {100 * fit.error_before:.0f}."
    )


def in_words(rating: Rating) -> str:
    rows = [("Level", "Won", "95% interval", "Score", "Steps", "")]
    for level in in_playing_order(rating.levels):
        notes = [flag.text for flag in flags(level)]
        if ends := level.calibrated_win_rate_interval:
            notes.insert(0, f"calibrated {share(level.calibrated_win_rate)} ({span(ends)})")
        score, steps = ("-" if x is None else number(x) for x in (level.score, level.steps))
        interval = span(level.win_rate_interval or ())
        rows.append((level.name, share(level.win_rate), interval, score, steps, ", ".join(notes)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = (
        "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), note]).rstrip()
        for name, *figures, note in rows
    )
    problems = (f"{level.name}: {level.problem}" for level in rating.levels if level.problem)
    summary = f"{headline(rating)} Played by {', '.join(rating.personas)}."
    return "\n".join(map(printable, [*table, "", summary, *findings(rating), *problems]))


def _named(levels: Sequence[Level]) -> str:
    more = f" and {len(levels) - _MOST_NAMED} more" if len(levels) > _MOST_NAMED else ""
    return ", ".join(level.name for level in levels[:_MOST_NAMED]) + more
