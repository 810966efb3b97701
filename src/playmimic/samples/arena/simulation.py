"""The deathmatch, frame by frame: its state, the cars' physics, the weapons and the opponents."""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from playmimic.core.arrays import Array
from playmimic.samples.arena import maps
from playmimic.samples.arena.maps import CAR_RADIUS, GROUNDS, cast, clearance_at, swerve
from playmimic.samples.jit import RECORD, jit, jitable

FRAMES_PER_SECOND = 60
FRAME = 1 / FRAMES_PER_SECOND
PLAYER = 0  # the first of the cars
FULL_HEALTH = 100.0
MAX_ROCKETS = 9
HALF_VIEW = math.radians(40)
SPEED_LIMIT = 25.0  # The engine reaches about 18 m/s. Only a collision gives more.
BULLET_SPEED, ROCKET_SPEED = 80.0, 40.0
BLAST_SECONDS = 0.5
EVENTS = ("kill", "death", "pickup", "rocket", "bump")
_KILL, _DEATH, _PICKUP, _ROCKET, _BUMP = range(len(EVENTS))

_VIEW_DISTANCE = 45.0  # Beyond this a car is a few pixels wide.
_FIRST_ROCKETS, _ROCKETS_IN_A_CRATE = 1, 3
_CRATE_SECONDS, _RESPAWN_SECONDS = 12.0, 2.0
_CRATE_REACH = CAR_RADIUS + 1.2
_BUMP_SPEED, _IDLE_SPEED = 4.0, 1.0
_SAFE_DISTANCE = 30.0
_COMPASS_POINTS = 32
_MODULUS = 2**31 - 1

Record: TypeAlias = Any
"""A car, a shot, a blast or a crate. Compiled code reads its fields as attributes."""


def _records(count: int, floats: str, integers: str = "") -> Array:
    fields = [(name, "f8") for name in floats.split()] + [(name, "i8") for name in integers.split()]
    return np.zeros(count, np.dtype((RECORD, np.dtype(fields, align=True))))


class ArenaState(NamedTuple):
    """A field of a record that ends in "_in" or "_for" is a time in seconds."""

    cars: Array
    shots: Array
    blasts: Array
    crates: Array
    events: Array  # how often each of EVENTS has happened to the player in this step
    in_view: Array  # whether the player sees each car, and then each crate
    rng: Array
    starts: Array
    ground: Array
    clearance: Array


def new_state(rows: str, cars: int, rng: np.random.Generator) -> ArenaState:
    terrain = maps.terrain_of(rows)
    spots = terrain.spots(maps.AMMUNITION)
    crates = _records(len(spots), "x y back_in")
    crates["x"], crates["y"] = spots.T
    return ArenaState(
        cars=_records(
            cars,
            "x y vx vy heading speed health steering throttle gun_in rocket_in respawn_in "
            "hurt_for idle_for plan_in aim_error blocked_for reversing_for",
            "primary secondary ammunition place target",
        ),
        shots=_records(8 * cars, "x y heading lasts_for", "owner is_rocket"),
        blasts=_records(4 * cars, "x y diameter lasts_for"),
        crates=crates,
        events=np.zeros(len(EVENTS), np.int64),
        in_view=np.zeros(cars + len(crates), bool),
        rng=rng.integers(1, _MODULUS, size=1),
        starts=terrain.spots(maps.START),
        ground=terrain.ground,
        clearance=terrain.clearance,
    )


@jit
def advance(
    state: ArenaState, routes: maps.Routes, frames: int, controls: tuple[float, float, bool, bool]
) -> None:
    player = state.cars[PLAYER]
    player.steering, player.throttle, player.primary, player.secondary = controls
    state.events.fill(0)
    for _ in range(frames):
        _frame(state, routes)
    for number, car in enumerate(state.cars):
        is_foe = number != PLAYER and car.health > 0
        state.in_view[number] = is_foe and _sees(state, player, car.x, car.y, HALF_VIEW)
    for number, crate in enumerate(state.crates, len(state.cars)):
        is_there = crate.back_in <= 0
        state.in_view[number] = is_there and _sees(state, player, crate.x, crate.y, HALF_VIEW)


