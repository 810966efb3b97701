import os
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import torch
from gymnasium import spaces

import playmimic
from playmimic.agents.bots.file import read_bot
from playmimic.core.errors import InputError
from playmimic.recordings.match import Match
from playmimic.training.dataset import Dataset
from playmimic.training.examples import Flags
from playmimic.training.loader import Loader
from playmimic.training.settings import Settings
from playmimic.training.train import train
from playmimic.training.trainer import Trainer
from tests.training.teaching import STICK, answers, learn, learned, show_pairs

pytestmark = pytest.mark.slow

SHAPE = (72, 96)
SEEN = spaces.Dict(
    rgb=spaces.Box(0, 255, (*SHAPE, 3), np.uint8), depth=spaces.Box(0, np.inf, SHAPE), fuel=STICK
)
CONTROLS = spaces.Tuple([STICK, spaces.MultiBinary(1)])
BACKBONE = "resnet18.a1_in1k"


def scene(side, is_near):
    """A target shows only in colour, and a wall only in depth."""
    rgb = np.zeros((*SHAPE, 3), np.uint8)
    left = int(40 + 40 * side)
    rgb[20:50, left : left + 16, 0 if side < 0 else 1] = 255
    depth = np.full(SHAPE, np.inf, np.float32)
    depth[30:] = 2 if is_near else 30
    return {"rgb": rgb, "depth": depth, "fuel": [0]}


def aiming(rng):
    side, is_near = rng.uniform(-1, 1), rng.random() < 0.5
    return scene(side, is_near), ([side], [is_near])


@pytest.fixture
def demos(tmp_path):
    show_pairs(tmp_path, SEEN, CONTROLS, aiming, steps=50, matches=6)
    return tmp_path


def test_the_bot_steers_by_colour_and_fires_by_depth(demos):
    bot = learned(demos, 150)
    for side, is_near in ((-0.6, True), (0.5, False)):
        actions = np.median(answers(bot, scene(side, is_near), 21), axis=0)
        assert actions == pytest.approx([side, int(is_near)], abs=0.15)


def test_a_channel_that_is_left_out_is_not_seen_and_not_needed(demos):
    bot = learned(demos, 100, without=("rgb",))
    assert np.median(answers(bot, scene(0, True), 21)[:, 1]) == 1
    assert bot.act({**scene(0, False), "rgb": None})[1] == [0]


@pytest.fixture
def backbone():
    import timm

    try:
        timm.create_model(BACKBONE, pretrained=True)
    except Exception as error:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"{BACKBONE} could not be downloaded: {error}")
    return BACKBONE


def test_a_frozen_pretrained_backbone_tells_left_from_right(demos, backbone):
    bot = learned(demos, 100, encoder=backbone, fine_tune=False, without=("depth",))
    left, right = (np.median(answers(bot, scene(side, True), 9)[:, 0]) for side in (-0.7, 0.7))
    assert left < -0.3 < 0.3 < right


def test_a_cache_saves_a_second_training_from_looking_again(demos, backbone, monkeypatch):
    precompute, looks = Loader.precompute, []

    def counting(loader, index, backbone, *given, **named):
        with backbone.register_forward_pre_hook(lambda _, inputs: looks.extend(inputs[0])):
            precompute(loader, index, backbone, *given, **named)

    monkeypatch.setattr(Loader, "precompute", counting)
    for method in ("evolute", "ff-bc"):
        looks.append("a training")
        settings = Settings(encoder=backbone, method=method, decision_rate=2, updates=1)
        train([demos], demos / "x.bot", settings, minutes=600, cache=demos / "cache")
    # Each looks at one picture to learn the features' size.
    assert len(looks) == 2 + 2 + 300 // 5
    assert looks[-2] == "a training"


