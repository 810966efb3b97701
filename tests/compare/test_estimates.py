import pytest

from playmimic.compare.estimates import gap_in_means, gap_in_shares, mean_of, share_of

pytestmark = pytest.mark.filterwarnings("error")


def test_a_mean_has_students_interval_within_what_is_possible() -> None:
    free, bounded = mean_of([1, 2, 3]), mean_of([1, 2, 3], low=0)
    assert free and free.interval == pytest.approx((-0.484, 4.484), abs=1e-3)
    assert bounded and bounded.interval == pytest.approx((0, 4.484), abs=1e-3)


def test_one_match_has_no_interval_and_none_has_no_mean() -> None:
    one = mean_of([4])
    assert one and (one.mean, one.interval) == (4, None)
    assert mean_of([]) is share_of([]) is None


def test_ten_out_of_ten_is_not_certainty() -> None:
    share = share_of([1] * 10)
    assert share and share.interval == pytest.approx((0.722, 1), abs=1e-3)


@pytest.mark.parametrize(
    ("ours", "theirs", "gap"),
    [
        ([1, 2, 3, 2], [8, 9, 7, 9], "lower"),
        ([8, 9, 7, 9], [0, 0, 0, 0], "higher"),
        ([1, 9, 3, 7], [2, 9, 7, 4], "unclear"),
        ([0], [8, 9, 7, 9], "unclear"),
        ([1] * 9, [1] * 9, "unclear"),
        ([0] * 2, [1] * 2, "unclear"),
        ([0] * 9, [1] * 9, "lower"),
    ],
)
def test_a_gap_is_clear_only_beyond_chance(
    ours: list[float], theirs: list[float], gap: str
) -> None:
    assert gap_in_means(ours, theirs) == gap


def test_a_gap_in_shares_needs_enough_matches() -> None:
    assert gap_in_shares([1, 1], [0, 0]) == "unclear"
    assert gap_in_shares([1] * 8, [0] * 8) == "higher"
