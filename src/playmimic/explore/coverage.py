"""All that the searches of one exploration have reached between them."""

from collections import Counter
from collections.abc import Iterator

from playmimic.explore.archive import MAX_ENTRIES
from playmimic.explore.batch import Rollout
from playmimic.explore.exploration import Exploration, Ground, Situation
from playmimic.explore.routes import Node, Route, RouteTree
from playmimic.explore.screens import WIN
from playmimic.explore.trail import Find, Spot

_MAX_SPOTS = 200_000
_CANDIDATES = 300  # for the routes that cover the places


class Coverage:
    def __init__(self) -> None:
        self.finds: dict[int, tuple[Find, Node]] = {}  # the quickest, by situation
        self.visits: Counter[int] = Counter()
        self.ground: Counter[Spot] = Counter()
        self.events: set[str] = set()
        self.levels: dict[int, set[str | None]] = {}  # by seed
        self.wins: set[int] = set()  # seeds
        self.longest = 0  # match

    def carry_on(self, stored: Exploration) -> None:
        """With what retracing its routes does not bring back."""
        self.ground.update({spot[:3]: spot.visits for spot in stored.ground})
        self.events.update(stored.events)
        self.wins.update(one.route.seed for one in stored.suspects if one.kind == WIN)

    def add(self, rollout: Rollout) -> None:
        trail, levels = rollout.trail, self.levels.setdefault(rollout.seed, set())
        for find in (find for find in trail.finds if find.fact is None):
            levels.add(find.level)
            known = self.finds.get(find.key)
            if find.step < known[0].step if known else len(self.finds) < MAX_ENTRIES:
                self.finds[find.key] = find, Node(rollout.segment, find.step)
        levels.update(level for level, _, _ in trail.ground)
        self.visits.update(key for key in trail.situations if key in self.finds)
        is_full = len(self.ground) > _MAX_SPOTS
        self.ground.update(trail.ground & self.ground.keys() if is_full else trail.ground)
        self.events |= trail.events
        self.longest = max(self.longest, rollout.start.node.step + rollout.steps)
        if rollout.ending == "won":
            self.wins.add(rollout.seed)

    def stored_situations(self) -> tuple[Situation, ...]:
        return tuple(
            Situation(find.level, find.position, find.events, node, self.visits[key])
            for key, (find, node) in self.finds.items()
        )

    def stored_ground(self) -> tuple[Ground, ...]:
        spots = sorted(self.ground, key=lambda spot: (spot[0] or "", *spot[1:]))
        return tuple(Ground(*spot, self.ground[spot]) for spot in spots)

    def covering_routes(self, tree: RouteTree) -> Iterator[Route]:
        """Each passes as many places as it can that those before it did not."""
        by_segment: dict[int, list[Find]] = {}
        for find, node in self.finds.values():
            by_segment.setdefault(node.segment, []).append(find)

        def places_on(last: Node) -> set[int]:
            on_it = ((by_segment.get(node.segment, ()), node.step) for node in tree.lineage(last))
            return {find.place for finds, step in on_it for find in finds if find.step <= step}

        ends = [Node(segment, max(f.step for f in own)) for segment, own in by_segment.items()]
        left = {node: places_on(node) for node in ends[:: len(ends) // _CANDIDATES + 1]}
        while left and (gain := left.pop(best := max(left, key=lambda node: len(left[node])))):
            yield tree.route_to(best)
            left = {node: places - gain for node, places in left.items()}
