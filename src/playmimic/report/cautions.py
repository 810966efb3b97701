"""What a reader must know before trusting the numbers, and what could not be measured."""

from collections import Counter
from collections.abc import Iterator

from playmimic.agents.bots.summary import unread_text
from playmimic.core.cache import evenly_spaced
from playmimic.core.game import BLOCKED, UNREAD
from playmimic.core.words import count, milliseconds, on_a_page, printable
from playmimic.findings.analysis import Analysis
from playmimic.findings.matches import MatchSet, time_limit
from playmimic.recordings.summary import late_in_words
from playmimic.report.levels import step_cost
from playmimic.report.model import Likeness, Unmeasured
from playmimic.report.verdict import BuildComparison, results_by_seed
from playmimic.report.words import FEW_MATCHES, by_need

_SLOWER, _NOTICEABLE = 2, 0.002  # times, and seconds


def cautions(
    analysis: Analysis, likeness: Likeness | None, against: BuildComparison | None
) -> Iterator[str]:
    plan, (tested, reference, *_) = analysis.plan, analysis.matches
    if len(tested.results) < plan.matches:
        yield f"The run holds {len(tested.results)} of its {count(plan.matches, 'planned match')}."
    yield from on_what_is_gone(analysis)
    yield from on_the_page(tested)
    if plan.player_digest and tested.matches:
        yield from unread_text(tested.matches[0].spec.text_names)
    yield from _cut_short(tested, "the run")
    yield from _cut_short(reference, "the recordings")
    outcomes = [match.outcome for match in tested.matches]
    if any((one.late_steps or 0) > 0.05 * one.steps for one in outcomes):
        late = late_in_words((outcome.steps, outcome.late_steps) for outcome in outcomes)
        yield f"The machine did not keep up. {late}"
    ours, theirs = time_limit(tested.matches), time_limit(reference.matches)
    if ours and theirs and abs(ours - theirs) > 0.05 * theirs:
        yield (
            f"Time ran out after {ours:,} steps in the run and {theirs:,} in the recordings, "
            "so scores and counts are not like for like."
        )
    if (
        not analysis.matches.levels
        and len({s.level for m in tested.trajectories for s in m.stays}) > 1
    ):
        yield (
            "The recordings or the earlier run do not name their levels, so all levels share one "
            "map. Record and play them again to keep the levels apart."
        )
    if likeness:
        yield from _on_maps(likeness, len(tested.paths), len(reference.paths))
    yield from _on_earlier_run(analysis, against)
    for finding in (one for one in analysis.findings if one.own_id):
        yield (
            f"The accepted id {finding.id} is of an earlier playmimic, and fits other faults too. "
            f"If this is the one that you accepted, write {finding.own_id} in its place."
        )


def on_what_is_gone(analysis: Analysis) -> Iterator[str]:
    plan = analysis.plan
    if plan.reference and not analysis.matches.reference.results:
        yield f"No recordings were found in {plan.reference}, so nothing is compared with them."
    if plan.against and not analysis.earlier:
        yield f"The earlier run {plan.against} is no longer there, so there is no verdict."


def on_the_page(tested: MatchSet) -> Iterator[str]:
    """Of a browser game: the hosts that were blocked, and expressions that gave no value."""
    blocked, unread = set[str](), list[dict[str, str]]()
    for signals in (match.read_signals() for match in evenly_spaced(tested.matches) if len(match)):
        blocked.update(*(hosts.split() for _, hosts in signals.spans(BLOCKED)))
        last = signals.texts(UNREAD).get(len(signals.rows) - 1, "")
        unread.append({line.partition(" (")[0]: line for line in last.splitlines()})
    first = unread[0] if unread else {}
    never_read = (line for name, line in first.items() if all(name in each for each in unread))
    return on_a_page([*map(printable, blocked)], [*map(printable, never_read)])


def _on_maps(likeness: Likeness, tested: int, recorded: int) -> Iterator[str]:
    if likeness.outside >= 0.01:
        yield (
            f"{likeness.outside:.0%} of the run's time was spent off the recordings' map. "
            "It is not drawn, and counts against KL, CC and SIM."
        )
    fewest = min(tested, recorded)
    if fewest < FEW_MATCHES:
        yield f"A map made from {count(fewest, 'match')} is rough. Twenty give a steady one."
    elif 3 * tested < recorded:
        yield (
            "The run has far fewer matches than the recordings, so even a perfect mimic "
            "would fall short of the ceiling. Play more matches."
        )


