"""The inside of a worker process: open a game, then run each task that is sent for it.

Requests come on standard input, and replies leave by the real standard output. Whatever the game
prints goes to standard error, which the supervisor keeps in a file.
"""

import faulthandler
import os
import pickle
import shutil
import signal
import sys
import traceback
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any

from playmimic.agents.person.link import window_link
from playmimic.connectors.catalog import open_game
from playmimic.core.errors import BotError, InputError, describe
from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat, Phase, keep_alive
from playmimic.core.privacy import remember_secrets
from playmimic.core.processes import become_leader, kill_process_tree
from playmimic.runner.build import track_loads
from playmimic.runner.monitors.log import worker_output
from playmimic.runner.stacks import sample_hangs, save_stack
from playmimic.runner.worker import GameConfig


class _Supervisor:
    """The pipes to it, which are taken out of the game's reach."""

    def __init__(self, scratch: Path) -> None:
        self._inbox, self._outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._requests: SimpleQueue[Any] = SimpleQueue()
        Thread(target=self._listen, args=[scratch], daemon=True).start()

    def send(self, message: object) -> None:
        pickle.dump(message, self._outbox, pickle.HIGHEST_PROTOCOL)
        self._outbox.flush()

    def receive(self) -> Any:
        if (request := self._requests.get()) is None:
            self._requests.put(None)  # The request to close stands for whoever asks next.
        return request

    def _listen(self, scratch: Path) -> None:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._requests.put(request := pickle.load(self._inbox))
                if request is None:
                    return
        # The pipe closes however the supervisor ends, even in the middle of a game's hang.
        shutil.rmtree(scratch, ignore_errors=True)
        kill_process_tree(os.getpid())


def serve(scratch: Path) -> None:
    become_leader()
    heartbeat, supervisor = Heartbeat(scratch / "heartbeat"), _Supervisor(scratch)
    faulthandler.enable()
    if sys.platform != "win32":
        faulthandler.register(signal.SIGUSR1, all_threads=False)
    window_link.send, window_link.receive = supervisor.send, supervisor.receive
    keep_alive.beat = lambda: heartbeat.beat(heartbeat.phase)
    config, is_alone = supervisor.receive()
    remember_secrets(config.options)
    watched = heartbeat, scratch / "stack", config.hang_seconds
    Thread(target=sample_hangs, args=watched, daemon=True).start()
    keep_alive.note_stack = partial(save_stack, heartbeat, scratch / "script-stack")
    if config.tracks_loads:
        track_loads(scratch / "loaded", heartbeat)
    worker_output.connect(scratch / "log")
    game = None
    for task in iter(supervisor.receive, None):
        reply: Any
        try:
            game = game or _open(config, is_alone)
            reply = task(game, heartbeat)
        except InputError as error:
            reply = error
        except OSError as error:
            reply = InputError(describe(error))
        except Exception as error:
            reply = BotError(f"A worker failed: {describe(error)}\n{traceback.format_exc()}")
        heartbeat.beat(Phase.SETTING_UP)
        supervisor.send(reply)
    if game:
        game.close()


def _open(config: GameConfig, is_alone: bool) -> Game:
    worker_output.skip()
    game = open_game(
        config.name,
        config.options,
        rendering=config.rendering,
        sampling=config.samples_pictures,
        is_alone=is_alone,
    )
    worker_output.at_start = worker_output.read(to_the_end=True)
    return game


if __name__ == "__main__":
    serve(Path(sys.argv.pop()))
