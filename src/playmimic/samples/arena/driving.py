"""How a car moves, and what happens when it hits something."""

import math

from playmimic.samples.arena.maps import GROUNDS
from playmimic.samples.arena.state import FRAME, Record
from playmimic.samples.arena.terrain import CAR_RADIUS, Clearance, clamp, clearance_at
from playmimic.samples.compiling import helper

SPEED_LIMIT = 25.0  # The engine reaches about 18 m/s. Only a collision gives more.
FASTEST_TURN = 2.0  # radians a second
TIGHTEST_RADIUS = 3.5
_ENGINE, _BRAKES, _REVERSE = 12.0, 20.0, 6.0  # metres a second squared
_GRIP = 8.0  # the share of sideways speed that the tyres take away in a second
_ROLLING = 0.5
_FRICTION = 0.85  # against a wall: a car that meets it within 40 degrees of head-on stops dead
_BOUNCE = 0.2
_SOFT_IMPACT = 3.0
_TRACTIONS = tuple(ground.traction for ground in GROUNDS.values())
_DRAGS = tuple(ground.drag for ground in GROUNDS.values())


@helper
def drive(car: Record, ground: int, clearance: Clearance) -> float:
    """Move the car by one frame. Returns the speed at which it hit the scenery, or 0."""
    traction, drag = _TRACTIONS[ground], _DRAGS[ground]
    # A car turns only as it rolls, which is why a wedged one has to reverse.
    turn = clamp(car.speed / TIGHTEST_RADIUS, -FASTEST_TURN, FASTEST_TURN)
    car.heading -= car.steering * turn * FRAME
    cos, sin = math.cos(car.heading), math.sin(car.heading)
    forward, sideways = car.vx * cos + car.vy * sin, car.vy * cos - car.vx * sin

    force = _BRAKES if car.throttle * forward < 0 else _ENGINE if car.throttle > 0 else _REVERSE
    forward += (car.throttle * force * traction - drag * forward) * FRAME
    forward -= clamp(forward, -_ROLLING * FRAME, _ROLLING * FRAME)
    forward = clamp(forward, -SPEED_LIMIT, SPEED_LIMIT)
    sideways -= (_GRIP * traction + drag) * sideways * FRAME
    car.vx, car.vy = forward * cos - sideways * sin, forward * sin + sideways * cos

    impact = _move(car, clearance)
    car.speed = car.vx * math.cos(car.heading) + car.vy * math.sin(car.heading)
    return impact


@helper
def _move(car: Record, clearance: Clearance) -> float:
    x, y = car.x + car.vx * FRAME, car.y + car.vy * FRAME
    overlap = CAR_RADIUS - clearance_at(clearance, x, y)
    if overlap <= 0:
        car.x, car.y = x, y
        return 0.0
    outward = math.atan2(
        clearance_at(clearance, x, y + 0.1) - clearance_at(clearance, x, y - 0.1),
        clearance_at(clearance, x + 0.1, y) - clearance_at(clearance, x - 0.1, y),
    )
    nx, ny = math.cos(outward), math.sin(outward)
    impact: float = max(-(car.vx * nx + car.vy * ny), 0.0)
    along = car.vy * nx - car.vx * ny
    along -= clamp(along, -_FRICTION * impact, _FRICTION * impact)
    x, y = x + overlap * nx, y + overlap * ny
    # In a gap narrower than the car, getting clear of one side only runs it into the other.
    if along != 0 and clearance_at(clearance, x, y) > CAR_RADIUS - 0.02:
        car.x, car.y = x, y
        # Scraping along a wall turns the car parallel to it.
        car.heading += 0.6 * along * math.cos(car.heading - outward) * FRAME
    else:
        along = 0.0
    rebound = _BOUNCE * impact if impact > _SOFT_IMPACT else 0.0
    car.vx, car.vy = rebound * nx - along * ny, rebound * ny + along * nx
    return impact


@helper
def collide(car: Record, other: Record) -> float:
    """Bounce two cars off each other. Returns the speed at which they met, or 0."""
    dx, dy = other.x - car.x, other.y - car.y
    distance = math.sqrt(dx * dx + dy * dy)
    if not 0 < distance < 2 * CAR_RADIUS:
        return 0.0
    nx, ny = dx / distance, dy / distance
    impact: float = (car.vx - other.vx) * nx + (car.vy - other.vy) * ny
    # Only speeds change, so one car can never push another into a wall.
    kick = max(0.65 * impact + 2 * (2 * CAR_RADIUS - distance), 0.0)
    car.vx, car.vy = car.vx - kick * nx, car.vy - kick * ny
    other.vx, other.vy = other.vx + kick * nx, other.vy + kick * ny
    return max(impact, 0.0)
