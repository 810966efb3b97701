import numpy as np
import pytest
import torch
from gymnasium import spaces

import playmimic
from playmimic.training.dataset import Dataset
from playmimic.training.examples import Examples
from playmimic.training.networks.encoders import PatchEmbedding
from playmimic.training.networks.view import ViewCnn
from playmimic.training.panning import reaction_weights, with_pan
from playmimic.training.settings import Settings
from tests.training.teaching import STICK, answers, learned, show

CONTROLS = spaces.Tuple([STICK, spaces.MultiBinary(1)])


def scenery(rng, height, brightest):
    """Upright stripes, all the way round."""
    stripes = rng.integers(brightest, size=(1, 300, 3), dtype=np.uint8)
    return stripes.repeat(height, axis=0).repeat(4, axis=1)


def test_the_axis_that_turns_the_view_is_found_with_its_pace(tmp_path):
    rng = np.random.default_rng(0)
    panorama, heading, steps = scenery(rng, 48, 256), 0, []
    for throttle, turn in rng.uniform(-1, 1, (120, 2)):
        steps.append((np.roll(panorama, -heading, axis=1)[:, :64], [throttle, turn]))
        heading -= round(20 * turn)  # This game counts its turns anticlockwise.
    show(tmp_path, spaces.Box(0, 255, (48, 64, 3), np.uint8), spaces.Box(-1, 1, (2,)), [steps])
    (match,) = playmimic.load(tmp_path)
    examples = Examples(Dataset([match]), Settings())
    pan = with_pan(examples, Settings()).pan
    assert pan.axis == 1
    assert pan.scale / examples.coding.axes.each[1].scale == pytest.approx(-20 / 64, rel=0.05)
    assert match.action(0).shape == learned(tmp_path, 5).act(match.observation(0)).shape


def test_steering_is_found_although_the_camera_trails_and_the_car_often_reverses(tmp_path):
    rng = np.random.default_rng(0)
    panorama, headings, steps = scenery(rng, 48, 256), [0, 0], []
    for step, turn in enumerate(rng.uniform(-1, 1, 200)):
        reverses = step // 50 % 2
        steps.append((np.roll(panorama, -headings[-2], axis=1)[:, :64], ([turn], [reverses])))
        headings.append(headings[-1] + round(20 * turn) * (-1 if reverses else 1))
    show(tmp_path, spaces.Box(0, 255, (48, 64, 3), np.uint8), CONTROLS, [steps])
    (match,) = playmimic.load(tmp_path)
    examples = Examples(Dataset([match]), Settings())
    pan = with_pan(examples, Settings()).pan
    assert pan.scale / examples.coding.axes.each[0].scale == pytest.approx(20 / 64, rel=0.05)


@pytest.mark.slow
def test_a_bot_turns_toward_a_speck_in_columns_where_its_player_never_saw_one(tmp_path):
    rng = np.random.default_rng(0)
    panorama = scenery(rng, 30, 120)

    def view(heading, turn):
        picture = np.roll(panorama, -heading, axis=1)[:, :100].copy()
        picture[13:17, 49 + round(40 * turn) :][:, :2] = 255
        return picture

    heading, steps = 0, []
    for turn in (turn for turn in rng.uniform(-1, 1, 1000) if not 0.3 < turn < 0.7):
        steps.append((view(heading, turn), [turn]))
        heading += round(40 * turn)
    show(tmp_path, spaces.Box(0, 255, (30, 100, 3), np.uint8), STICK, [steps])
    bot = learned(tmp_path, 150)
    for turn in (-0.6, 0.5):
        assert np.median(answers(bot, view(77, turn), 11)) == pytest.approx(turn, abs=0.08)


@pytest.mark.slow
def test_an_armed_bot_turns_toward_the_target_and_an_unarmed_one_toward_the_weapon(tmp_path):
    rng = np.random.default_rng(0)
    panorama = scenery(rng, 30, 120)

    def seen(heading, weapon, target, is_armed):
        picture = np.roll(panorama, -heading, axis=1)[:, :100].copy()
        for turn, colour in ((weapon, (0, 0, 255)), (target, (255, 0, 0))):
            picture[12:18, 48 + round(40 * turn) :][:, :4] = colour
        return {"rgb": picture, "armed": [is_armed]}

    heading, steps = 0, []
    for turns in rng.uniform(-1, 1, (600, 2)):
        is_armed = rng.integers(2)
        steps.append((seen(heading, *turns, is_armed), [turns[is_armed]]))
        heading += round(40 * turns[is_armed])
    rgb = spaces.Box(0, 255, (30, 100, 3), np.uint8)
    show(tmp_path, spaces.Dict(rgb=rgb, armed=spaces.Box(0, 1)), STICK, [steps])
    bot = learned(tmp_path, 200)
    turns = [np.median(answers(bot, seen(77, -0.6, 0.5, is_armed), 11)) for is_armed in (0, 1)]
    assert turns == pytest.approx([-0.6, 0.5], abs=0.1)


def test_changes_of_steering_and_a_rare_button_count_for_more_but_stops_and_starts_do_not(tmp_path):
    turns = np.repeat([0, 0.8, -0.8, 0, 0], 40)
    steps = [([step], ([turn], [step == 60, 40 <= step < 80])) for step, turn in enumerate(turns)]
    controls = spaces.Tuple([STICK, spaces.MultiBinary(2)])
    show(tmp_path, spaces.Box(0, 200), controls, [steps])
    plain = Examples(Dataset(playmimic.load(tmp_path)), Settings())
    weights, switch_weights = reaction_weights(plain, lead=False)
    sets_off, holds, changes, stops = weights[[40, 50, 80, 120]]
    assert changes > 5 * holds
    assert [sets_off, stops] == pytest.approx([holds, holds])
    assert reaction_weights(plain, lead=True)[0][79] == pytest.approx(changes)
    assert switch_weights.tolist() == [4, 1]


def test_whitening_does_not_blow_up_the_tint_of_a_grey_view():
    torch.manual_seed(0)
    grey = np.random.default_rng(0).integers(256, size=(64, 16, 16, 1), dtype=np.uint8).repeat(3, 3)
    patches = PatchEmbedding([grey], 2, 16, is_view=True)
    trained, played = (
        patches.train(mode)([torch.from_numpy(grey)]).std() for mode in (True, False)
    )
    # Tinting varies three colours where grey varies one, which alone may give the root of 3.
    assert trained < 2 * played


def test_trainings_shift_never_brings_one_edge_of_a_picture_to_the_other():
    pictures = np.zeros((4, 60, 100, 3), np.uint8)
    pictures[:, :2, :2] = 255
    encoder, seen = ViewCnn([0], [pictures]).train(), []
    encoder.layout.register_forward_pre_hook(lambda _, given: seen.append(given[0][0]))
    torch.manual_seed(0)
    for _ in range(30):
        encoder([torch.from_numpy(pictures)])
    seen = torch.cat(seen)
    assert len(seen.unique(dim=0)) > 2
    assert not seen[:, 10:].any()
    assert not seen[:, :, 10:].any()
