"""Rules that each of the benchmark's games keeps, until a fault is planted."""


def always_health_is_in_range(step):
    return 0 <= step.info.get("health", 100) <= 100


def always_the_score_only_rises(step):
    return step.previous is None or step.score >= step.previous.score


def always_a_step_pays_little(step):
    return step.reward <= 20


def sometimes_something_is_collected(step):
    return bool({"coin", "check", "apple"} & set(step.info.get("events", ())))


def sometimes_a_step_pays(step):
    return step.reward > 0
