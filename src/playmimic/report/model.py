"""What report.json holds. docs/reference/report.md describes each field."""

from typing import Literal, TypeAlias

from pydantic import BaseModel, ConfigDict

from playmimic.compare.estimates import Estimate, Gap
from playmimic.compare.likeness import Similarity
from playmimic.compare.verdict import Change, MapChange, Verdict
from playmimic.core.spec import Point
from playmimic.explore.exploration import CurvePoint
from playmimic.explore.states import WayBack
from playmimic.findings.finding import Finding
from playmimic.findings.matches import MatchResult
from playmimic.findings.ood import DataGap
from playmimic.recordings.schema import Ending

VERSION = 1
KILL = "kill"
ControlMeasure: TypeAlias = Literal["movement", "hold", "speed"]
TimeUnit: TypeAlias = Literal["second", "step"]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="null")


class Summary(Part):
    """One side of the comparison: the player under test, or the reference."""

    players: list[str]
    matches: int
    averaged: int  # the matches that the estimates are made from
    endings: dict[Ending, int]
    score: Estimate | None
    win_rate: Estimate | None
    time_alive: Estimate | None
    steps: Estimate | None
    kills: Estimate | None
    share_with_kill: Estimate | None
    events: dict[str, Estimate]


class Likeness(Part):
    kl: float
    cc: float
    sim: float
    between_references: Similarity | None
    floor: Similarity
    outside: float  # the share of the tested player's time that was off the reference's map
    bandwidth: Point


class ControlRow(Part):
    kind: ControlMeasure
    control: str | None
    bots: Estimate | None
    reference: Estimate | None
    ratio: float | None


class ControlStats(Part):
    unit: TimeUnit
    rows: list[ControlRow]


class Difference(Part):
    measure: str
    gap: Gap


class BotFailure(Part):
    cause: str
    log: str | None
    matches: int
    seeds: list[int]


class Unmeasured(Part):
    what: str
    remedy: str


class StepCost(Part):
    """In seconds."""

    median: float
    p95: float
    p99: float
    max: float


class LevelCounts(Part):
    """Of the matches that came to a level. All but `lost` are means over them."""

    matches: int
    lost: int
    steps: float | None
    score: float | None
    events: dict[str, float]
    step_cost: StepCost | None


class LevelSummary(Part):
    name: str
    bots: LevelCounts | None
    reference: LevelCounts | None
    earlier: LevelCounts | None


class EventChange(Part):
    event: str | None  # None: a lost match
    level: str | None
    before: float  # times in a match
    now: float
    position: Point | None
    share_there: float  # of the change


class FirstDifference(Part):
    """Where this build first went another way, given the earlier run's actions."""

    seed: int | None
    step: int
    what: str
    level: str | None
    position: Point | None


class PictureDifference(Part):
    seed: int | None
    step: int
    level: str | None
    position: Point | None
    share: float  # of the pixels


class Comparison(Part):
    """With the run of an earlier build."""

    build: str  # its label, or else its folder's name
    matches: int  # of that run
    paired: int  # seeds that both runs played; 0 where they are compared without pairs
    changes: list[Change]
    map: MapChange | None
    more_matches: int | None
    lost_checks: dict[str, str]  # that only that run could make, with what each needs
    events: list[EventChange]  # that changed most
    first_difference: FirstDifference | None
    pictures: list[PictureDifference]
    step_cost: StepCost | None  # of that run


class Coverage(Part):
    """Of an exploration. Spots are of the map, and None without positions or nothing to compare."""

    places: int  # distinct situations
    events: list[str]
    won: bool
    steps: int
    seconds: float
    has_run_out: bool
    share_found_lately: float
    way_back: WayBack
    told_apart_by: str | None
    seeds: int
    found_by: dict[str, int]
    share_in_game: float | None
    curve: list[CurvePoint]
    spots: int | None
    spots_only_explored: int | None
    spots_only_recorded: int | None
    spots_gained: int | None
    spots_lost: int | None


class ReportData(Part):
    version: int = VERSION
    game: str
    player: str
    build: str | None
    matches: list[MatchResult]
    bots: Summary
    reference: Summary | None
    differences: list[Difference]
    likeness: Likeness | None
    hands: ControlStats
    levels: list[LevelSummary]
    step_cost: StepCost | None
    coverage: Coverage | None = None
    findings: list[Finding]
    accepted: list[str]  # the ids in the file of accepted findings
    bot_failures: list[BotFailure]
    cautions: list[str]
    not_measured: list[Unmeasured]
    record_next: list[DataGap]
    against: Comparison | None
    verdict: Verdict | None
