"""What a reader must know before trusting the numbers, and what could not be measured."""

from collections import Counter
from collections.abc import Iterable, Iterator

from playmimic.agents.bots.summary import unread_text
from playmimic.compare.grid import usable_bounds
from playmimic.core.words import count
from playmimic.findings.findings import Finding
from playmimic.recordings.handling import late_in_words
from playmimic.recordings.run import RunPlan
from playmimic.report.model import Likeness, Unmeasured
from playmimic.report.sides import Side, time_limit

FEW_MATCHES = 5


def cautions(
    plan: RunPlan, tested: Side, reference: Side, likeness: Likeness | None
) -> Iterator[str]:
    if len(tested.results) < plan.matches:
        yield f"The run holds {len(tested.results)} of its {count(plan.matches, 'planned match')}."
    if plan.reference and not reference.results:
        yield f"No recordings were found in {plan.reference}, so nothing is compared with them."
    if plan.player_digest and tested.played:
        yield from unread_text(tested.played[0].match.spec.text_names)
    yield from _cut_short(tested, "the run")
    yield from _cut_short(reference, "the recordings")
    outcomes = [one.match.outcome for one in tested.played]
    if any(
        outcome.late_steps and outcome.late_steps > 0.05 * outcome.steps for outcome in outcomes
    ):
        late = late_in_words((outcome.steps, outcome.late_steps) for outcome in outcomes)
        yield f"The machine did not keep up. {late}"
    ours, theirs = time_limit(tested.played), time_limit(reference.played)
    if ours and theirs and abs(ours - theirs) > 0.05 * theirs:
        yield (
            f"Time ran out after {ours:,} steps in the run and {theirs:,} in the recordings, "
            "so scores and counts are not like for like."
        )
    if likeness is None:
        return
    if likeness.outside >= 0.01:
        yield (
            f"{likeness.outside:.0%} of the run's time was spent off the recordings' map. "
            "It is not drawn, and counts against KL, CC and SIM."
        )
    fewest = min(len(tested.paths), len(reference.paths))
    if fewest < FEW_MATCHES:
        yield f"A map made from {count(fewest, 'match')} is rough. Twenty give a steady one."
    elif 3 * len(tested.paths) < len(reference.paths):
        yield (
            "The run has far fewer matches than the recordings, so even a perfect mimic "
            "would fall short of the ceiling. Play more matches."
        )


def on_old_ids(findings: Iterable[Finding]) -> Iterator[str]:
    for finding in (one for one in findings if one.own_id):
        yield (
            f"The accepted id {finding.id} is of an earlier playmimic, and fits other faults too. "
            f"If this is the one that you accepted, write {finding.own_id} in its place."
        )


def _cut_short(side: Side, where: str) -> Iterator[str]:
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


def not_measured(tested: Side, reference: Side, likeness: Likeness | None) -> Iterator[Unmeasured]:
    results = [*tested.results, *reference.results]
    if not reference.results:
        yield Unmeasured(
            what="Likeness to recordings, places that only they reach, and what to record next",
            remedy="Record some matches, and name their folder with --reference.",
        )
    if not any(result.steps for result in tested.results):
        yield Unmeasured(what="How the game plays", remedy="No step was played in this run.")
        return
    if not tested.paths and tested.played[0].match.spec.watches_view:
        yield Unmeasured(
            what="Where players get stuck and whose fault that is; the checks for leaving the map "
            "and unreached places; the map, and KL, CC and SIM",
            remedy="Let the game print the player's place, and give its pattern in [window.log].",
        )
    elif not tested.paths:
        yield Unmeasured(
            what="The checks for stuck players, leaving the map and unreached places; time alive; "
            "the map, and KL, CC and SIM",
            remedy='The game must give the player\'s (x, y) in info["position"] at each step.',
        )
    elif reference.results and not reference.paths:
        yield Unmeasured(
            what="The recordings' map and time alive, and KL, CC and SIM",
            remedy="The recordings hold no positions. Record again, or import with --position.",
        )
    if tested.paths and usable_bounds(tested.played[0].match.spec.bounds) is None:
        yield Unmeasured(
            what="The check for leaving the map",
            remedy='The game must give metadata["bounds"], as [[x_min, y_min], [x_max, y_max]].',
        )
    if likeness and likeness.between_references is None:
        yield Unmeasured(
            what="The ceiling of KL, CC and SIM",
            remedy="It needs at least two recorded matches with positions.",
        )
    if any(not one.match.header.has_rewards for one in reference.played):
        yield Unmeasured(
            what="The score of imported recordings",
            remedy="The table held no rewards. Matches recorded through the game have them.",
        )
    everyone = [*tested.played, *reference.played]
    if broken := sum(one.score is None and one.match.header.has_rewards for one in everyone):
        yield Unmeasured(
            what=f"The score of {count(broken, 'match')}",
            remedy="The game's reward must be a finite number at each step.",
        )
    if not any(result.events for result in results):
        yield Unmeasured(
            what="Kills and other events",
            remedy='None was seen. The game can name them in info["events"], such as ["kill"].',
        )
    if all(result.won is None for result in results):
        yield Unmeasured(
            what="Wins",
            remedy='If the game can be won, it must set info["won"] on the last step.',
        )