@jitable
def _frame(state: ArenaState, routes: maps.Routes) -> None:
    for number, car in enumerate(state.cars):
        if car.health <= 0:
            car.respawn_in -= FRAME
            if car.respawn_in <= 0:
                _respawn(state, number, len(routes.places))
            continue
        if number != PLAYER:
            _control_opponent(state, routes, number)
        impact = _drive(car, maps.tile_at(state.ground, car.x, car.y), state.clearance)
        for other in state.cars[number + 1 :]:
            if other.health > 0:
                impact = max(impact, _collide(car, other))
        state.events[_BUMP] += number == PLAYER and impact > _BUMP_SPEED
        car.gun_in -= FRAME
        car.rocket_in -= FRAME
        car.hurt_for -= FRAME
        car.idle_for = car.idle_for + FRAME if abs(car.speed) < _IDLE_SPEED else 0.0
        _fire(state, number)
        for crate in state.crates:
            is_wanted = crate.back_in <= 0 and car.ammunition < MAX_ROCKETS
            if is_wanted and _squared_distance(crate, car) < _CRATE_REACH**2:
                crate.back_in = _CRATE_SECONDS
                car.ammunition = min(car.ammunition + _ROCKETS_IN_A_CRATE, MAX_ROCKETS)
                state.events[_PICKUP] += number == PLAYER
    for shot in state.shots:
        if shot.lasts_for > 0:
            _fly(state, shot)
    for blast in state.blasts:
        blast.lasts_for -= FRAME
    for crate in state.crates:
        crate.back_in -= FRAME


@jitable
def _respawn(state: ArenaState, number: int, places: int) -> None:
    """At any start far from the other cars, or else the safest, facing open space."""
    x = y = safety = -1.0
    for start in state.starts:
        nearest = _SAFE_DISTANCE
        for other in state.cars:
            if other.health > 0:
                nearest = min(nearest, math.hypot(other.x - start[0], other.y - start[1]))
        nearest += _random(state.rng)
        if nearest > safety:
            x, y, safety = start[0], start[1], nearest
    if number != PLAYER and safety < 4 * CAR_RADIUS:
        return  # Every start is taken, so an opponent waits.
    car = state.cars[number]
    car.x, car.y, car.health, car.ammunition = x, y, FULL_HEALTH, _FIRST_ROCKETS
    car.hurt_for = car.idle_for = car.reversing_for = 0.0
    car.place, car.target = int(_random(state.rng) * places), -1
    most_room = -1.0
    for point in range(_COMPASS_POINTS):
        heading = math.tau * point / _COMPASS_POINTS
        room = cast(state.clearance, x, y, heading, CAR_RADIUS + 0.5, 25.0) + _random(state.rng)
        if room > most_room:
            car.heading, most_room = heading, room


@jitable
def _random(rng: Array) -> float:
    """From 0 to 1, by Lehmer's generator. Numba's own is shared by every game in a process."""
    rng[0] = rng[0] * 48271 % _MODULUS
    return float(rng[0] / _MODULUS)


@jitable
def wrapped(angle: float) -> float:
    return (angle + math.pi) % math.tau - math.pi


@jitable
def clip(value: float, limit: float) -> float:
    return -limit if value < -limit else limit if value > limit else value


@jitable
def _squared_distance(one: Record, other: Record) -> float:
    dx, dy = one.x - other.x, one.y - other.y
    return float(dx * dx + dy * dy)


@jitable
def _bearing(viewer: Record, x: float, y: float) -> float:
    return wrapped(math.atan2(y - viewer.y, x - viewer.x) - viewer.heading)


@jitable
def _sees(state: ArenaState, car: Record, x: float, y: float, half_view: float) -> bool:
    angle, distance = _bearing(car, x, y), math.hypot(x - car.x, y - car.y)
    if distance > _VIEW_DISTANCE or abs(angle) > half_view:
        return False
    return cast(state.clearance, car.x, car.y, car.heading + angle, 0.1, distance) == distance


# Physics

_FASTEST_TURN = 2.0  # radians a second
_TIGHTEST_RADIUS = 3.5
_ENGINE, _BRAKES, _REVERSE, _ROLLING = 12.0, 20.0, 6.0, 0.5  # metres a second squared
_GRIP = 8.0  # the share of sideways speed that the tyres take away in a second
_FRICTION = 0.85  # against a wall: a car that meets it within 40 degrees of head-on stops dead
_BOUNCE, _SOFT_IMPACT = 0.2, 3.0
_HANDLING = tuple((ground.traction, ground.drag) for ground in GROUNDS.values())


@jitable
def _drive(car: Record, ground: int, clearance: Array) -> float:
    """Move the car by one frame. Returns the speed at which it hit the scenery, or 0."""
    traction, drag = _HANDLING[ground]
    # A car turns only as it rolls, which is why a wedged one has to reverse.
    car.heading -= car.steering * clip(car.speed / _TIGHTEST_RADIUS, _FASTEST_TURN) * FRAME
    cos, sin = math.cos(car.heading), math.sin(car.heading)
    forward, sideways = car.vx * cos + car.vy * sin, car.vy * cos - car.vx * sin

    force = _BRAKES if car.throttle * forward < 0 else _ENGINE if car.throttle > 0 else _REVERSE
    forward += (car.throttle * force * traction - drag * forward) * FRAME
    forward = clip(forward - clip(forward, _ROLLING * FRAME), SPEED_LIMIT)
    sideways -= (_GRIP * traction + drag) * sideways * FRAME
    car.vx, car.vy = forward * cos - sideways * sin, forward * sin + sideways * cos

    impact = _move(car, clearance)
    car.speed = car.vx * math.cos(car.heading) + car.vy * math.sin(car.heading)
    return impact


