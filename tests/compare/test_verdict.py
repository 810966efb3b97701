from functools import partial

import numpy as np
import pytest

from playmimic.compare.estimates import holm
from playmimic.compare.verdict import Samples, judge, map_change
from tests.findings.walks import roaming

pytestmark = pytest.mark.filterwarnings("error")


def samples(now, before, first_seed=0):
    return Samples.of(dict(enumerate(now, first_seed)), dict(enumerate(before)))


def verdict(has_new_fault=False, played_alike=False, shift=None, **measures):
    return judge(measures, shift, has_failed=has_new_fault, played_alike=played_alike)


def scores(mean, seed, matches=12, spread=4):
    return np.random.default_rng(seed).normal(mean, spread, matches)


@pytest.mark.parametrize("first_seed", [0, 500], ids=["paired", "other seeds"])
def test_a_score_that_falls_by_a_third_is_worse(first_seed):
    judgement = verdict(score=samples(scores(20, 1), scores(30, 2), first_seed))
    (change,) = judgement.changes
    assert (judgement.verdict, change.direction) == ("worse", "lower")
    assert change.interval[0] < -10 < change.interval[1] < 0
    assert change.effect_size < -1.5


def test_pairs_show_a_small_fall_among_very_different_matches():
    before = scores(100, 1, spread=40)
    assert verdict(score=samples(before - scores(3, 2, spread=1), before)).verdict == "worse"


def test_a_rise_or_another_count_of_events_is_only_a_change():
    assert verdict(score=samples(scores(40, 1), scores(30, 2))).verdict == "changed"
    assert verdict(kills=samples(scores(10, 1), scores(30, 2))).verdict == "changed"


def test_wins_that_vanish_are_worse():
    assert verdict(win_rate=samples([0] * 12, [1] * 8 + [0] * 4)).verdict == "worse"


def test_a_new_fault_is_worse_whatever_the_numbers():
    assert verdict(has_new_fault=True, score=samples([1, 1], [1, 1])).verdict == "worse"


@pytest.mark.slow
def test_many_measures_together_seldom_raise_a_false_alarm():
    rng = np.random.default_rng(0)

    def harmless():
        events = {f"events.{n}": samples(*rng.normal(size=(2, 12))) for n in range(8)}
        return verdict(score=samples(*rng.exponential(size=(2, 12))), **events).verdict

    assert sum(harmless() in ("worse", "changed") for _ in range(100)) <= 5


def test_undecided_names_a_number_of_matches_that_settles_it():
    now, before = scores(30, 1, 4, spread=8), scores(30, 2, 4, spread=8)
    judgement = verdict(score=samples(now, before))
    assert judgement.verdict == "undecided"
    total = 4 + judgement.more_matches
    assert (
        verdict(score=samples(np.resize(now, total), np.resize(before, total))).more_matches is None
    )


def test_many_matches_without_a_difference_or_the_very_same_ones_are_the_same():
    assert verdict(score=samples(scores(30, 1, 60), scores(30, 2, 60))).verdict == "same"
    assert verdict(score=samples([3, 4], [3, 4]), played_alike=True).verdict == "same"
    assert verdict(score=samples([3, 4], [3, 4])).verdict == "undecided"


def test_the_map_is_tested_on_whole_matches():
    def paths(first, **how):
        return {seed: partial(getattr, roaming(first + seed, **how), "path") for seed in range(12)}

    alike, moved = (map_change(paths(50, right=right), paths(0), None) for right in (95, 55))
    assert alike.by_chance[0] < alike.moved < alike.by_chance[1]
    assert moved.moved > moved.by_chance[1]
    assert verdict(shift=moved).verdict == "changed"


def test_the_correction_is_holms():
    assert holm([0.04, 0.01, 0.03], [1, 1, 1]) == pytest.approx([0.06, 0.03, 0.06])
    assert holm([0.01, 0.5], [3, 1]) == pytest.approx([0.01 * 4 / 3, 0.5])
