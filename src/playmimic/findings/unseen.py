"""What became of a finding of the earlier build that no match of this run shows."""

import numpy as np

from playmimic.core.arrays import Floats
from playmimic.core.words import count
from playmimic.findings.findings import SAME_PLACE, Finding
from playmimic.findings.outings import Case, Outing, paths_of
from playmimic.findings.places import gaps_between, is_near

_ON_THE_SPOT = 0.25  # of a finding's radius
_LEAST_REACHED = 0.2  # of an area
_LUCK = 0.05


def unseen(old: Finding, case: Case) -> Finding | None:
    """It is fixed only where the game has changed. None where nothing can be said of it."""
    share = old.matches / len(case.any_earlier) if case.any_earlier else 0
    blank = old.model_copy(
        update={
            **dict.fromkeys(("moment", "replays", "matches_before")),
            "seeds": (),
            "matches": 0,
            "is_more_frequent": False,
            "may_be_luck": False,
            "rate": share if old.matches else old.rate,
        }
    )

    def known(evidence: str, **more: object) -> Finding:
        return blank.model_copy(update={"status": "known", "evidence": evidence, **more})

    if old.kind in case.unchecked:
        return known("It was in the earlier build, and this run could not look for it.")
    gaps: Floats = np.zeros(1)  # from each of its places to the nearest path, in its radius
    if old.radius and old.places and (paths := paths_of(case.now)):
        gaps = gaps_between(old.places, paths) / old.radius
    if old.kind == "unreached":
        if (gaps < _ON_THE_SPOT).mean() >= _LEAST_REACHED and not _went_alike(None, case):
            evidence = "No match of the earlier build went there, and matches of this one do."
            return blank.model_copy(update={"status": "fixed", "evidence": evidence})
        evidence = f"As in the earlier build, no match of these {len(case.now)} went there."
        return known(evidence, matches=len(case.now))
    if old.matches and old.seeds and _went_alike(old.seeds, case):
        evidence = "The matches that showed it in the earlier build went the very same way."
        return known(evidence, matches=old.matches, seeds=old.seeds)
    if held := [outing for outing in case.now if _is_held(outing, old)]:
        return known("Players are still held up here.", matches=len(held))
    recheck = next((one.result for one in case.inquiry.rechecks if one.id == old.id), None)
    if recheck == "back":
        evidence = "No match met it, but it came back when the earlier build's match was replayed."
        return known(evidence, unseen_in=0)
    is_a_spot = old.kind == "stuck" and old.radius and old.moment and case.earlier
    if is_a_spot and recheck != "gone" and not any(_is_held(one, old) for one in case.earlier):
        return None  # By this run's recordings, it was no fault in the earlier build either.

    again = [outing for outing in case.now if outing.seed in old.seeds]
    if again and recheck != "gone" and not any(outing.was_spared for outing in again):
        evidence = "Another fault now ends the matches that showed it, so it may lie behind that."
        return known(evidence, may_be_luck=True, seeds=old.seeds)
    unseen_in = sum(outing.was_spared for outing in case.now) + (
        0 if old.matches else old.unseen_in
    )
    is_rare = (1 - blank.rate) ** unseen_in > _LUCK
    may_be_luck = recheck != "gone" and bool(is_rare or gaps.min() > 1)
    was = f"in {count(old.matches, 'match')} of the earlier build" if old.matches else "met before"
    evidence = f"It was {was}, and is in none of these {len(case.now)}"
    # Without the game, the same seed that goes another way is the only sign of a change.
    has_changed = recheck is None and old.replays_exactly and bool(case.earlier and again)
    if may_be_luck and not has_changed:
        if not old.matches and (old.blame != "game" or not is_rare):
            return None
        return known(f"{evidence}, which may be luck.", may_be_luck=True, unseen_in=unseen_in)
    evidence += ", which may be luck." if may_be_luck else "."
    evidence += " A replay of the earlier build's match got past it." * (recheck == "gone")
    fixed = {"status": "fixed", "evidence": evidence, "may_be_luck": may_be_luck}
    return blank.model_copy(update=fixed)


def _is_held(outing: Outing, old: Finding) -> bool:
    places = [spell.place for spell in outing.spells if spell.release != "by itself"]
    return old.kind == "stuck" and is_near(places, old.places, SAME_PLACE * (old.radius or 0))


def _went_alike(seeds: tuple[int, ...] | None, case: Case) -> bool:
    """Whether these matches, or all, are step for step those of the earlier run."""
    before = {one.seed: one for one in case.earlier if seeds is None or one.seed in seeds}
    pairs = [(one, before[one.seed]) for one in case.now if one.seed in before]
    return bool(pairs) and all(
        now.has_path
        and now.outcome.ending == then.outcome.ending == "finished"
        and np.array_equal(now.path, then.path)
        and np.array_equal(now.inside, then.inside)
        for now, then in pairs
    )
