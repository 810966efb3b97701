"""Which keys a page's handlers single out, by the code that each of them runs.

This finds a key that shows nothing yet, such as the one that upgrades the selected tower.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress

from playmimic.connectors.browser.keys import control_of
from playmimic.connectors.browser.tab import FAILURES, Tab

_RARE = 0.25  # of the keys. Code that more of them run is for any key, or for any letter.


def handled_keys(tab: Tab, keys: Iterable[str], restart: Callable[[], None]) -> list[str]:
    """The clock stands still, so that only handlers run. A key that breaks the page is handled."""
    blocks: dict[str, set[object] | None] = {}
    with tab.counting_blocks() as take_blocks:
        is_sound = False
        for key in keys:
            if not is_sound:
                restart()
                take_blocks()
            blocks[key], is_sound = None, False
            with suppress(*FAILURES):
                tab.step([control_of(key)], None, 0)
                tab.step([], None, 0)
                blocks[key], is_sound = take_blocks(), True
    times = Counter(block for own in blocks.values() for block in own or ())
    rare = {block for block, keys_ in times.items() if keys_ <= _RARE * len(blocks)}
    return [key for key, own in blocks.items() if own is None or own & rare]
