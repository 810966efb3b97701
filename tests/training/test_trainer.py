import numpy as np
import pytest
import torch
from gymnasium import spaces

import playmimic
from playmimic.agents.bots.file import read_bot
from playmimic.agents.bots.network import OnnxNetwork, as_input
from playmimic.agents.bots.summary import describe_quality
from playmimic.core.errors import InputError
from playmimic.training import NETWORKS
from playmimic.training.dataset import Dataset
from playmimic.training.examples import Examples, Flags
from playmimic.training.networks.policy import PolicyNetwork, RegressionHead, to_onnx
from playmimic.training.optimizers import Schedule
from playmimic.training.settings import Settings, settings_for
from playmimic.training.trainer import Trainer
from tests.training.teaching import NUMBER, STICK, learn, show, show_pairs
from tests.training.test_pictures import CONTROLS, SEEN, aiming


@pytest.fixture
def demos(tmp_path):
    show_pairs(tmp_path, SEEN, CONTROLS, aiming, steps=20, matches=10)
    return tmp_path


def stop_after(updates, monkeypatch):
    update = Trainer.update

    def stopping(trainer, *given):
        if trainer.state.updates == updates:
            raise KeyboardInterrupt
        update(trainer, *given)

    monkeypatch.setattr("playmimic.training.trainer._SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(Trainer, "update", stopping)


@pytest.mark.skipif(torch.cuda.is_available(), reason="a GPU adds in no fixed order")
@pytest.mark.slow
def test_20_updates_equal_7_and_then_13_after_resuming(demos, monkeypatch, capsys):
    whole = read_bot(learn(demos, 20, name="whole.bot")).network
    with monkeypatch.context() as patches, pytest.raises(KeyboardInterrupt):
        stop_after(7, patches)
        learn(demos, 20)
    assert read_bot(learn(demos, 20)).network == whole
    assert "Carrying on" in capsys.readouterr().err
    assert not list(demos.glob("*.training"))


@pytest.mark.parametrize(("seed", "said"), [(1, "other recordings or settings"), (0, "damaged")])
@pytest.mark.slow
def test_a_checkpoint_that_does_not_fit_is_not_used(demos, monkeypatch, capsys, seed, said):
    with monkeypatch.context() as patches, pytest.raises(KeyboardInterrupt):
        stop_after(2, patches)
        learn(demos, 5)
    if said == "damaged":
        next(demos.glob("learned.bot.training/checkpoint*")).write_bytes(b"half")
    assert read_bot(learn(demos, 5, seed=seed)).manifest.quality.updates == 5
    assert said in capsys.readouterr().err


@pytest.mark.parametrize("given", [{}, {"method": "ff-bc"}, {"inference": "grid"}])
@pytest.mark.slow
def test_200_observations_give_the_same_through_pytorch_and_the_bots_file(demos, given):
    settings = settings_for("default", updates=10, **given)
    trainer = Trainer(Dataset(playmimic.load(demos)), settings, demos)
    trainer.fit(deadline=np.inf)
    exported = OnnxNetwork(to_onnx(trainer.average, trainer.examples.sample_frames))
    network, rng = trainer.average.cpu(), np.random.default_rng(0)
    for row in range(200):
        batch = trainer.loader.batch(np.array([row]), Flags(*np.array([[True], [False], [False]])))
        numbers, frames = batch.numbers.cpu(), [frame.cpu() for frame in batch.frames]
        noise = rng.random((1, *network.noise_shape), np.float32)
        with torch.no_grad():
            ours = network(numbers, torch.from_numpy(noise), *frames)
        inputs = {f"frame_{place}": as_input(frame.numpy()) for place, frame in enumerate(frames)}
        theirs, _ = exported.run({"numbers": numbers.numpy(), "noise": noise, **inputs})
        for mine, other in zip(ours, theirs, strict=True):
            np.testing.assert_allclose(mine[0], other, atol=2e-3, rtol=1e-3)


def test_whole_matches_are_held_out(demos):
    examples = Examples(Dataset(playmimic.load(demos)), Settings())
    match_of = examples.dataset.match_of
    held_out = set(match_of[examples.held_out])
    assert len(held_out) == 1
    assert held_out.isdisjoint(match_of[examples.weights > 0])


def test_the_schedule_ends_by_the_plan_or_by_the_clock(monkeypatch):
    def updates_made(planned, deadline):
        done = 0
        monkeypatch.setattr("playmimic.training.optimizers.time.monotonic", lambda: done * 0.5)
        schedule = Schedule(planned, done, deadline)
        while schedule.updates_left(done) > 1:
            done += 1
        return done + 1

    assert updates_made(planned=100, deadline=500) == 100
    assert updates_made(planned=5000, deadline=500) == 1000


def test_one_match_of_one_step_still_makes_a_bot(tmp_path):
    show(tmp_path, NUMBER, STICK, [[([0], [0.5])]])
    assert playmimic.load_bot(learn(tmp_path, 5)).act([0]) == [0.5]


def test_nan_in_a_recording_is_named_with_its_step(tmp_path):
    with pytest.warns(UserWarning, match="NaN"):
        show(tmp_path, NUMBER, STICK, [[([0], [0]), ([np.nan], [0])]])
    with pytest.raises(InputError, match='NaN in the channel "observation" at step 1'):
        learn(tmp_path)


def test_recordings_of_two_games_are_refused(tmp_path):
    show(tmp_path, NUMBER, STICK, [[([0], [0])]])
    show(tmp_path, NUMBER, spaces.Discrete(2), [[([0], 0)]])
    with pytest.raises(InputError, match="not all of one game"):
        learn(tmp_path)


def test_no_file_or_folder_of_the_users_is_replaced(demos):
    (demos / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="is not a bot"):
        learn(demos, name="notes.txt")
    (demos / "x.bot.training").mkdir()
    (demos / "notes.txt").rename(demos / "x.bot.training/notes.txt")
    with pytest.raises(InputError, match="is in the way"):
        learn(demos, name="x.bot")
    assert (demos / "x.bot.training/notes.txt").read_text() == "mine"


@pytest.mark.parametrize(("steps", "judged"), [(16, None), (300, 256)])
def test_the_held_out_table_rests_on_many_steps_or_is_left_out(
    tmp_path, monkeypatch, steps, judged
):
    def pair(rng):
        return (seen := rng.uniform(-1, 1, 1)), seen

    # As for a network that is too slow to judge in the time that it is given.
    monkeypatch.setattr("playmimic.training.trainer._SECONDS_TO_EVALUATE", 0)
    monkeypatch.setattr("playmimic.training.trainer._VALIDATION_SHARE", 0)
    show_pairs(tmp_path, NUMBER, STICK, pair, steps=steps, matches=5)
    said = describe_quality(read_bot(learn(tmp_path, 5)).manifest)
    assert (f"in {judged} steps of 1 match" if judged else "Record more") in said
    assert ("average miss" in said) == bool(judged)


def test_an_earlier_bot_is_kept_though_it_is_damaged(demos):
    half = learn(demos, 1).read_bytes()[:1000]
    (demos / "learned.bot").write_bytes(half)
    assert read_bot(learn(demos, 2)).manifest.quality.updates == 2
    assert (demos / "learned.earlier-1.bot").read_bytes() == half


@pytest.mark.slow
def test_a_mistyped_call_that_is_stopped_loses_no_unfinished_training(demos, monkeypatch, capsys):
    for seed in (0, 1):
        with monkeypatch.context() as patches, pytest.raises(KeyboardInterrupt):
            stop_after(2, patches)
            learn(demos, 5, seed=seed)
    learn(demos, 5)
    assert "Carrying on" in capsys.readouterr().err


class MedianHead(RegressionHead):
    def loss(self, encoded, true):
        return (self.linear(encoded.features) - true.offsets[:, 0]).abs().sum(dim=1)


class MedianNetwork(PolicyNetwork):
    axis_head = MedianHead


def test_a_new_learner_is_a_network_and_one_line_that_lists_it(tmp_path, monkeypatch):
    monkeypatch.setitem(NETWORKS, "median", f"{__name__}:MedianNetwork")
    show_pairs(tmp_path, NUMBER, STICK, lambda rng: ([0], [0.5 if rng.random() < 0.7 else -1]))
    bot = playmimic.load_bot(learn(tmp_path, 100, method="median"))
    assert bot.act([0]) == pytest.approx([0.5], abs=0.1)  # The mean is 0.05.
