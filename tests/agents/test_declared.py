"""Networks that playmimic did not train, played by the inputs and outputs that they declare."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from onnx import parser

import playmimic
from playmimic.agents.bots.encoding import Axes, Axis, ColumnEncoder, Features, Scaler
from playmimic.agents.bots.file import BotFile
from playmimic.agents.bots.manifest import Coding, Manifest, PlayStyle, Quality, Switch, TrainedOn
from playmimic.agents.players import BotPlayer
from playmimic.core.game import Game

BUTTON, STICK = spaces.Discrete(2), spaces.Box(-9, 9, (1,))
# It presses for good once it has seen the cue.
LATCH = """
(float[1, 1] "observation.cue", float[N, 1] "state.seen") => (float[1, 1] "next_state.seen",
                                                              float[1, 1, 2] logits)
<float[1, 1, 2] gain = {0, 100}, float[2] bias = {50, 0}> {
    "next_state.seen" = Max("state.seen", "observation.cue")
    pressed = Mul("next_state.seen", gain)
    logits = Add(pressed, bias)
}"""
# Its axis is the number of decisions before this one.
COUNTER = """
(float[1, 1, 1] "state.n") => (float[1, 1, 1] offsets, float[1, 1, 1] "next_state.n")
<float one = {1}> {
    offsets = Identity("state.n")
    "next_state.n" = Add("state.n", one)
}"""
MIXTURE = """
() => (float[1, 2, 1] offsets, float[1, 2] log_p) {
    offsets = Constant<value = float[1, 2, 1] {-1, 1}>()
    log_p = Constant<value = float[1, 2] {0, 1.0986}>()
}"""


def game_with(control):
    env = gymnasium.Env()
    env.observation_space, env.action_space = spaces.Dict(cue=spaces.Box(0, 1, (1,))), control
    return Game(env)


def save(folder, graph, control, stride=1):
    scaler = Scaler(centre=[0], gain=[1], low=[0], high=[1])
    columns = ColumnEncoder(plain=[0], angles=(), categories=(), largest=1)
    is_axis = control is STICK
    coding = Coding(
        spec=game_with(control).spec,
        without=(),
        stride=stride,
        features=Features(columns=columns, levels=scaler, changes=scaler),
        shrink_by={},
        axes=Axes(each=[Axis(low=-9, high=9, rest=0, centre=0, scale=1)] if is_axis else []),
        switches=[] if is_axis else [Switch(rest=0, press=1)],
        rivals=[] if is_axis else [[0]],
    )
    temperatures = {f"{name}_temperature": 1 for name in ("rest", "choice", "axis")}
    manifest = Manifest(
        method="ff-bc",
        coding=coding,
        style=PlayStyle(history=False, lead=False, **temperatures),
        settings={},
        trained_on=TrainedOn(matches=0, steps=0, games=(), players=()),
        quality=Quality(),
    )
    model = parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]> network {graph}')
    BotFile(manifest, model.SerializeToString()).save(folder / "own.bot")
    return folder / "own.bot"


def play(act, cues):
    return [act({"cue": [cue]}).item() for cue in cues]


def test_state_is_carried_through_a_match_and_reset_with_it(tmp_path):
    bot = playmimic.load_bot(save(tmp_path, LATCH, BUTTON))
    for seed in range(2):
        bot.reset(seed=seed)
        assert play(bot.act, [0, 0, 1, 0, 0]) == [0, 0, 1, 1, 1]


def test_state_starts_at_zero_and_moves_on_once_in_a_decision(tmp_path):
    bot = playmimic.load_bot(save(tmp_path, COUNTER, STICK, stride=2))
    assert play(bot.act, [0] * 6) == [0, 0, 1, 1, 2, 2]


def test_two_bots_from_one_file_share_no_state(tmp_path):
    path = save(tmp_path, LATCH, BUTTON)
    cued, other = playmimic.load_bot(path), playmimic.load_bot(path)
    assert (play(cued.act, [1]), play(other.act, [0]), play(cued.act, [0])) == ([1], [0], [1])


def test_two_matches_of_one_player_share_no_state(tmp_path):
    player = BotPlayer(save(tmp_path, COUNTER, STICK))(game_with(STICK))
    first, second = player(0), player(1)
    actions = [act({"cue": [0]}, {}).item() for act in (first, first, second, first, second)]
    assert actions == [0, 1, 0, 2, 1]


def test_candidates_are_drawn_by_their_density_without_a_noise_input(tmp_path):
    bot = playmimic.load_bot(save(tmp_path, MIXTURE, STICK))
    bot.reset(seed=0)
    assert np.mean(np.array(play(bot.act, [0] * 400)) == 1) == pytest.approx(0.75, abs=0.07)


@pytest.mark.parametrize(
    ("graph", "control", "said"),
    [
        (
            LATCH.replace("observation.cue", "observation.sonar"),
            BUTTON,
            'input "observation.sonar"',
        ),
        (LATCH.replace("logits", "scores"), BUTTON, 'unknown output "scores"'),
        (LATCH.replace('"next_state.seen"', "log_p"), BUTTON, 'lacks the output "next_state.seen"'),
        (LATCH, STICK, 'no "offsets" that fit'),
        (LATCH, spaces.Discrete(3), 'no "logits" that fit'),
        (
            COUNTER.replace('Add("state.n", one)', 'Concat<axis = 1>("state.n", "state.n")'),
            STICK,
            '"next_state.n" does not fit "state.n"',
        ),
        (COUNTER.replace("1, 1, 1", "1, 1, 99999999"), STICK, "bytes of state, and the limit is"),
    ],
)
def test_a_network_that_does_not_fit_is_refused_when_it_is_loaded(tmp_path, graph, control, said):
    with pytest.raises(playmimic.InputError, match=said):
        playmimic.load_bot(save(tmp_path, graph, control))
