import numpy as np
import pytest
from scipy.special import expit, logit

from playmimic.core.errors import InputError
from playmimic.levels.assess import note_results
from playmimic.levels.calibration import calibrate
from playmimic.levels.player_results import PlayerResult, read_player_results
from playmimic.levels.rating import in_playing_order, mark_changes, mark_spikes, rate_level
from playmimic.runner.rollouts import Rollouts


def level(name, rate, plays=400):
    own = Rollouts(range(plays))
    own.steps[:], own.won[:] = own.seeds, np.arange(plays) < rate * plays
    own.ends[:], own.ends[::4] = (1, 1), (2, 2)
    return rate_level(name, {"tester": own}, {})


def levels(rates, plays=400):
    return [level(str(number), rate, plays) for number, rate in enumerate(rates)]


def test_a_typical_loss_ends_where_most_do_and_is_of_middling_length():
    rated = level("it", 0.5, plays=80)
    assert [(spot.position, spot.share) for spot in rated.deaths] == [
        ((1, 1), 0.375),
        ((2, 2), 0.125),
    ]
    assert rated.losing_play.seed == 61


@pytest.mark.parametrize(
    ("rates", "plays", "found"),
    [
        ([0.9, 0.85, 0.55, 0.8, 0.75], 400, {"2"}),
        ([0.9, 0.85, 0.2, 0.25, 0.2], 400, {"2"}),
        ([0.95, 0.75, 0.55, 0.35, 0.15], 400, set()),
        ([0.8, 0.8, 0.6, 0.8, 0.8], 10, set()),
    ],
)
def test_dips_and_cliffs_are_spikes_but_a_slope_and_noise_are_not(rates, plays, found):
    mark_spikes(rated := levels(rates, plays))
    assert {each.name for each in rated if each.is_spike} == found


def test_a_shells_order_is_put_right_and_any_other_is_kept():
    def order(*names):
        return [each.name for each in in_playing_order([level(name, 1, 2) for name in names])]

    assert order("a1", "a10", "a2") == ["a1", "a2", "a10"]
    assert order("cave", "beach", "castle") == ["cave", "beach", "castle"]


def test_personas_with_the_same_results_are_no_surer_than_one():
    own = Rollouts(range(100))
    own.won[:] = np.arange(100) < 50
    twins = rate_level("it", {"a": own, "b": own}, {})
    assert (twins.plays, twins.win_rate_interval) == (200, twins.personas[0].win_rate_interval)


def test_a_real_win_outweighs_a_proof_and_real_rates_decide_on_spikes():
    rated = levels([0.9, 0, 0.9, 0.9])
    rated[1].is_unwinnable = True
    note_results(rated, results([0.8, 0.8, 0.3, 0.8]))
    mark_spikes(rated)
    assert [(each.is_unwinnable, each.is_spike) for each in rated[1:3]] == [
        (False, False),
        (False, True),
    ]


def test_plays_of_a_few_deals_are_no_surer_than_those_deals():
    own = Rollouts(range(400))
    own.won[:], own.samples = np.arange(400) % 2, 8
    assert rate_level("it", {"planner": own}, {}).win_rate_interval[0] < 0.25


def test_only_a_clear_change_counts():
    mark_changes(rated := levels([0.5, 0.52, 0.9]), levels([0.8, 0.5, 0.6]))
    assert [each.change.verdict for each in rated] == ["harder", "same", "easier"]
    assert rated[0].change.interval == pytest.approx((-0.36, -0.235), abs=0.005)


def test_calibration_carries_over_to_the_other_levels():
    rates = np.linspace(0.1, 0.9, 11)
    truth = expit(0.7 * logit(rates) - 1)
    real = {str(number): PlayerResult(truth[number], 500) for number in range(0, 12, 2)}
    errors = calibrate(rated := levels(rates), real)
    for each, true_rate in zip(rated, truth, strict=True):
        low, high = each.calibrated_win_rate_interval
        assert each.calibrated_win_rate == pytest.approx(true_rate, abs=0.05)
        assert low < true_rate < high < low + 0.3
    assert errors.error < 0.03 < 0.15 < errors.error_before


def results(rates, plays=100):
    return {str(number): PlayerResult(rate, plays) for number, rate in enumerate(rates)}


FROM_0_TO_73 = np.linspace(0, 0.73, 22)


