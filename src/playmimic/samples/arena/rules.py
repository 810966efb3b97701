"""One frame of the deathmatch after another."""

import math

import numpy as np
from numpy.typing import NDArray

from playmimic.samples.arena.driving import collide, drive
from playmimic.samples.arena.opponents import control
from playmimic.samples.arena.routes import Routes
from playmimic.samples.arena.state import (
    BUMP,
    FRAME,
    FULL_HEALTH,
    HALF_VIEW,
    PICKUP,
    PLAYER,
    State,
    roll,
    sees,
)
from playmimic.samples.arena.terrain import CAR_RADIUS, room, tile_at
from playmimic.samples.arena.weapons import fire, fly
from playmimic.samples.compiling import compiled, helper

MOST_ROCKETS = 9
_FIRST_ROCKETS, _ROCKETS_IN_A_CRATE = 1, 3
_CRATE_SECONDS = 12.0
_CRATE_REACH = CAR_RADIUS + 1.2
_BUMP_SPEED = 4.0
_IDLE_SPEED = 1.0
_SAFE_DISTANCE = 30.0
_COMPASS_POINTS = 32


@compiled
def advance(
    state: State,
    routes: Routes,
    frames: int,
    controls: tuple[float, float, bool, bool],
    in_view: NDArray[np.bool_],
) -> None:
    """Play some frames, then mark each car and then each crate that the player has in view."""
    player = state.cars[PLAYER]
    player.steering, player.throttle, player.primary, player.secondary = controls
    for event in range(len(state.events)):
        state.events[event] = 0
    for _ in range(frames):
        _frame(state, routes)
    for number, car in enumerate(state.cars):
        is_foe = number != PLAYER and car.health > 0
        in_view[number] = is_foe and sees(state.clearance, player, car.x, car.y, HALF_VIEW)
    for number, crate in enumerate(state.crates):
        is_seen = crate.back_in <= 0 and sees(state.clearance, player, crate.x, crate.y, HALF_VIEW)
        in_view[len(state.cars) + number] = is_seen


@helper
def _frame(state: State, routes: Routes) -> None:
    for number, car in enumerate(state.cars):
        if car.health <= 0:
            car.respawn_in -= FRAME
            if car.respawn_in <= 0:
                _respawn(state, number, len(routes.places))
            continue
        if number != PLAYER:
            control(state, routes, number)
        impact = drive(car, tile_at(state.ground, car.x, car.y), state.clearance)
        for other in range(number + 1, len(state.cars)):
            if state.cars[other].health > 0:
                impact = max(impact, collide(car, state.cars[other]))
        state.events[BUMP] += number == PLAYER and impact > _BUMP_SPEED
        car.gun_in -= FRAME
        car.rocket_in -= FRAME
        car.hurt_for -= FRAME
        car.idle_for = car.idle_for + FRAME if abs(car.speed) < _IDLE_SPEED else 0.0
        fire(state, number)
        _collect(state, number)
    for shot in state.shots:
        if shot.flying_for > 0:
            fly(state, shot)
    for blast in state.blasts:
        blast.burning_for -= FRAME
    for crate in state.crates:
        crate.back_in -= FRAME


@helper
def _collect(state: State, number: int) -> None:
    car = state.cars[number]
    for crate in state.crates:
        is_near = (crate.x - car.x) ** 2 + (crate.y - car.y) ** 2 < _CRATE_REACH**2
        if is_near and crate.back_in <= 0 and car.ammunition < MOST_ROCKETS:
            crate.back_in = _CRATE_SECONDS
            car.ammunition = min(car.ammunition + _ROCKETS_IN_A_CRATE, MOST_ROCKETS)
            state.events[PICKUP] += number == PLAYER


@helper
def _respawn(state: State, number: int, places: int) -> None:
    """At any start far from the other cars, or else the safest, facing open space."""
    x = y = safety = -1.0
    for start in range(len(state.starts)):
        start_x, start_y = state.starts[start, 0], state.starts[start, 1]
        nearest = _SAFE_DISTANCE
        for other in state.cars:
            if other.health > 0:
                nearest = min(nearest, math.hypot(other.x - start_x, other.y - start_y))
        nearest += roll(state.dice)
        if nearest > safety:
            x, y, safety = start_x, start_y, nearest
    if number != PLAYER and safety < 4 * CAR_RADIUS:
        return  # Every start is taken, so an opponent waits.
    car = state.cars[number]
    car.x, car.y, car.health, car.ammunition = x, y, FULL_HEALTH, _FIRST_ROCKETS
    car.hurt_for = car.idle_for = car.reversing_for = 0.0
    car.place, car.target = int(roll(state.dice) * places), -1
    most_room = -1.0
    for point in range(_COMPASS_POINTS):
        heading = math.tau * point / _COMPASS_POINTS
        ahead = room(state.clearance, x, y, heading, CAR_RADIUS + 0.5, 25.0) + roll(state.dice)
        if ahead > most_room:
            car.heading, most_room = heading, ahead
