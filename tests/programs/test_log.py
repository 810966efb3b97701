from playmimic.games.programs.plan import LogPlan
from playmimic.games.window.log import Log


def test_a_line_that_matches_without_its_number_leaves_the_score_alone(tmp_path):
    log = Log(LogPlan(score=r"score: ([\d,]+)?"), tmp_path)
    reward, _ = log.read(iter(["score: 1,250", "score: none"]))
    assert reward == 1250
