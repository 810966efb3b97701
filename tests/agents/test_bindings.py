"""Bindings and inputs, with no device."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from playmimic.agents.person.bindings import as_toml, read_bindings
from playmimic.agents.person.defaults import default_bindings, read_key_hints
from playmimic.agents.person.inputs import InputMapper, InputState
from playmimic.agents.person.window import StepClock
from playmimic.core.errors import InputError
from playmimic.core.game import Game
from playmimic.core.spec import join


def axis(low=-1, high=1, size=1):
    return spaces.Box(low, high, (size,))


BUTTON = spaces.MultiBinary(1)
CAR = spaces.Dict(steering=axis(), throttle=axis(), primary=BUTTON, secondary=BUTTON)
SPACES = [
    CAR,
    spaces.Box(np.float32([-1, 0, 0]), np.float32([1, 1, 1])),
    axis(-np.inf, np.inf, 8),
    axis(0, 512, 2),
    spaces.Discrete(90, start=-3),
    spaces.MultiDiscrete([5, 3]),
    spaces.MultiBinary(20),
    spaces.Tuple([spaces.Dict(move=axis(size=2), aim=axis(size=2), jump=BUTTON), axis(2, 7)]),
    spaces.Dict({"Größe": axis(), "car": spaces.Dict(steer=spaces.Discrete(3), turn=axis())}),
]


def game_of(action_space, turn_based=False, **methods):
    env = type("Toy", (gymnasium.Env,), methods)()
    env.observation_space, env.action_space = axis(), action_space
    env.metadata = {"turn_based": turn_based}
    return Game(env)


def defaults(game):
    return default_bindings(game.spec, read_key_hints(game))


class Person:
    def __init__(self, game, bindings=None):
        self._spec, bindings = game.spec, bindings or defaults(game)
        self._mapper = InputMapper(game.spec, bindings)
        self.inputs = self._mapper.inputs

    def does(self, script):
        """As in "+a, -a", which presses A and lets it go."""
        for part in script.split(", "):
            self.inputs.set(part[1:], part[0] == "+")
        return self

    def step(self, mask=None):
        values = self._mapper.held(0.1, mask)
        return [value for part in self._spec.action for value in values[part.name].ravel().tolist()]

    def moves(self, mask=None):
        made = iter(lambda: self._mapper.move(mask), None)
        return [join(self._spec.action, values).tolist() for values in made]


@pytest.mark.parametrize("turn_based", [False, True])
@pytest.mark.parametrize("space", SPACES, ids=str)
def test_the_defaults_reach_every_control_with_inputs_of_its_own(space, turn_based, tmp_path):
    game = game_of(space, turn_based)
    bindings = defaults(game)
    assert bindings.unbound() == []
    chords = [chord for control in bindings.controls for _, chord in control.chords()]
    assert len(chords) == len(set(chords))
    mapper = InputMapper(game.spec, bindings)
    for name in sorted(bindings.inputs):
        mapper.inputs.set(name, 1)
        assert join(game.spec.action, mapper.held(0.1, None)) in space
    (file := tmp_path / "keys.toml").write_text(as_toml(bindings), "utf-8")
    assert read_bindings(file, bindings) == bindings


@pytest.mark.parametrize(
    ("space", "script", "action"),
    [
        (CAR, "+left, +w", [-1, 1, 0, 0]),
        (CAR, "+left, +right, +left trigger, +right click", [0, -1, 0, 1]),
        (CAR, "+space, -space, +d, -d", [1, 0, 1, 0]),
        (SPACES[1], "+right, +down", [1, 0, 1]),
        (spaces.Dict(turn=axis(), strafe=axis()), "+a, +right", [1, -1]),
        (spaces.Dict(steerAngle=axis(0, 255), brake=BUTTON), "+s", [127.5, 1]),
        (spaces.Dict(steer=spaces.Discrete(3)), "+left, +right", [2]),
        (spaces.Dict(steer=spaces.Discrete(3)), "+x", [1]),
        (spaces.Dict(fire_back=BUTTON, brake=BUTTON, fire=BUTTON), "+down, +space", [0, 1, 1]),
        (spaces.Dict(fire=BUTTON, jump=BUTTON), "+left click", [1, 0]),
        (spaces.Discrete(5), "+4, +2", [2]),
        (spaces.Discrete(90), "+left shift, +1", [37]),
    ],
)
def test_controls_are_guessed_from_their_names(space, script, action):
    assert Person(game_of(space)).does(script).step() == action


def test_a_tap_lasts_one_step():
    person = Person(game_of(CAR)).does("+space, -space")
    assert [person.step()[2] for _ in range(2)] == [1, 0]


def test_a_stick_gives_every_value_from_the_dead_zones_edge_to_the_end():
    person, steering = Person(game_of(CAR)), []
    for tilt in (0.04, -0.15, 0.32, 1, -32768 / 32767):
        person.inputs.tilt("left stick x", tilt)
        steering.append(person.step()[0])
    assert steering == pytest.approx([0, 0, 0.2, 1, -1])


def test_drift_is_told_from_steering():
    inputs = InputState(0.15)
    for tilt in np.sin(np.arange(300) / 9):
        inputs.tilt("left stick x", tilt)
        inputs.tilt("left stick y", tilt if tilt > 0 else -0.2)
        inputs.tilt("right stick x", tilt if tilt > 0 else 0)
    assert inputs.drift() == {"left stick y": -0.2}


def test_the_mouse_turns_by_how_far_it_went_in_the_step():
    person = Person(game_of(spaces.Dict(turn=axis())))
    person.inputs.move_mouse(-40, 5)
    person.inputs.move_mouse(15, 0)
    assert [person.step(), person.step()] == [[-0.25], [0]]


def test_a_games_own_keys_come_first():
    car = Game(gymnasium.make("MountainCar-v0"))
    scripts = ("+x", "+left", "+right", "+dpad left")
    assert [Person(car).does(script).step() for script in scripts] == [[1], [0], [2], [0]]
    keys = {("w",): 1, 32: 2, (ord("w"), " "): 3}
    atari = game_of(spaces.Discrete(4), get_keys_to_action=lambda self: keys)
    assert Person(atari).does("+space, +w").step() == [3]
    named = game_of(spaces.Discrete(3), get_action_meanings=lambda self: ["NOOP", "UP", "FIRE"])
    assert Person(named).does("+space").step() == [2]
    with pytest.raises(InputError, match=r"get_keys_to_action.*'hyper' is not known"):
        read_key_hints(game_of(spaces.Discrete(2), get_keys_to_action=lambda self: {"hyper": 1}))


def test_a_move_that_the_mask_forbids_is_never_played():
    person = Person(game_of(spaces.Discrete(3, start=1))).does("+3")
    assert [person.step(np.int8(mask)) for mask in ([1, 1, 1], [1, 1, 0], [0, 1, 0])] == [
        [3],
        [1],
        [2],
    ]
    person = Person(game_of(spaces.Discrete(3), turn_based=True)).does("+1, +2, +0")
    assert person.moves(np.int8([1, 1, 0])) == [1, 0]


def test_in_a_turn_based_game_each_press_is_one_move():
    person = Person(game_of(spaces.Discrete(3), turn_based=True))
    assert person.does("+1, +1, +x, +return, +2, -1, -2, +2").moves() == [1, 2, 2]
    for tilt in (0.6, 0.55, 0.6, 0.55):  # a thumb that trembles where a press begins
        person.inputs.tilt("right trigger", tilt)
    assert [event.is_press for event in person.inputs.events] == [True]


def test_a_move_of_several_controls_is_made_of_the_keys_held_together():
    person = Person(game_of(spaces.MultiDiscrete([4, 2]), turn_based=True))
    assert person.does("+3, +right").moves() == []
    assert person.does("-3, -right, +2, -2").moves() == [[3, 1], [2, 0]]


def test_a_moments_delay_is_made_up_and_a_longer_one_drops_steps():
    pace = StepClock(100)
    pace.start(0)
    for now in (0.01, 0.055, 0.056, 0.057, 0.058, 0.06):
        pace.step(now)
    assert (pace.dropped, pace.due) == (0, pytest.approx(0.07))
    pace.step(0.275)
    assert (pace.dropped, pace.due) == (20, pytest.approx(0.28))
    pace.start(50)  # after a pause
    pace.step(50.01)
    assert pace.dropped == 20


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_changes_what_it_names_and_takes_those_keys_from_other_controls(tmp_path, encoding):
    text = 'dead_zone = 0.3\r\n[controls.primary]\r\npress = ["W", "Shift+é"]\r\n'
    (file := tmp_path / "keys.toml").write_bytes(text.encode(encoding))
    game = game_of(CAR)
    bindings = read_bindings(file, defaults(game))
    assert bindings.dead_zone == 0.3
    assert Person(game, bindings).does("+w, +left").step() == [-1, 0, 1, 0]
    assert Person(game, bindings).does("+é, +space, +up").step() == [0, 1, 0, 0]
    assert Person(game, bindings).does("+é, +left shift").step() == [0, 0, 1, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[controls.stering]", 'no control "stering".*Did you mean "steering"'),
        ("[steering]", 'no setting "steering"'),
        ("[controls.steering]\nleft = 'a'", '"steering" has no "left" .only "low", "high"'),
        ("[controls.primary]\npress = ['spcae']", 'primary.press has "spcae".*mean "space"'),
        ("[controls.primary]\npress = ['Esc']", "kept for pausing"),
        ("[controls.primary]\npress = [true]", "must list inputs"),
        ("[controls]\nprimary = ['a']", r"must be a table, \[controls.primary\]"),
        ("[controls.steering]\nrest = 2", "steering.rest is 2.*from -1 to 1"),
        ("[controls.steering]\nfollow = 'mouse'", 'must be one of "mouse x"'),
        ("dead_zone = 15", "dead_zone is 15"),
        ("dead_zone = nan", "dead_zone is nan"),
        ("dead_zone = 0,2", "cannot be read.*line 1"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, message):
    (file := tmp_path / "keys.toml").write_text(text)
    with pytest.raises(InputError, match=f"keys.toml.*{message}"):
        read_bindings(file, defaults(game_of(CAR)))
