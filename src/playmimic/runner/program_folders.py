"""The folders of a game that is a program. Apart from `build`, which must know no connector."""

import os
from pathlib import Path

from playmimic.connectors.browser.config import BrowserConfig
from playmimic.connectors.browser.site import is_address, page_and_root
from playmimic.connectors.programs.program import ProgramConfig, find_program
from playmimic.connectors.registry import read_config
from playmimic.connectors.window.config import WindowConfig
from playmimic.core.game import Game
from playmimic.core.heartbeat import Heartbeat
from playmimic.runner.build import FOLDER, UNKNOWN, WRITTEN, Digests, folder_digest
from playmimic.runner.worker import GameConfig


def program_digests(config: GameConfig, game: Game, heartbeat: Heartbeat) -> Digests:
    """Of the folders of its TOML file, its program and the files that its command names."""
    home = Path(config.name).absolute().parent
    table, words = read_config(Path(config.name), config.options), []
    if isinstance(table, ProgramConfig):
        words = [
            find_program(table, home),
            *(word.rpartition("=")[2] for word in table.command[1:]),
        ]
    if isinstance(table, BrowserConfig):
        if is_address(table.url):  # What a server holds may have changed at any time.
            return {table.url: UNKNOWN}
        words = [str(page_and_root(table, home)[1])]
    named = [home / word for word in words if word and os.path.exists(home / word)]  # noqa: PTH110
    folders = {home, *(path if path.is_dir() else path.parent for path in named)}
    folders -= {Path(each) for each in (*os.get_exec_path(), "/usr/games")} - {home}
    log = table.log.file if isinstance(table, WindowConfig) else None
    outputs = {os.path.normpath(home / Path(log).expanduser()): WRITTEN} if log else {}
    return outputs | {f"{each}{FOLDER}": folder_digest(each, outputs) for each in folders}
