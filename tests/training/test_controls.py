"""A bot moves its controls as its players did, and gets free as they did."""

from itertools import cycle, pairwise

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from scipy.ndimage import gaussian_filter1d

import playmimic
from playmimic.agents.bots.encoding import Axes, Axis
from playmimic.agents.bots.manifest import Coding, PlayStyle, Recoveries, Switch
from playmimic.agents.bots.policy import StuckRecovery
from playmimic.agents.bots.smoothing import ActionSmoother
from playmimic.core.spaces import channels_of
from playmimic.core.spec import Spec
from playmimic.training.dataset import Dataset
from playmimic.training.examples import Examples
from playmimic.training.settings import Settings
from tests.training.teaching import NUMBER, STICK, answers, learned, show, show_pairs

pytestmark = pytest.mark.slow

STEPS = 1500
PICTURE = spaces.Box(0, 255, (8, 8, 3), np.uint8)


def drift(seed, seconds=0.4):
    """Wanders smoothly at 60 Hz, with a standard deviation of 1."""
    noise = np.random.default_rng(seed).normal(size=STEPS)
    smooth = gaussian_filter1d(noise, 60 * seconds, mode="wrap")
    return smooth / smooth.std()


def teach(folder, controls, action_of):
    """The bot sees the road, but not the player's whim. Returns the player's actions."""
    matches = [
        [([road / 4], action_of(road, whim)) for road, whim in zip(*pair, strict=True)]
        for pair in ((drift(seed), drift(seed + 50)) for seed in range(8))
    ]
    show(folder, NUMBER, controls, matches, rate=60)
    return np.array([action for match in matches for _, action in match], float)[:, 0]


def play(bot):
    return np.array([bot.act([road / 4])[0] for road in np.r_[drift(98), drift(99)]], float)


def movement(actions):
    return np.abs(np.diff(actions)).mean()


def test_a_stick_moves_as_little_as_the_players_and_still_follows_the_game(tmp_path):
    taught = teach(tmp_path, STICK, lambda road, whim: [np.clip(road / 4 + whim / 8, -1, 1)])
    steady = play(learned(tmp_path, history=False))
    shaky = play(learned(tmp_path, history=False, steady_hands=False))
    assert movement(shaky) > 4 * movement(taught)
    assert 0.67 < movement(steady) / movement(taught) < 1.5
    road = np.r_[drift(98), drift(99)] / 4
    assert np.corrcoef(steady, road)[0, 1] > 0.85
    assert (steady - road).std() > 0.04  # It has whims of its own, as the minimum would not.


def test_steadied_keys_are_still_given_exactly(tmp_path):
    taught = teach(tmp_path, STICK, lambda road, whim: [np.clip(round(road + whim / 2), -1, 1)])
    bot = learned(tmp_path, history=False)
    # A key changes some fifty times in a match, so one seed's count is rough.
    steady = np.concatenate([bot.reset(seed) or play(bot) for seed in range(4)])
    assert set(steady) == {-1, 0, 1}
    assert 0.67 < movement(steady) / movement(taught) < 2.1


def test_a_button_that_the_players_held_does_not_flutter(tmp_path):
    controls = spaces.MultiBinary(1)
    taught = teach(tmp_path, controls, lambda road, whim: [road + whim / 2 > 0.3])
    steady = play(learned(tmp_path, history=False))
    shaky = play(learned(tmp_path, history=False, steady_hands=False))
    assert movement(steady) < 3 * movement(taught) < movement(shaky) / 2
    assert steady.mean() == pytest.approx(shaky.mean(), abs=0.1)


def test_a_button_whose_state_the_game_shows_is_held_as_long_as_the_players_held_it(tmp_path):
    rng, matches = np.random.default_rng(0), []
    for _ in range(8):
        downs = np.cumsum(rng.random(STEPS + 1) < 1 / 30) % 2
        matches.append([([was], [now, 1]) for was, now in pairwise(downs)])
    show(tmp_path, NUMBER, spaces.MultiBinary(2), matches, rate=60)
    bot, down = learned(tmp_path, history=False), 0
    played = [down := bot.act([down])[0] for _ in range(6000)]
    assert 0.67 < 30 * movement(played) < 1.5


def test_a_bot_in_two_minds_does_not_brake_with_its_foot_on_the_throttle(tmp_path):
    def either(rng):
        brakes = rng.random() < 0.5
        return [0], ([not brakes], [brakes])

    show_pairs(tmp_path, NUMBER, spaces.Tuple([STICK, spaces.MultiBinary(1)]), either)
    throttle, brake = answers(learned(tmp_path), [0], 300).T
    assert 0.3 < brake.mean() < 0.7
    assert (throttle + brake == 1).mean() > 0.95


def steadied(axis, decisions, stride=1, pivots=(), **switch):
    """What action smoothing makes of decisions, each an axis and a button."""
    controls = channels_of(spaces.Tuple([STICK, spaces.MultiBinary(1)]), "action")
    coding = Coding.model_construct(
        spec=Spec(observation=(), action=controls, rate=60),
        stride=stride,
        axes=Axes(each=[Axis(**{"low": 0, "rest": 0, "centre": 0, "scale": 1} | axis)]),
        switches=[Switch(rest=0, **{"press": 1} | switch)],
        rivals=[[0]],
    )
    style = PlayStyle.model_construct(steady_hands=True, shakiness=(4,), press_pivots=pivots)
    smoother, played = ActionSmoother(coding, style, (1, 1, 1), np.random.default_rng(0)), []
    for value, button in decisions:
        smoother.set_target([value], [button])
        played += [np.concatenate(smoother.step()).tolist() for _ in range(stride)]
    return np.array(played).T.tolist()


