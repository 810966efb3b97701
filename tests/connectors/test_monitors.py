from playmimic.connectors.window.config import LogConfig
from playmimic.connectors.window.monitors import LogMonitor


def test_a_line_that_matches_without_its_number_leaves_the_score_alone():
    log = LogMonitor(LogConfig(score=r"score: ([\d,]+)?"))
    reward, _ = log.read(iter(["score: 1,250", "score: none"]))
    assert reward == 1250