@pytest.mark.parametrize(
    ("bots", "players", "said"),
    [
        ([0] * 22, FROM_0_TO_73, "The bots won each known level equally often (0%)"),
        ([0.5] * 3, [0.4, 0.5, 0.6], "The bots won each known level equally often (50%)"),
        ([0.1, 0.5, 0.9], [0.3] * 3, "The players won each known level equally often (30%)"),
        ([0] * 11 + [0.01] + [0] * 10, FROM_0_TO_73, "better than the mean"),
        ([0.2, 0.8] * 11, FROM_0_TO_73, "better than the mean"),
        (FROM_0_TO_73[::-1], FROM_0_TO_73, "better than the mean"),
        ([0.1, 0.9], [0.1, 0.9], "Only 2 levels"),
    ],
    ids=["never wins", "even", "even players", "wins once", "unrelated", "backwards", "few"],
)
@pytest.mark.slow
def test_a_calibration_that_predicts_no_better_than_the_mean_gives_no_figure(bots, players, said):
    fit = calibrate(rated := levels(bots, plays=100), results(players))
    assert not any(x.calibrated_win_rate or x.calibrated_win_rate_interval for x in rated)
    assert said in fit.why_not


@pytest.mark.slow
def test_calibrated_intervals_hold_the_players_rates_on_levels_without_results():
    rng, held = np.random.default_rng(0), []
    for _ in range(15):
        odds = 1.3 * rng.standard_normal(28)
        bots = expit(odds - 1 + 0.4 * rng.standard_normal(28))
        real = results(rng.binomial(100, expit(odds[:8])) / 100)
        if not calibrate(rated := levels(bots, plays=100), real).why_not:
            low, high = np.transpose([each.calibrated_win_rate_interval for each in rated[8:]])
            held += list((low <= expit(odds[8:])) & (expit(odds[8:]) <= high))
    assert len(held) > 250
    assert np.mean(held) > 0.93


@pytest.mark.parametrize(
    "text",
    [
        "level,win_rate\ncave,0.25\nbeach,0.5\nmoon,1\n",
        "Results of May\r\n\r\nLevel; Win rate\r\nCave;0,25\r\nlevels\\beach.txt;0,5\r\n",
        "name\twin %\ncave\t25\nbeach\t50 %\n",
        'level,wins,plays\ncave,300,"1,200"\nbeach,1,2\n',
    ],
)
def test_real_results_are_read_as_people_save_them(tmp_path, text):
    (path := tmp_path / "real.csv").write_text(text, "utf-16")
    results = read_player_results(path, ["cave", "beach"])
    assert {name: each.win_rate for name, each in results.items()} == {"cave": 0.25, "beach": 0.5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("level,win_rate\ncave,25\n", r'row 2 .* "win_rate" is "25", but must be from 0 to 1'),
        ("level,wins,plays\ncave,5,4\n", "from 0 to the plays"),
        ("level,win_rate\ncave,0.1\ncave,0.2\n", "a second time"),
        ("level,win_rate\ncaves,0.1\n", 'Did you mean "cave"'),
        ("level,score\ncave,3\n", "needs the column"),
        ("level,wins,plays\ncave,,40\nsea,1,2\n", r'row 2 .* "wins" is empty'),
        ("level,wins,plays\ncave,4,\nsea,1,2\n", r'row 2 .* "plays" is empty'),
        ("level,win_rate\ncave,0.1\n,0.2\n", r'row 3 .* "level" is empty'),
    ],
)
def test_wrong_results_are_named(tmp_path, text, message):
    (path := tmp_path / "real.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_player_results(path, ["cave"])


def test_no_row_of_results_is_left_out_without_a_word(tmp_path, capsys):
    rows = "level,wins,plays,win_rate\n1,1,4,\ncave,,,\nsea,,,0.5\n1.5,3,4,\n"
    (path := tmp_path / "real.csv").write_text(rows)
    assert read_player_results(path, ["1", "cave", "sea"]) == {"1": (0.25, 4), "sea": (0.5, None)}
    said = capsys.readouterr().err
    assert 'leaves out row 3 ("cave")' in said
    assert 'no level that is rated, such as "1.5"' in said


@pytest.mark.parametrize("separator", ",;\t")
def test_players_results_may_be_percentages_with_any_separator(tmp_path, separator):
    table = "level,win rate\neasy,90%\nhard,15%\n".replace(",", separator)
    (tmp_path / "results.csv").write_text(table)
    results = read_player_results(tmp_path / "results.csv", ["easy", "hard"])
    assert {name: one.win_rate for name, one in results.items()} == {"easy": 0.9, "hard": 0.15}
