import sqlite3
import threading

import numpy as np
import pytest
from gymnasium import spaces

from playmimic.core.errors import InputError
from playmimic.core.game import Step
from playmimic.core.spaces import channels_of
from playmimic.core.spec import Spec
from playmimic.recordings import codec
from playmimic.recordings.match import Match
from playmimic.recordings.schema import Header
from playmimic.recordings.writer import QueuedWriter
from tests.command import wait_for

RATE = 20
SPEC = Spec(
    observation=channels_of(spaces.Box(0, 255, (8, 8, 3), np.uint8), "observation"),
    action=channels_of(spaces.Discrete(100), "action"),
    rate=RATE,
)


def play(writer, steps):
    for tick in range(steps):
        writer.on_step(Step({"rgb": np.full((8, 8, 3), tick, np.uint8)}))
        writer.on_action({"action": np.array(tick)})


def test_play_runs_a_second_ahead_of_a_stalled_disk_and_no_further(tmp_path, monkeypatch):
    writer = QueuedWriter(tmp_path, Header(spec=SPEC, batch="b"))
    disk, encode, leads = threading.Event(), codec.encode_frame, []

    def slowly(channel, frame):
        disk.wait()
        leads.append(writer.steps - int(frame.max()))
        return encode(channel, frame)

    monkeypatch.setattr(codec, "encode_frame", slowly)
    person = threading.Thread(target=play, args=(writer, 90))
    person.start()
    wait_for(lambda: writer.steps >= RATE)
    disk.set()
    person.join()
    match = Match(writer.finish("finished"))
    assert max(leads) == RATE
    assert [(match.observation(t).max(), match.action(t)) for t in range(len(match))] == [
        (tick, tick) for tick in range(90)
    ]


def test_a_write_that_fails_in_the_queue_is_not_passed_over(tmp_path, monkeypatch):
    def full(channel, frame):
        raise sqlite3.OperationalError("database or disk is full")

    writer = QueuedWriter(tmp_path, Header(spec=SPEC, batch="b"))
    monkeypatch.setattr(codec, "encode_frame", full)
    with pytest.raises(InputError, match="disk is full"):
        play(writer, 1)
        writer.finish("finished")
