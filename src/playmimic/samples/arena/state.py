"""Everything that changes during a match, as arrays that compiled code can work on."""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from playmimic.samples.arena.maps import AMMUNITION, START
from playmimic.samples.arena.terrain import Clearance, Terrain, room, wrapped
from playmimic.samples.compiling import helper

FRAMES_PER_SECOND = 60
FRAME = 1 / FRAMES_PER_SECOND
PLAYER = 0  # the first of the cars
FULL_HEALTH = 100.0
HALF_VIEW = math.radians(40)
SIGHT = 45.0  # Beyond this a car is a few pixels wide.
BLAST_SECONDS = 0.5

EVENTS = ("kill", "death", "pickup", "rocket", "bump")
KILL, DEATH, PICKUP, ROCKET, BUMP = range(len(EVENTS))

Records: TypeAlias = NDArray[Any]
Record: TypeAlias = Any
"""One of Records. Compiled code reads its fields as attributes."""


def _fields(numbers: str, whole_numbers: str = "") -> np.dtype[np.void]:
    names = [(name, "f8") for name in numbers.split()]
    return np.dtype(names + [(name, "i8") for name in whole_numbers.split()], align=True)


# A field that ends in "_in" or "_for" is a time in seconds.
CAR = _fields(
    "x y vx vy heading speed health steering throttle "
    "gun_in rocket_in respawn_in hurt_for idle_for "
    "plan_in aim_error blocked_for reversing_for",  # what an opponent has in mind
    "primary secondary ammunition place target",
)
SHOT = _fields("x y heading flying_for", "owner is_rocket")
BLAST = _fields("x y size burning_for")
CRATE = _fields("x y back_in")

_MODULUS = 2**31 - 1


class State(NamedTuple):
    cars: Records
    shots: Records
    blasts: Records
    crates: Records
    events: NDArray[np.int64]  # how often each of EVENTS has happened to the player in this step
    dice: NDArray[np.int64]
    starts: NDArray[np.float64]
    ground: NDArray[np.uint8]
    clearance: Clearance


def new_state(terrain: Terrain, cars: int, random: np.random.Generator) -> State:
    spots = terrain.spots(AMMUNITION)
    crates = np.zeros(len(spots), CRATE)
    crates["x"], crates["y"] = spots.T
    return State(
        cars=np.zeros(cars, CAR),
        shots=np.zeros(8 * cars, SHOT),
        blasts=np.zeros(4 * cars, BLAST),
        crates=crates,
        events=np.zeros(len(EVENTS), np.int64),
        dice=random.integers(1, _MODULUS, size=1),
        starts=terrain.spots(START),
        ground=terrain.ground,
        clearance=terrain.clearance,
    )


@helper
def roll(dice: NDArray[np.int64]) -> float:
    """From 0 to 1, by Lehmer's generator. Numba's own is shared by every game in a process."""
    dice[0] = dice[0] * 48271 % _MODULUS
    return float(dice[0] / _MODULUS)


@helper
def bearing(viewer: Record, x: float, y: float) -> float:
    return wrapped(math.atan2(y - viewer.y, x - viewer.x) - viewer.heading)


@helper
def sees(clearance: Clearance, viewer: Record, x: float, y: float, half_view: float) -> bool:
    angle, distance = bearing(viewer, x, y), math.hypot(x - viewer.x, y - viewer.y)
    if distance > SIGHT or abs(angle) > half_view:
        return False
    return room(clearance, viewer.x, viewer.y, viewer.heading + angle, 0.1, distance) == distance