def test_a_glide_gives_no_value_that_would_mean_something_else():
    gears = {"high": 4, "notches": range(5), "is_key": True}
    assert set(steadied(gears, [(0, 0), *[(4, 0)] * 5])[0]) == {0, 4}
    assert steadied({"low": -3.14, "high": 3.14}, [(3.1, 0), (-3.1, 0)])[0] == [3.1, -3.1]
    pedal = {"high": 1, "notches": (0, 1)}
    assert steadied(pedal, [(1, 0), (0, 0)])[0][1] > 0
    assert steadied(pedal, [(1, 0), (0, 1)])[0][1] == 0


@pytest.mark.parametrize(("long_press", "down"), [(2, [1, 1, 0] * 2), (30, [1] * 6)])
def test_a_button_comes_up_between_decisions_only_if_it_is_never_held(long_press, down):
    assert steadied({"high": 1}, [(0, 1)] * 2, 3, press=2, long_press=long_press)[1] == down


@pytest.mark.parametrize(("pivots", "mean_press"), [((0.0,), 12), ((None,), 2)])
def test_a_trigger_is_held_as_long_as_its_players_held_it(pivots, mean_press):
    taps = [(0, 1), (0, 1), *[(0, 0)] * 28] * 30
    down = np.array(steadied({"high": 1}, taps, pivots=pivots, mean_press=12, travel=1)[1])
    assert down.sum() / 30 == pytest.approx(mean_press, rel=0.1)


def test_players_who_stop_to_fire_have_not_been_stuck(tmp_path):
    class Range(Lane):
        action_space = spaces.Box(-1, 1, (2,))

        def step(self, action):
            self.snag = np.inf
            return super().step(action)

    with playmimic.Recorder(Range(), tmp_path) as game:
        for seed in range(3):
            plan = cycle([[1, 0]] * 20 + [[0, 1]] * 12)
            drive(game, lambda seen, plan=plan: np.array(next(plan), np.float32), seed)
    examples = Examples(Dataset(playmimic.load(tmp_path)), Settings())
    # With nothing to go by, a wedged bot tries moments of ordinary play, after the least patience.
    recoveries = examples.coding.recoveries
    assert (recoveries.patience, {len(moves) for moves in recoveries.moves}) == (8, {4})


@pytest.mark.parametrize(("seconds", "stride"), [(0.4, 4), (0.01, 1)])
def test_a_bot_looks_at_fewer_pictures_only_where_the_controls_are_slow(tmp_path, seconds, stride):
    steps = [(np.zeros(PICTURE.shape), [stick / 4]) for stick in drift(0, seconds)]
    show(tmp_path, PICTURE, STICK, [steps], rate=60)
    examples = Examples(Dataset(playmimic.load(tmp_path)), Settings())
    assert examples.coding.stride == stride


class Lane(gymnasium.Env):
    """A cart that wedges itself every 40 metres, with nothing to show it. Reversing frees it."""

    metadata = {"render_fps": 10}
    observation_space = spaces.Box(-np.inf, np.inf, (2,))
    action_space = STICK

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.snag, self.steps = 0.0, self.np_random.uniform(10, 40), 0
        self.backed = 0
        return self.look()

    def step(self, action):
        self.steps += 1
        self.x = min(self.x + float(action[0]), self.snag)
        self.backed = self.backed + 1 if action[0] < 0 else 0
        if self.backed == 8:
            self.snag += 40
        observation, info = self.look()
        return observation, 0.0, False, self.steps == 300, info

    def look(self):
        position = self.x, np.sin(self.x / 5)
        return np.array(position, np.float32), {"position": position}


def drive(game, act, seed):
    observation, _ = game.reset(seed=seed)
    while not (result := game.step(act(observation)))[3]:
        observation = result[0]
    return game.unwrapped.x


def backing_out():
    places, plan = [], []

    def act(observation):
        places.append(observation[0])
        if not plan and places[-7:] == [places[-1]] * 7:
            plan.extend([-1] * 9)
        return np.array([plan.pop() if plan else 1], np.float32)

    return act


@pytest.mark.parametrize(("use_position", "gets_on"), [(True, True), (False, False)])
def test_a_wedged_bot_backs_out_as_its_players_did(tmp_path, use_position, gets_on):
    with playmimic.Recorder(Lane(), tmp_path) as game:
        taught = np.mean([drive(game, backing_out(), seed) for seed in range(6)])
    bot = learned(tmp_path, 100, history=False, temperature=0, use_position=use_position)
    assert (drive(Lane(), bot.act, seed=10) > 0.7 * taught) == gets_on


def test_a_bot_that_waits_on_purpose_is_left_to_wait_and_a_respawn_ends_a_recovery():
    reverse = Recoveries(
        place=(0,), crawl=0.1, leap=9, pushes=[(0, 0.1, 1)], patience=3, moves=[[[-1]] * 5]
    )

    def played(throttle, places):
        recovery = StuckRecovery(reverse, np.random.default_rng(0))
        return [recovery.override(np.array([x]), [throttle])[0] for x in places]

    assert played(0, [5] * 8) == [0] * 8
    assert played(1, [5] * 6 + [50, 51]) == [1, 1, 1, 1, -1, -1, 1, 1]
