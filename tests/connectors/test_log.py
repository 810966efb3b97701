from playmimic.connectors.programs.plan import LogPlan
from playmimic.connectors.window.log import Log


def test_a_line_that_matches_without_its_number_leaves_the_score_alone():
    log = Log(LogPlan(score=r"score: ([\d,]+)?"))
    reward, _ = log.read(iter(["score: 1,250", "score: none"]))
    assert reward == 1250