@jitable
def _move(car: Record, clearance: Array) -> float:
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
    along -= clip(along, _FRICTION * impact)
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


@jitable
def _collide(car: Record, other: Record) -> float:
    """Bounce two cars off each other. Returns the speed at which they met, or 0."""
    distance = math.sqrt(_squared_distance(other, car))
    if not 0 < distance < 2 * CAR_RADIUS:
        return 0.0
    nx, ny = (other.x - car.x) / distance, (other.y - car.y) / distance
    impact: float = (car.vx - other.vx) * nx + (car.vy - other.vy) * ny
    # Only speeds change, so one car can never push another into a wall.
    kick = max(0.65 * impact + 2 * (2 * CAR_RADIUS - distance), 0.0)
    car.vx, car.vy = car.vx - kick * nx, car.vy - kick * ny
    other.vx, other.vy = other.vx + kick * nx, other.vy + kick * ny
    return max(impact, 0.0)


# Weapons

_RANGE, _SCATTER = 55.0, 0.03
_GUN_SECONDS, _ROCKET_SECONDS = 0.125, 1.0
_BULLET_DAMAGE, _ROCKET_DAMAGE = 8.0, 70.0
_ARMOUR = 0.6  # the share of damage that the player takes, being one against many
_HIT_RADIUS, _BLAST_RADIUS = CAR_RADIUS + 0.4, 5.0
_HOMING_CONE, _HOMING_TURN = 0.35, 0.7  # radians, and radians a second


@jitable
def _fire(state: ArenaState, number: int) -> None:
    car = state.cars[number]
    if car.primary and car.gun_in <= 0:
        car.gun_in = _GUN_SECONDS
        shot = _spawn(state.shots, car.x, car.y, _RANGE / BULLET_SPEED)
        shot.owner, shot.is_rocket = number, 0
        shot.heading = car.heading + _SCATTER * (2 * _random(state.rng) - 1)
    if car.secondary and car.rocket_in <= 0 and car.ammunition > 0:
        car.rocket_in = _ROCKET_SECONDS
        car.ammunition -= 1
        shot = _spawn(state.shots, car.x, car.y, _RANGE / ROCKET_SPEED)
        shot.owner, shot.is_rocket, shot.heading = number, 1, car.heading
        state.events[_ROCKET] += number == PLAYER


@jitable
def _spawn(pool: Array, x: float, y: float, seconds: float) -> Record:
    """Reuses the shot or the blast that has the least time left."""
    record = pool[0]
    for other in pool:
        if other.lasts_for < record.lasts_for:
            record = other
    record.x, record.y, record.lasts_for = x, y, seconds
    return record


@jitable
def _explode(state: ArenaState, x: float, y: float, size: float) -> None:
    _spawn(state.blasts, x, y, BLAST_SECONDS * min(size / 3, 1.0)).diameter = size


@jitable
def _fly(state: ArenaState, shot: Record) -> None:
    shot.lasts_for -= FRAME
    if shot.is_rocket:
        _home(state.cars, shot)
    stride = (ROCKET_SPEED if shot.is_rocket else BULLET_SPEED) * FRAME
    dx, dy = stride * math.cos(shot.heading), stride * math.sin(shot.heading)
    shot.x, shot.y = shot.x + dx, shot.y + dy
    struck = -1
    for number in range(len(state.cars)):
        if _distance_to_foe(state.cars, number, shot) < _HIT_RADIUS:
            struck = number
    if struck < 0 and clearance_at(state.clearance, shot.x, shot.y) > 0:
        return
    shot.lasts_for = 0.0
    # A stride back, so that the flash is in front of what was hit.
    _explode(state, shot.x - dx, shot.y - dy, 3.5 if shot.is_rocket else 0.5 if struck < 0 else 1.0)
    for number in range(len(state.cars)):
        if number == struck:
            _hurt(state, number, shot.owner, _ROCKET_DAMAGE if shot.is_rocket else _BULLET_DAMAGE)
        elif shot.is_rocket:
            share = 1 - _distance_to_foe(state.cars, number, shot) / _BLAST_RADIUS
            if share > 0:
                _hurt(state, number, shot.owner, share * _ROCKET_DAMAGE)


