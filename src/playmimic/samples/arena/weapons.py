"""The machine gun, the rockets, and the harm that they do."""

import math

from playmimic.samples.arena.state import (
    BLAST_SECONDS,
    DEATH,
    FRAME,
    KILL,
    PLAYER,
    ROCKET,
    Record,
    Records,
    State,
    bearing,
    roll,
)
from playmimic.samples.arena.terrain import CAR_RADIUS, clamp, clearance_at
from playmimic.samples.compiling import helper

BULLET_SPEED, ROCKET_SPEED = 80.0, 40.0
RESPAWN_SECONDS = 2.0
_RANGE = 55.0
_GUN_SECONDS, _ROCKET_SECONDS = 0.125, 1.0
_BULLET_DAMAGE, _ROCKET_DAMAGE = 8.0, 70.0
_ARMOUR = 0.6  # the share of damage that the player takes, being one against many
_SCATTER = 0.03
_HIT_RADIUS = CAR_RADIUS + 0.4
_BLAST_RADIUS = 5.0
_HOMING_CONE, _HOMING_TURN = 0.35, 0.7  # radians, and radians a second


@helper
def fire(state: State, number: int) -> None:
    car = state.cars[number]
    if car.primary and car.gun_in <= 0:
        car.gun_in = _GUN_SECONDS
        shot = _launch(state.shots, car, number, BULLET_SPEED)
        shot.heading += _SCATTER * (2 * roll(state.dice) - 1)
    if car.secondary and car.rocket_in <= 0 and car.ammunition > 0:
        car.rocket_in = _ROCKET_SECONDS
        car.ammunition -= 1
        _launch(state.shots, car, number, ROCKET_SPEED).is_rocket = 1
        state.events[ROCKET] += number == PLAYER


@helper
def _launch(shots: Records, car: Record, number: int, speed: float) -> Record:
    shot = shots[0]
    for other in shots:
        if other.flying_for < shot.flying_for:
            shot = other
    shot.x, shot.y, shot.heading = car.x, car.y, car.heading
    shot.flying_for, shot.owner, shot.is_rocket = _RANGE / speed, number, 0
    return shot


@helper
def fly(state: State, shot: Record) -> None:
    shot.flying_for -= FRAME
    if shot.is_rocket:
        _home(state.cars, shot)
    stride = (ROCKET_SPEED if shot.is_rocket else BULLET_SPEED) * FRAME
    shot.x += stride * math.cos(shot.heading)
    shot.y += stride * math.sin(shot.heading)
    struck = -1
    for number in range(len(state.cars)):
        if _distance_to_foe(state.cars, number, shot) < _HIT_RADIUS:
            struck = number
    if struck < 0 and clearance_at(state.clearance, shot.x, shot.y) > 0:
        return
    shot.flying_for = 0.0
    # A stride back, so that the flash is in front of what was hit.
    x, y = shot.x - stride * math.cos(shot.heading), shot.y - stride * math.sin(shot.heading)
    _blast(state.blasts, x, y, 3.5 if shot.is_rocket else 0.5 if struck < 0 else 1.0)
    for number in range(len(state.cars)):
        if number == struck:
            _hurt(state, number, shot.owner, _ROCKET_DAMAGE if shot.is_rocket else _BULLET_DAMAGE)
        elif shot.is_rocket:
            share = 1 - _distance_to_foe(state.cars, number, shot) / _BLAST_RADIUS
            if share > 0:
                _hurt(state, number, shot.owner, share * _ROCKET_DAMAGE)


@helper
def _distance_to_foe(cars: Records, number: int, shot: Record) -> float:
    car = cars[number]
    if number == shot.owner or car.health <= 0:
        return math.inf
    return math.sqrt((car.x - shot.x) ** 2 + (car.y - shot.y) ** 2)


@helper
def _home(cars: Records, rocket: Record) -> None:
    nearest, turn = _RANGE, 0.0
    for number in range(len(cars)):
        distance = _distance_to_foe(cars, number, rocket)
        angle = bearing(rocket, cars[number].x, cars[number].y)
        if distance < nearest and abs(angle) < _HOMING_CONE:
            nearest, turn = distance, angle
    rocket.heading += clamp(turn, -_HOMING_TURN * FRAME, _HOMING_TURN * FRAME)


@helper
def _hurt(state: State, victim: int, attacker: int, damage: float) -> None:
    car = state.cars[victim]
    car.health = max(car.health - damage * (_ARMOUR if victim == PLAYER else 1), 0.0)
    car.hurt_for = 0.1
    state.cars[attacker].idle_for = 0.0
    if car.health == 0:
        car.respawn_in = RESPAWN_SECONDS
        car.vx = car.vy = car.speed = 0.0
        _blast(state.blasts, car.x, car.y, 6.0)
        state.events[KILL] += attacker == PLAYER
        state.events[DEATH] += victim == PLAYER


@helper
def _blast(blasts: Records, x: float, y: float, size: float) -> None:
    blast = blasts[0]
    for other in blasts:
        if other.burning_for < blast.burning_for:
            blast = other
    blast.x, blast.y, blast.size = x, y, size
    blast.burning_for = BLAST_SECONDS * min(size / 3, 1.0)
