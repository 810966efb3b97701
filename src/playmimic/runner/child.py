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
import threading
import traceback
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any, BinaryIO

from playmimic.agents.person.link import window_link
from playmimic.connectors.catalog import open_game
from playmimic.core.errors import BotError, InputError, describe
from playmimic.core.heartbeat import Heartbeat, Phase, keep_alive
from playmimic.core.privacy import remember_secrets
from playmimic.core.processes import kill_process_tree
from playmimic.runner.build import note_loads
from playmimic.runner.stacks import watch_for_hang


def serve(pulse_file: Path) -> None:
    pulse = Heartbeat(pulse_file)
    inbox, outbox = _take_the_pipes()
    faulthandler.enable()
    if hasattr(signal, "SIGUSR1"):
        faulthandler.register(signal.SIGUSR1, all_threads=False)
    requests: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(inbox, requests, pulse_file.parent), daemon=True).start()
    window_link.tell, window_link.hear = partial(_send, outbox), partial(_answer, requests)
    keep_alive.beat = lambda: pulse.beat(pulse.phase)
    choice, is_alone = requests.get()
    remember_secrets(choice.options)
    watched = pulse, pulse_file.with_name("stack"), choice.hang_seconds
    threading.Thread(target=watch_for_hang, args=watched, daemon=True).start()
    if choice.notes_loads:
        note_loads(pulse_file.with_name("loads"))
    game = None
    while (task := requests.get()) is not None:
        reply: Any
        try:
            game = game or open_game(
                choice.name, choice.options, rendering=choice.rendering, is_alone=is_alone
            )
            reply = task(game, pulse)
        except InputError as error:
            reply = error
        except OSError as error:
            reply = InputError(describe(error))
        except Exception as error:
            reply = BotError(f"A worker failed: {describe(error)}\n{traceback.format_exc()}")
        pulse.beat(Phase.SETTING_UP)
        _send(outbox, reply)
    if game:
        game.close()


def _send(outbox: BinaryIO, message: object) -> None:
    pickle.dump(message, outbox, pickle.HIGHEST_PROTOCOL)
    outbox.flush()


def _answer(requests: SimpleQueue[Any]) -> Any:
    if (answer := requests.get()) is None:
        requests.put(None)  # The request to close stands for whoever asks next.
    return answer


def _take_the_pipes() -> tuple[BinaryIO, BinaryIO]:
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return pipes


def _listen(inbox: BinaryIO, requests: SimpleQueue[Any], scratch: Path) -> None:
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            requests.put(request := pickle.load(inbox))
            if request is None:
                return
    # The pipe closes however the supervisor ends, even in the middle of a game's hang.
    shutil.rmtree(scratch, ignore_errors=True)
    kill_process_tree(os.getpid())


if __name__ == "__main__":
    serve(Path(sys.argv.pop()))