@jitable
def _distance_to_foe(cars: Array, number: int, shot: Record) -> float:
    is_foe = number != shot.owner and cars[number].health > 0
    return math.sqrt(_squared_distance(cars[number], shot)) if is_foe else math.inf


@jitable
def _home(cars: Array, rocket: Record) -> None:
    nearest, turn = _RANGE, 0.0
    for number, car in enumerate(cars):
        distance, angle = _distance_to_foe(cars, number, rocket), _bearing(rocket, car.x, car.y)
        if distance < nearest and abs(angle) < _HOMING_CONE:
            nearest, turn = distance, angle
    rocket.heading += clip(turn, _HOMING_TURN * FRAME)


@jitable
def _hurt(state: ArenaState, victim: int, attacker: int, damage: float) -> None:
    car = state.cars[victim]
    car.health = max(car.health - damage * (_ARMOUR if victim == PLAYER else 1), 0.0)
    car.hurt_for = 0.1
    state.cars[attacker].idle_for = 0.0
    if car.health == 0:
        car.respawn_in = _RESPAWN_SECONDS
        car.vx = car.vy = car.speed = 0.0
        _explode(state, car.x, car.y, 6.0)
        state.events[_KILL] += attacker == PLAYER
        state.events[_DEATH] += victim == PLAYER


# Opponents: they tour the map, and attack each other as readily as the player.

_OPPONENT_VIEW = 1.0  # radians to either side
_LOOK_AHEAD, _TOO_CLOSE = 7.0, 7.0
_CRUISING_SPEED = 11.0
_AIM_ERROR = 0.22
# If opponents finished off a wedged car, its respawn would hide that it was stuck.
_LOSES_INTEREST_SECONDS = 1.0


@jitable
def _control_opponent(state: ArenaState, routes: maps.Routes, number: int) -> None:
    car = state.cars[number]
    car.plan_in -= FRAME
    if car.plan_in <= 0:
        car.plan_in = 0.3 + 0.4 * _random(state.rng)
        car.aim_error = _AIM_ERROR * (2 * _random(state.rng) - 1)
        car.target = _nearest_foe(state, number)

    has_route, x, y = maps.waypoint(routes, car.place, car.x, car.y)
    to_go = math.hypot(routes.places[car.place, 0] - car.x, routes.places[car.place, 1] - car.y)
    if not has_route or to_go < maps.ARRIVED:
        car.place = int(_random(state.rng) * len(routes.places))
    turn = _bearing(car, x, y)

    car.primary = car.secondary = 0
    if car.target >= 0:
        foe = state.cars[car.target]
        aim = _bearing(car, foe.x, foe.y) + car.aim_error
        car.primary = abs(aim) < 0.15
        car.secondary = car.primary and _random(state.rng) < 0.25 * FRAME
        if math.hypot(foe.x - car.x, foe.y - car.y) > _TOO_CLOSE:
            turn = aim
    _steer(car, state.clearance, car.heading + turn)


@jitable
def _nearest_foe(state: ArenaState, number: int) -> int:
    car, target, nearest = state.cars[number], -1, math.inf
    for other, foe in enumerate(state.cars):
        distance = math.hypot(foe.x - car.x, foe.y - car.y)
        is_active = other != number and foe.health > 0 and foe.idle_for < _LOSES_INTEREST_SECONDS
        if is_active and distance < nearest and _sees(state, car, foe.x, foe.y, _OPPONENT_VIEW):
            target, nearest = other, distance
    return target


@jitable
def _steer(car: Record, clearance: Array, course: float) -> None:
    turn, radius = wrapped(course - car.heading), CAR_RADIUS + 0.4
    left = turn + swerve(clearance, car.x, car.y, course, radius, _LOOK_AHEAD, 1.0)
    right = turn + swerve(clearance, car.x, car.y, course, radius, _LOOK_AHEAD, -1.0)
    turn = left if abs(left) < abs(right) else right
    room = cast(clearance, car.x, car.y, car.heading, CAR_RADIUS, 12.0)
    speed = min(_CRUISING_SPEED / (1 + 0.6 * abs(turn)), 3 + room)
    car.steering, car.throttle = clip(-2.5 * turn, 1.0), clip(0.5 + 0.4 * (speed - car.speed), 1.0)

    car.reversing_for -= FRAME
    car.blocked_for = car.blocked_for + FRAME if abs(car.speed) < 1 else 0.0
    if car.blocked_for > 0.6:
        # Blocked while reversing too: try forwards again.
        car.blocked_for, car.reversing_for = 0.0, 0.0 if car.reversing_for > 0 else 1.2
    if car.reversing_for > 0:
        car.steering, car.throttle = math.copysign(1.0, turn), -1.0
