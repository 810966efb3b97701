"""The other cars: they tour the map, and attack each other as readily as the player."""

import math

from playmimic.samples.arena.routes import ARRIVED, Routes, waypoint
from playmimic.samples.arena.state import FRAME, Record, State, bearing, roll, sees
from playmimic.samples.arena.terrain import CAR_RADIUS, Clearance, clamp, room, swerve, wrapped
from playmimic.samples.compiling import helper

_VIEW = 1.0  # radians to either side
_LOOK_AHEAD = 7.0
_CRUISING_SPEED = 11.0
_AIM_ERROR = 0.22
_TOO_CLOSE = 7.0
# If opponents finished off a wedged car, its respawn would hide that it was stuck.
_LOSES_INTEREST_SECONDS = 1.0


@helper
def control(state: State, routes: Routes, number: int) -> None:
    """Set an opponent's steering, throttle and buttons."""
    car = state.cars[number]
    car.plan_in -= FRAME
    if car.plan_in <= 0:
        car.plan_in = 0.3 + 0.4 * roll(state.dice)
        car.aim_error = _AIM_ERROR * (2 * roll(state.dice) - 1)
        car.target = _nearest_foe(state, number)

    has_route, x, y = waypoint(routes, car.place, car.x, car.y)
    to_go = math.hypot(routes.places[car.place, 0] - car.x, routes.places[car.place, 1] - car.y)
    if not has_route or to_go < ARRIVED:
        car.place = int(roll(state.dice) * len(routes.places))
    turn = bearing(car, x, y)

    car.primary = car.secondary = 0
    if car.target >= 0:
        foe = state.cars[car.target]
        aim = bearing(car, foe.x, foe.y) + car.aim_error
        distance = math.hypot(foe.x - car.x, foe.y - car.y)
        car.primary = abs(aim) < 0.15
        car.secondary = car.primary and roll(state.dice) < 0.25 * FRAME
        if distance > _TOO_CLOSE:
            turn = aim
    _steer(car, state.clearance, car.heading + turn)


@helper
def _nearest_foe(state: State, number: int) -> int:
    car = state.cars[number]
    target, nearest = -1, math.inf
    for other in range(len(state.cars)):
        foe = state.cars[other]
        distance = math.hypot(foe.x - car.x, foe.y - car.y)
        is_fair_game = other != number and foe.health > 0 and foe.idle_for < _LOSES_INTEREST_SECONDS
        if is_fair_game and distance < nearest and sees(state.clearance, car, foe.x, foe.y, _VIEW):
            target, nearest = other, distance
    return target


@helper
def _steer(car: Record, clearance: Clearance, course: float) -> None:
    berth = CAR_RADIUS + 0.4
    turn = wrapped(course - car.heading)
    left = turn + swerve(clearance, car.x, car.y, course, berth, _LOOK_AHEAD, 1.0)
    right = turn + swerve(clearance, car.x, car.y, course, berth, _LOOK_AHEAD, -1.0)
    turn = left if abs(left) < abs(right) else right
    ahead = room(clearance, car.x, car.y, car.heading, CAR_RADIUS, 12.0)
    pace = min(_CRUISING_SPEED / (1 + 0.6 * abs(turn)), 3 + ahead)
    car.steering = clamp(-2.5 * turn, -1.0, 1.0)
    car.throttle = clamp(0.5 + 0.4 * (pace - car.speed), -1.0, 1.0)

    car.reversing_for -= FRAME
    car.blocked_for = car.blocked_for + FRAME if abs(car.speed) < 1 else 0.0
    if car.blocked_for > 0.6:
        # Blocked while reversing too: try forwards again.
        car.blocked_for, car.reversing_for = 0.0, 0.0 if car.reversing_for > 0 else 1.2
    if car.reversing_for > 0:
        car.steering, car.throttle = math.copysign(1.0, turn), -1.0
