"""Which builds are tried: faults, and harmless changes that resemble them, drawn at random."""

import random
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import count, product, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from messages import ERRORS, EXCEPTIONS

import playmimic

KINDS = "error", "slow", "leak", "picture", "dead-control", "rule"
FIRST_SEED = 100_000
ON_THE_ROUTE = 0.7  # the share of the recordings that must spend half a second in a region
START = {"event": "start"}


@dataclass(frozen=True)
class Game:
    name: str
    player: str
    planted: int
    harmless: int
    matches: int
    rate: int  # frames a second
    radius: float  # of a small region, which takes most of a second to cross
    near: float  # three lengths of the player
    prize: str  # an event that every match has several times
    controls: dict[str, str | int]  # that can die, by their kind
    idle_control: str | int
    outputs: tuple[str, ...]
    surfaces: tuple[tuple[int, int, int], ...] = ()  # their colours; none without pictures
    scroll: float = 0
    workers: int | None = None
    has_levels: bool = False
    is_window: bool = False
    is_godot: bool = False


@dataclass(frozen=True)
class Build:
    kind: str  # of the fault, or of the one that it resembles
    form: str
    changes: list[dict[str, Any]]
    region: dict[str, Any] | None = None  # where the finding must be
    earlier: list[dict[str, Any]] = field(default_factory=list)  # the earlier build's changes
    ponders: dict[str, Any] | None = None  # where the player is slow
    stream: int = 0
    earlier_stream: int = 0


class Route:
    """Where the matches in a folder went."""

    def __init__(self, game: Game, folder: Path) -> None:
        self.game, self.paths = game, []
        for match in playmimic.load(folder):
            track, self.rate = match.read_track(), match.spec.nominal_rate
            exits = [row for row, name in track.events if name == "exit"][:2]
            levels = 1 + np.searchsorted(exits, np.arange(len(track.positions)), side="right")
            self.paths.append((track.positions[:, :2], levels))

    def visits(self, region: dict[str, Any], seconds: float = 0) -> int:
        """The matches that spent more than that time there."""
        visits = 0
        for places, levels in self.paths:
            is_near = np.linalg.norm(places - region["place"], axis=1) <= region["radius"]
            visits += (is_near & (levels == (region["level"] or 1))).sum() > seconds * self.rate
        return int(visits)

    def draw(self, dice: random.Random) -> dict[str, Any]:
        """Clear of where a level begins, since a fault there could be taken for loading."""
        while True:
            places, levels = dice.choice(self.paths)
            row, radius = dice.randrange(len(places)), self.game.radius * dice.uniform(1, 1.5)
            region = {
                "place": places[row].astype(float).round(1).tolist(),
                "radius": round(radius, 1),
                "level": int(levels[row]) if self.game.has_levels else None,
            }
            start = places[np.isfinite(places).all(axis=1) & (levels == levels[row])][:1]
            is_clear = (np.linalg.norm(start - places[row], axis=1) > 1.2 * radius).all()
            if is_clear and self.visits(region, 0.5) >= ON_THE_ROUTE * len(self.paths):
                return region


def change(do: str, when: dict[str, Any] | None = None, **settings: Any) -> dict[str, Any]:
    return {"do": do, **settings} | ({"when": when} if when else {})


def filtered(name: str, when: dict[str, Any] | None = None, **settings: Any) -> dict[str, Any]:
    return change("filter", when, name=name, settings=settings)


