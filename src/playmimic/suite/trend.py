"""`trend`: the history as one page, with each measure by build and each finding's lifetime."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from playmimic.core.errors import InputError
from playmimic.core.files import refuse_foreign_file, write_text
from playmimic.core.words import count, printable
from playmimic.recordings.run import PAGE_FILE
from playmimic.report.charts import round_outward
from playmimic.report.html import render
from playmimic.report.words import amount
from playmimic.suite.history import TREND_FILE, History
from playmimic.suite.model import JobResult, Reading, SuiteData, SuiteFinding
from playmimic.suite.report import TONES

_MAX_BUILDS = 60  # that are drawn
_MARK = b"playmimic trend"  # in the page's title


class Point(NamedTuple):
    """Places are percentages of the chart, from its top left."""

    x: float
    y: float
    interval: tuple[float, float] | None
    words: str
    tone: str


class Chart(NamedTuple):
    title: str
    points: list[Point]
    ends: tuple[str, str]  # the lowest value and the highest
    latest: str


class Lifetime(NamedTuple):
    finding: SuiteFinding  # as it was last told
    build: SuiteData  # that told it
    states: dict[int, str]  # by the build's number: "met", "unmet" or "fixed"

    @property
    def is_fixed(self) -> bool:
        return self.finding.status == "fixed"


def write_trend(history: History) -> Path:
    if not history.builds:
        raise InputError(f"{history.folder} holds no build. `playmimic suite` adds them.")
    refuse_to_replace(history)
    builds = [*history.builds.values()]
    drawn = builds[-_MAX_BUILDS:]
    jobs = dict.fromkeys(job.name for data in reversed(drawn) for job in data.jobs)
    page = render(
        "trend",
        __package__,
        builds=builds,
        drawn=drawn,
        pages={data.number: quote(f"{at.name}/{PAGE_FILE}") for at, data in history.builds.items()},
        lifetimes=lifetimes(builds),
        charts={name: [*_charts(name, drawn)] for name in jobs},
        result_of=_result_of,
        tones=TONES,
    )
    write_text(path := history.folder / TREND_FILE, page)
    return path


def in_words(history: History) -> str:
    builds = [*history.builds.values()]
    passed = sum(data.result == "passed" for data in builds)
    lines = [f"{passed} of {count(len(builds), 'build')} passed."]
    for life in lifetimes(builds):
        one, end = life.finding, f"fixed in {life.build.build}" if life.is_fixed else "still open"
        lines.append(
            f"{one.id}: {one.title}. First in {one.first.build}, last in {one.last.build}, {end}."
        )
    return "\n".join(map(printable, lines))


def refuse_to_replace(history: History) -> None:
    refuse_foreign_file(history.folder / TREND_FILE, _MARK, "trend", within=1000)


def lifetimes(builds: Sequence[SuiteData]) -> list[Lifetime]:
    """Of the game's faults: the open ones first, and then the newest. One that returns is new."""
    found: dict[tuple[str, int], Lifetime] = {}
    for data in builds:
        for one in (one for one in data.findings if one.blame == "game"):
            earlier = found.get(key := (one.id, one.first.number))
            state = "fixed" if one.status == "fixed" else "met" if one.jobs else "unmet"
            states = (earlier.states if earlier else {}) | {data.number: state}
            found[key] = Lifetime(one, data, states)
    return sorted(found.values(), key=lambda one: (one.is_fixed, -one.finding.first.number))


def _result_of(job: str, data: SuiteData) -> JobResult | None:
    return next((one for one in data.jobs if one.name == job), None)


def _charts(job: str, builds: Sequence[SuiteData]) -> Iterator[Chart]:
    results = {column: one for column, data in enumerate(builds) if (one := _result_of(job, data))}
    for key in dict.fromkeys(key for one in reversed(results.values()) for key in one.measures):
        readings = {at: one.measures[key] for at, one in results.items() if key in one.measures}
        if any(one.estimate.mean for one in readings.values()):
            yield _chart(readings, results, builds)


def _chart(
    readings: dict[int, Reading], results: dict[int, JobResult], builds: Sequence[SuiteData]
) -> Chart:
    *_, latest = readings.values()
    estimates = [one.estimate for one in readings.values()]
    seen = [value for one in estimates for value in (one.mean, *(one.interval or ()))]
    is_share = latest.scale in ("fraction", "yes or no")
    low, high = (0, 1) if is_share else round_outward(min(0, *seen), max(0, *seen))

    def height(value: float) -> float:
        return round(100 * (high - value) / (high - low), 2)

    points = [
        Point(
            x=round(100 * (column + 0.5) / len(builds), 2),
            y=height(one.mean),
            interval=one.interval and (height(one.interval[0]), height(one.interval[1])),
            words=f"{builds[column].build}: {amount(one.mean, latest.scale)}",
            tone=TONES[results[column].result],
        )
        for column, one in zip(readings, estimates, strict=True)
    ]
    ends = amount(low, latest.scale), amount(high, latest.scale)
    return Chart(latest.title, points, ends, amount(latest.estimate.mean, latest.scale))