def _on_earlier_run(analysis: Analysis, against: BuildComparison | None) -> Iterator[str]:
    plan, earlier = analysis.plan, analysis.earlier
    if not (earlier and against):
        return
    if not earlier.plan.has_player_of(plan):
        yield (
            f"The earlier run was played by {earlier.plan.player}, which is not this player, "
            "so a difference may not be the build's."
        )
    if earlier.plan.max_steps != plan.max_steps:
        yield "The two runs had another --max-steps, so scores and counts are not like for like."
    ours, theirs = step_cost(analysis.matches.tested), against.comparison.step_cost
    if ours and theirs and ours.median > max(_SLOWER * theirs.median, theirs.median + _NOTICEABLE):
        yield (
            f"Most steps take {milliseconds(ours.median)}, and took {milliseconds(theirs.median)} "
            "in the earlier run. If the machine is no slower, the whole build is."
        )
    played = len(results_by_seed(analysis.matches.tested))
    if not against.comparison.paired and played:
        yield "The two runs played other seeds, so it takes a larger difference to show."
    elif unpaired := played - against.comparison.paired:
        yield (
            f"The verdict's tests leave out {count(unpaired, 'match')} whose seed the earlier "
            "run did not play."
        )


def _cut_short(side: MatchSet, where: str) -> Iterator[str]:
    endings = Counter(result.ending for result in side.results if result.is_cut_short)
    if not endings:
        return
    how = ", ".join(f"{number} {ending}" for ending, number in endings.most_common())
    if endings.total() < len(side.results):
        yield (
            f"The averages leave out {count(endings.total(), 'match')} of {where} "
            f"that did not reach the end ({how})."
        )
    else:
        yield f"No match of {where} reached its end ({how}), so scores and counts may be too low."


def not_measured(analysis: Analysis, likeness: Likeness | None) -> list[Unmeasured]:
    return [Unmeasured(what=what, remedy=how) for what, how in _lacks(analysis, likeness)]


def unchecked_kinds(analysis: Analysis) -> list[Unmeasured]:
    return [
        Unmeasured(
            what=f"Findings of the kind{'s' * (',' in kinds)} {kinds}", remedy=f"That needs {need}."
        )
        for need, kinds in by_need(analysis.missed_checks).items()
    ]


def _lacks(analysis: Analysis, likeness: Likeness | None) -> Iterator[tuple[str, str]]:
    tested, reference, *_ = analysis.matches
    results = [*tested.results, *reference.results]
    if not reference.results:
        remedy = "Record some matches, and name their folder with --reference."
        yield "Likeness to recordings, and what to record next", remedy
    if not any(result.steps for result in tested.results):
        yield "How the game plays", "No step was played in this run."
        return
    yield from ((one.what, one.remedy) for one in unchecked_kinds(analysis))
    if not tested.paths and tested.matches[0].spec.watches_view:
        remedy = "Let the game print the player's place, and give its pattern in [window.log]."
        yield "Where players get stuck and whose fault that is; the map, and KL, CC and SIM", remedy
    elif not tested.paths:
        remedy = 'The game must give the player\'s (x, y) in info["position"] at each step.'
        yield "Time alive; the map, and KL, CC and SIM", remedy
    elif reference.results and not reference.paths:
        remedy = "The recordings hold no positions. Record again, or import with --position."
        yield "The recordings' map and time alive, and KL, CC and SIM", remedy
    if likeness and likeness.between_references is None:
        remedy = "It needs at least two recorded matches with positions."
        yield "The ceiling of KL, CC and SIM", remedy
    if any(not match.header.has_rewards for match in reference.matches):
        remedy = "The table held no rewards. Matches recorded through the game have them."
        yield "The score of imported recordings", remedy
    everyone = [*tested.extracts, *reference.extracts]
    if broken := sum(one.score is None and one.match.header.has_rewards for one in everyone):
        remedy = "The game's reward must be a finite number at each step."
        yield f"The score of {count(broken, 'match')}", remedy
    if not any(result.events for result in results):
        remedy = 'None was seen. The game can name them in info["events"], such as ["kill"].'
        yield "Kills and other events", remedy
    if all(result.won is None for result in results):
        yield "Wins", 'If the game can be won, it must set info["won"] on the last step.'
