"""What sets one scripted driver apart from another."""

from collections.abc import Mapping
from typing import NamedTuple


class Style(NamedTuple):
    reaction_seconds: float
    thumb_speed: float  # in a second, where 1 is from the stick's middle to its rim
    tremor: float
    pace: float  # the speed that it likes on a straight
    fighting_pace: float
    berth: float  # the gap that it leaves to walls and obstacles
    left_habit: float  # the chance of passing on the left when both ways are as good
    haunts: Mapping[str, float]  # how much it likes places on each ground; 1 if not named
    off_road_cost: float
    chase_angle: float  # how far it turns off its way for an opponent
    gun_range: float
    burst_seconds: float
    rockets_wanted: int  # With fewer, it turns off its way for a crate.


STYLES = {
    "hunter": Style(
        reaction_seconds=0.2,
        thumb_speed=8,
        tremor=0.1,
        pace=16,
        fighting_pace=13,
        berth=0.7,
        left_habit=0.5,
        haunts={"paving": 30, "road": 3},
        off_road_cost=0.8,
        chase_angle=1.0,
        gun_range=40,
        burst_seconds=0.6,
        rockets_wanted=3,
    ),
    "racer": Style(
        reaction_seconds=0.27,
        thumb_speed=6.5,
        tremor=0.06,
        pace=21,
        fighting_pace=21,
        berth=0.7,
        left_habit=0.65,
        haunts={"road": 40},
        off_road_cost=3,
        chase_angle=0.4,
        gun_range=30,
        burst_seconds=0.4,
        rockets_wanted=1,
    ),
    "scavenger": Style(
        reaction_seconds=0.38,
        thumb_speed=5,
        tremor=0.18,
        pace=11,
        fighting_pace=6,
        berth=1.0,
        left_habit=0.35,
        haunts={"grass": 20, "sand": 14},
        off_road_cost=0.6,
        chase_angle=0.7,
        gun_range=34,
        burst_seconds=0.25,
        rockets_wanted=9,
    ),
}