class Draw:
    """Every form that suits a game, each with a place and a strength of its own."""

    def __init__(self, game: Game, route: Route, dice: random.Random) -> None:
        self.game, self.route, self.dice = game, route, dice
        self.frame = 1000 / game.rate

    def between(self, low: float, high: float) -> float:
        return round(self.dice.uniform(low, high), 4)

    def region(self) -> dict[str, Any]:
        return self.route.draw(self.dice)

    def placed(self, kind: str, form: str, planted: dict[str, Any], once: Any = None) -> Build:
        region = self.region()
        return Build(kind, form, [planted | {"when": region | {"once": once}}], region)

    def faults(self) -> list[Build]:
        builds = [*self.errors(), *self.slowness(), *self.leaks(), *self.broken_pictures()]
        builds += [*self.dead_controls(), *self.broken_rules()]
        chatter = [each for build in self.chatter() for each in build.changes]
        for index in self.dice.sample(range(len(builds)), len(builds) // 4):
            builds[index].changes.append(self.dice.choice(chatter))
        return builds

    def harmless(self) -> list[Build]:
        builds = [*self.chatter(), *self.delays(), *self.caches(), *self.new_looks()]
        simple = [build for build in builds if build.changes and not build.earlier]
        for _ in range(3):
            parts = interleaved(simple, self.dice)[:3]
            builds.append(Build("other", "mix", [each for part in parts for each in part.changes]))
        idle = change("dead", control=self.game.idle_control)
        return [
            *builds,
            Build("dead-control", "a control that never did anything", [idle]),
            Build("rule", "rules that hold", []),
            Build("other", "another random stream", []),
        ]

    def errors(self):
        if self.game.is_godot:
            forms = product(("script error", "push_error", "assert", "engine error"), ["stderr"])
        else:
            streams = [to for to in self.game.outputs if not to.startswith("logging")]
            loggers = [to for to in self.game.outputs if to.startswith("logging")]
            forms = [(form, self.dice.choice(streams)) for form in (*ERRORS, *EXCEPTIONS[:-1])]
            forms += [("thread", "stderr")]
            forms += zip(self.dice.sample(("bare", "traceback"), 2), loggers, strict=False)
        for form, to in forms:
            once = self.dice.choice((None, "visit", "match"))
            yield self.placed("error", f"{form}, {to}", change("error", form=form, to=to), once)

    def chatter(self):
        for warns in False, True:
            outputs = [*self.game.outputs, *["warnings"] * (warns and not self.game.is_godot)]
            for when in None, self.region():
                to, per_second = self.dice.choice(outputs), 10 if when else 2
                said = change("chatter", when, warns=warns, to=to, per_second=per_second)
                yield Build("error", f"{'warnings' if warns else 'chatter'}, {to}", [said])

    def slowness(self):
        # A window waits out its frame, so a cost within the frame does not show.
        sizes = {"over the frame": (2.5, 4) if self.game.is_window else (1.2, 1.8)}
        if not self.game.is_window:
            sizes["within the frame"] = 0.3, 0.6
        for size, (low, high) in sizes.items():
            for sleeps in False, True:
                cost = change("cost", ms=self.frame * self.between(low, high), sleeps=sleeps)
                yield self.placed("slow", f"{'sleep' if sleeps else 'work'} {size}", cost)
            after = {"event": self.game.prize, "seconds": 0.5 if self.game.is_window else 0.25}
            ms, sleeps = self.frame * self.between(low, high), self.dice.random() < 0.5
            cost = change("cost", after, ms=ms, sleeps=sleeps)
            yield Build("slow", f"after an event, {size}", [cost])

    def delays(self):
        def cost(when, low, high):
            return change("cost", when, ms=self.between(low, high), sleeps=self.dice.random() < 0.5)

        seed = FIRST_SEED + self.dice.randrange(self.game.matches)
        once = self.region() | {"once": "match", "seed": seed}
        if not self.game.is_godot:  # whose script cannot tell one match from another
            yield Build("slow", "one hitch", [cost(once, 150, 500)])
        yield Build("slow", "loading at the start", [cost(START, 100, 250)])
        warm_up = cost(START | {"seconds": 0.1}, self.frame, 1.5 * self.frame)
        yield Build("slow", "slow first frames", [warm_up])
        if self.game.has_levels:
            yield Build("slow", "loading each level", [cost({"event": "exit"}, 70, 140)])
        if not self.game.is_window:  # where a slow player would really play worse
            yield Build("slow", "a slow player", [], ponders=self.region())
        room, factor = self.region(), self.between(2, 3)
        before, now = (
            [change("cost", ms=0.004 * frame), change("cost", room, ms=0.05 * frame)]
            for frame in (self.frame, factor * self.frame)
        )
        yield Build("slow", "a slower machine", now, earlier=before)

    def leaks(self):
        def leak(when=None, low=0.6, high=4.0, **settings):
            megabytes = self.between(low, high) / self.game.rate
            return [change("hold", when, megabytes=megabytes, **settings)]

        yield Build("leak", "by step", leak())
        yield Build("leak", "by step, in one region", leak(self.region(), 8, 16))
        if not self.game.is_window:  # which is started anew for each match
            yield Build("leak", "by match", [change("hold", START, megabytes=self.between(8, 30))])
        if not self.game.is_godot:
            yield Build("leak", "in a child process", leak(in_child=True))

    def caches(self):
        def cache(seconds, **settings):
            limit = self.between(20, 100)
            megabytes = limit / (seconds * self.game.rate)
            return [change("hold", megabytes=megabytes, limit=limit, **settings)]

        longest = 3 if self.game.is_window else 20
        yield Build("leak", "a cache that fills at once", cache(1))
        yield Build("leak", "a cache that fills slowly", cache(longest * self.between(0.5, 1)))
        yield Build("leak", "garbage that is collected", cache(longest / 5, empties=True))
        if not self.game.is_godot:
            yield Build("leak", "a cache in a child process", cache(longest / 2, in_child=True))

    def broken_pictures(self):
        if not (surfaces := self.game.surfaces):
            return
        blank = self.dice.choice([(255, 255, 255), (128, 128, 128), (49, 77, 121)])
        forms = {
            "black": filtered("flat", colour=(0, 0, 0)),
            "blank": filtered("flat", colour=blank),
            "magenta": filtered("missing", surfaces=surfaces),
            "magenta checks": filtered("missing", surfaces=surfaces, checked=True),
            "frozen": change("freeze"),
            "noise": filtered("noisy", share=1, strength=self.between(0.4, 1)),
            "a band of noise": filtered("noisy", share=self.between(0.25, 0.5), strength=1),
            "coloured blocks": filtered("blocky", share=self.between(0.15, 0.5), misplaced=False),
            "misplaced blocks": filtered("blocky", share=self.between(0.3, 0.6), misplaced=True),
        }
        for form, broken in forms.items():
            yield self.placed("picture", form, broken)

    def new_looks(self):
        if not self.game.surfaces:
            return
        fade = change("fade", seconds=self.between(0.3, 0.7), pause=self.between(0, 0.25))
        door = {"event": "exit"} if self.game.has_levels else self.region() | {"once": "match"}
        yield Build("picture", "a fade at the start", [fade | {"when": START}])
        yield Build("picture", "a fade in play", [fade | {"when": door}])
        area = {"level": self.dice.randint(1, 3)} if self.game.has_levels else self.region()
        dark = [filtered("tinted", area, gains=self.between(0.06, 0.2))]
        yield Build("picture", "dark, as before", dark, earlier=dark)
        tints = (1.15, 1, 0.75), (0.75, 0.9, 1.15), (1.05, 0.7, 1.1), (0.65, 0.65, 0.75)
        for form, when in ("everywhere", None), ("in one area", area):
            tint = filtered("tinted", when, gains=self.dice.choice(tints))
            yield Build("picture", f"a new tint {form}", [tint])
        trees = filtered("decorated", seed=self.dice.randrange(1000), scroll=self.game.scroll)
        yield Build("picture", "new scenery", [trees])

    def dead_controls(self):
        for form, control in self.game.controls.items():
            yield Build("dead-control", form, [change("dead", control=control)])

    def broken_rules(self):
        yield self.placed("rule", "the score falls", change("pay", points=-4), "match")
        yield self.placed("rule", "a step pays too much", change("pay", points=50), "match")
        if self.game.has_levels:
            health = change("health", value=self.dice.choice((-15, 101, 255)))
            yield self.placed("rule", "health is out of range", health)
        yield Build("rule", "an event never comes", [change("mute", event=self.game.prize)])


def interleaved(builds: list[Build], dice: random.Random) -> list[Build]:
    """Shuffled, with the kinds taking turns, so that even the first few hold every kind."""
    by_kind = defaultdict(list)
    for build in dice.sample(builds, len(builds)):
        by_kind[build.kind].append(build)
    return [build for turn in zip_longest(*by_kind.values()) for build in turn if build]


def endless(game: Game, route: Route, seed: int, *, planted: bool):
    """Each round has a new earlier build, since a single lucky one would count a hundred times."""
    for round_ in count():
        dice = random.Random(f"{game.player.rpartition(':')[2]} {seed} {planted} {round_}")
        draw, before = Draw(game, route, dice), 1000 * seed + round_ + 1
        for build in interleaved(draw.faults() if planted else draw.harmless(), dice):
            keeps_stream = dice.random() < 0.2 and build.form != "another random stream"
            stream = before if keeps_stream else dice.randrange(10**6, 10**7)
            yield replace(build, stream=stream, earlier_stream=before)
