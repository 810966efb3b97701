"""From a page's console to a log, in which only the game's own faults read as errors."""

import re
import textwrap
from typing import Any

from playmimic.connectors.browser.network import Network
from playmimic.connectors.browser.site import Site

_OF_THE_NETWORK = re.compile(
    r"Failed to fetch|Network ?Error|net::ERR|\[object (?:Progress)?Event\]|WebSocket", re.I
)
_UNDEFINED = re.compile(r"ReferenceError: (\S+) is not defined")


class Console:
    """For one match. Entries are as scripts/log.js makes them."""

    def __init__(self, site: Site, network: Network) -> None:
        self._site, self._network = site, network
        self._times_blocked, self._is_first = network.times_blocked, True
        self.lost_names: list[str] = []  # that a blocked script may have been meant to define

    def lines(self, entries: list[Any]) -> list[str]:
        lines = [f"ERROR: {failure}" for failure in self._network.failures]
        for entry in entries:
            level = entry["level"]
            if level == "ERROR" and self._follows_from_a_block(entry):
                level = "WARNING: after a blocked request"
            lines.append(f"{level}: " * bool(level) + self.text_of(entry))
        self._network.failures.clear()
        self._times_blocked, self._is_first = self._network.times_blocked, False
        return lines

    def text_of(self, entry: Any) -> str:
        first, _, rest = entry["text"].partition("\n")
        lines = first, textwrap.indent(rest, "  "), *entry["stack"]
        return self._site.shortened("\n".join(filter(None, lines)))

    def _follows_from_a_block(self, entry: Any) -> bool:
        blocked, text = self._network.blocked, entry["text"]
        if (undefined := _UNDEFINED.search(text)) and "script" in blocked.values():
            self.lost_names += [undefined[1]] * self._is_first
            return undefined[1] in self.lost_names
        if self._site.blocked_host(entry["address"]):
            return True
        is_its_answer = entry["loading"] and self._network.times_blocked > self._times_blocked
        is_named = _OF_THE_NETWORK.search(text) or any(host in text for host in blocked)
        return bool(blocked and (is_named or (is_its_answer and not self._is_first)))