def test_the_paper_preset_fine_tunes_a_backbone_for_each_stream(demos, backbone):
    path = learn(demos, 1, "paper", encoder=backbone, fine_tune=True)
    resnet18_bytes = 4 * 11.1e6
    assert 2 * resnet18_bytes < len(read_bot(path).network) < 3 * resnet18_bytes
    assert CONTROLS.contains(playmimic.load_bot(path).act(scene(0, True)))


def test_a_misspelt_encoder_is_named(demos):
    with pytest.raises(InputError, match='Did you mean "efficientnet_b0"'):
        learn(demos, encoder="eficientnet_b0")


def test_more_pictures_take_no_more_memory_or_reading_before_the_first_batch(tmp_path, monkeypatch):
    read_frame, reads = Match.read_frame, []
    monkeypatch.setattr(Match, "read_frame", lambda *given: reads.append(1) or read_frame(*given))

    def first_batch(folder, matches):
        show_pairs(folder, SEEN, CONTROLS, aiming, steps=100, matches=matches)
        reads.clear()
        tracemalloc.start()
        settings = Settings(memory=False)  # The search for cues has a limit of its own.
        loader = Trainer(Dataset(playmimic.load(folder)), settings, folder).loader
        next(loader.stream(first=0, size=64, shares=Flags(0, 0, 0), threads=0))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return len(reads), peak

    first_batch(tmp_path / "warm up", 1)
    (few_reads, few_bytes), (many_reads, many_bytes) = (
        first_batch(tmp_path / str(matches), matches) for matches in (4, 16)
    )
    assert many_reads == few_reads
    picture_bytes = 1200 * (3 + 4) * SHAPE[0] * SHAPE[1]
    assert many_bytes - few_bytes < picture_bytes / 50


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_training_uses_the_gpu_where_there_is_one(demos):
    torch.cuda.reset_peak_memory_stats()
    learn(demos, 20)
    assert torch.cuda.max_memory_allocated() > 1e6


def test_a_rare_button_is_pressed_as_often_but_at_surer_moments(tmp_path):
    def hesitant(rng):
        is_near = rng.random() < 0.2
        fires = rng.random() < (0.3 if is_near else 0.05)
        return np.full((8, 8, 3), 255 * is_near, np.uint8), ([rng.uniform(0.5, 1)], [fires])

    show_pairs(tmp_path, spaces.Box(0, 255, (8, 8, 3), np.uint8), CONTROLS, hesitant)
    bot = learned(tmp_path, 200, steady_hands=False)
    far, near = (answers(bot, np.full((8, 8, 3), v, np.uint8), 600)[:, 1].mean() for v in (0, 255))
    assert near > 9 * far
    assert 0.8 * far + 0.2 * near == pytest.approx(0.1, abs=0.04)


@pytest.mark.parametrize("shape", [(4, 32, 32, 3), (4, 3, 32, 32), (4, 40, 40), (6, 5, 3)])
def test_stacked_and_tiny_pictures_are_seen(tmp_path, shape):
    def pair(rng):
        is_lit = rng.integers(2)
        return np.full(shape, 200 * is_lit, np.uint8), is_lit

    show_pairs(tmp_path, spaces.Box(0, 255, shape, np.uint8), spaces.Discrete(2), pair, steps=10)
    bot = learned(tmp_path, 40, temperature=0)
    assert [bot.act(np.full(shape, level, np.uint8)) for level in (0, 200)] == [0, 1]


def test_threads_read_the_right_pictures_from_more_files_than_may_be_open(demos, monkeypatch):
    dataset = Dataset(playmimic.load(demos))
    read = partial(dataset.read_frames, dataset.frame_channels[0], 1)
    batches = np.random.default_rng(0).integers(300, size=(8, 20))
    expected = [dataset.matches[row // 50].observation(row % 50) for row in batches.ravel()]
    monkeypatch.setattr("playmimic.training.dataset._MAX_OPEN_FILES", 2)
    with ThreadPoolExecutor(4) as threads:
        frames = np.concatenate(list(threads.map(read, batches)))
    assert np.array_equal(frames, [each[dataset.frame_channels[0].name] for each in expected])
