"""The shortest routes to what the screens suspect, a few for each cause."""

import math
import re
from collections.abc import Iterable, Iterator

from playmimic.core.constants import STACK
from playmimic.core.privacy import scrub
from playmimic.explore.cursor import PLACE
from playmimic.explore.routes import Route
from playmimic.explore.screens import RULE_MET, WIN, Suspect
from playmimic.runner.worker import WorkerLostError

_ROUTES = {"hang": 1, WIN: 1, RULE_MET: 1}  # of each; else two, since some faults need as many
_AREAS = {"hang": 3, WIN: 200}  # for each cause
_MAX_AREAS, _MAX_CAUSES = 16, 40


class Suspects:
    def __init__(self, known: Iterable[Suspect] = ()) -> None:
        self._by_key: dict[tuple[str, str, str], list[Suspect]] = {}
        for suspect in known:
            self.add(suspect)

    def __iter__(self) -> Iterator[Suspect]:
        return (suspect for alike in self._by_key.values() for suspect in alike)

    @property
    def shortest(self) -> dict[tuple[str, str, str], float]:
        """The steps within which one more would be kept."""
        return {
            key: alike[-1].route.steps if len(alike) >= _ROUTES.get(key[0], 2) else math.inf
            for key, alike in self._by_key.items()
        }

    def take(self, kind: str) -> list[Suspect]:
        """They make room for others."""
        keys = [key for key in self._by_key if key[0] == kind]
        return [suspect for key in keys for suspect in self._by_key.pop(key)]

    def add(self, suspect: Suspect) -> None:
        if suspect.key not in self._by_key:
            causes = [what for kind, what, _ in self._by_key if kind == suspect.kind]
            areas = causes.count(suspect.what)
            if areas >= _AREAS.get(suspect.kind, _MAX_AREAS):
                return
            if not areas and len({*causes}) >= _MAX_CAUSES:
                return
        alike = self._by_key.setdefault(suspect.key, [])
        if all(one.route != suspect.route for one in alike):
            alike.append(suspect)
            alike.sort(key=lambda one: (one.message is None, one.route.steps))
            del alike[_ROUTES.get(suspect.kind, 2) :]


def suspect_of(lost: WorkerLostError, route: Route, *, is_sure: bool = True) -> Suspect:
    """Without a stack, only its place tells it from another. An unsure hang has no message."""
    stack = re.findall(r"line \d+, in \w+", lost.log.partition(STACK)[2])
    if lost.status is None:
        kind, what = "hang", " ".join(call.rpartition(" ")[2] for call in stack)
    else:
        kind, what = "crash", " ".join([lost.how, *stack])
    message = f"The game {lost.how}." if is_sure else None
    where = "" if stack else str(lost.marks[PLACE])
    return Suspect(kind, what, where, route, message, scrub(lost.log), ends_the_worker=True)
