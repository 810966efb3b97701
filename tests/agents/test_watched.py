from playmimic.agents.players import Watched


def test_a_watched_player_keeps_its_thinking_time():
    def thinker(observation, info):
        thinker.seconds = observation / 2
        return "left"

    act = Watched(lambda game: lambda seed: thinker, from_step=10)(None)(0)
    assert act(3, {}) == "left"
    assert act.seconds == 1.5
