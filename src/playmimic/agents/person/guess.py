"""Default bindings for any game: its own keys where it offers them, and else a guess."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from playmimic.agents.person import habits
from playmimic.agents.person.bindings import Binding, Bindings, Chord
from playmimic.agents.person.habits import Group, Pair, mentions
from playmimic.agents.person.offer import Offer
from playmimic.core.input_names import MOTIONS, RESERVED, device_of
from playmimic.core.spec import Channel, Spec

_LEAST_PIXELS = 32  # Two axes that run from 0 to this or more are taken for a place.
_SIDEWAYS = "steer steering turn yaw"


def default_bindings(spec: Spec, offer: Offer) -> Bindings:
    channels = sorted(spec.action, key=lambda channel: channel.kind != "box")
    controls = [control for channel in channels for control in _unbound(channel)]
    if len(controls) == 1 and len(offer.meanings) == len(controls[0].slots):
        meanings = dict(zip(controls[0].slots, offer.meanings, strict=True))
        controls = [replace(controls[0], meanings=meanings)]
    if resting := offer.keys.get(()):
        controls = [replace(each, rest=rest) for each, rest in zip(controls, resting, strict=True)]
    dealer = _Dealer(controls, spec.turn_based)
    dealer.deal_offered(offer)
    dealer.deal_by_name([channel for channel in channels if channel.size == 2])
    dealer.deal_the_rest()
    return Bindings(tuple(controls))


def _unbound(channel: Channel) -> Iterator[Binding]:
    lows, highs = (limit.tolist() for limit in channel.limits)
    for place, (name, low, high) in enumerate(zip(channel.labels, lows, highs, strict=True)):
        if channel.kind == "multi_binary":
            yield Binding(name, "button", 0, 1, 0, {"press": ()})
        elif channel.kind != "box":
            options = range(int(low), int(high) + 1)
            steers = len(options) == 3 and mentions(name, _SIDEWAYS)
            rest = options[1] if steers else 0 if 0 in options else options[0]
            yield Binding(name, "choice", low, high, rest, dict.fromkeys(map(str, options), ()))
        else:
            axis = _axis(name, low, high)
            yield replace(axis, follow=f"mouse {'xy'[place]}") if _is_place(channel) else axis


def _axis(name: str, low: float, high: float) -> Binding:
    rest = min(max(0.0, low), high)
    if mentions(name, _SIDEWAYS) and not low < 0 < high and math.isfinite(high - low):
        rest = (low + high) / 2
    # An axis without an end is moved by 1.
    low, high = (low if math.isfinite(low) else rest - 1, high if math.isfinite(high) else rest + 1)
    return Binding(name, "axis", low, high, rest, {"low": (), "high": ()})


def _is_place(channel: Channel) -> bool:
    low, high = channel.limits
    if channel.size != 2 or not math.isfinite((high - low).sum()):
        return False
    in_pixels = channel.name == "action" and not low.any() and high.min() >= _LEAST_PIXELS
    return bool(in_pixels) or mentions(channel.name, habits.PLACES)


class _Dealer:
    """Fills the controls' slots, and gives no input out twice."""

    def __init__(self, controls: list[Binding], turn_based: bool) -> None:
        self._controls = controls
        self._turn_based = turn_based
        self._taken: set[Chord] = {(name,) for name in RESERVED}
        if turn_based or any(control.follow for control in controls):
            self._taken |= {(name,) for name in MOTIONS}

    def deal_offered(self, offer: Offer) -> None:
        for chord in sorted(filter(None, offer.keys), key=len):
            if not set(chord).isdisjoint(RESERVED):
                continue
            twins = habits.PAD_TWINS.get(chord[0], ()) if len(chord) == 1 else ()
            chords = (chord, *self._free(twins))
            for control, value in zip(self._controls, offer.keys[chord], strict=True):
                slot = self._slot_for(control, value)
                # A game lists "up + fire" beside "up", which tells a throttle nothing new.
                if slot and not any(set(known) <= set(chord) for known in control.slots[slot]):
                    self._give(control, slot, chords)

    def deal_by_name(self, couples: list[Channel]) -> None:
        by_name = {control.name: control for control in self._controls}
        for couple in couples:
            aims = mentions(couple.name, habits.AIMING)
            if couple.kind == "box" and (aims or mentions(couple.name, "move walk direction")):
                pairs = habits.SPARE_PAIRS[2:] if aims else habits.SPARE_PAIRS[:2]
                for label, pair in zip(couple.labels, pairs, strict=True):
                    self._give_pair(by_name[label], [pair])
        for words, pair in habits.PAIRS.items():
            for control in self._controls:
                if mentions(control.name, words):
                    self._give_pair(control, [pair])
        for words, group in habits.GROUPS.items():
            # "fire" has a better claim than "fire_back".
            for control, slot in sorted(self._empty_slots(), key=lambda each: len(each[0].name)):
                # The name of a two-way control says nothing of one of its ways.
                name = control.name if len(self._wanted(control)) == 1 else ""
                if mentions(control.meanings.get(slot, name), words):
                    self._give(control, slot, self._free(group))

    def deal_the_rest(self) -> None:
        for control in self._controls:
            self._give_pair(control, habits.SPARE_PAIRS)
        for control, slot in self._empty_slots():
            if control.kind == "choice":
                self._give(control, slot, self._free([slot] if len(slot) == 1 else []))
            elif len(self._wanted(control)) == 1:
                spares = habits.SPARE_PEDALS if control.kind == "axis" else habits.SPARE_BUTTONS
                self._give(control, slot, next(filter(_has_key, map(self._free, spares)), ()))
        for control in self._controls:
            for slot in self._wanted(control):
                if not _has_key(control.slots[slot]):
                    keys = [chord for chord in habits.SPARE_KEYS if chord not in self._taken]
                    self._give(control, slot, keys[:1])
                if not any(device_of(chord[0]) == "gamepad" for chord in control.slots[slot]):
                    self._give(control, slot, self._free(habits.SPARE_PAD)[:1])

    def _wanted(self, control: Binding) -> list[str]:
        """The slots that need an input. Resting needs none, unless it is a move."""
        if control.follow:
            return []
        every = control.kind == "choice" and self._turn_based
        return [slot for slot in control.slots if every or control.value_of(slot) != control.rest]

    def _empty_slots(self) -> list[tuple[Binding, str]]:
        return [(c, slot) for c in self._controls for slot in self._wanted(c) if not c.slots[slot]]

    def _slot_for(self, control: Binding, value: float) -> str | None:
        if control.kind == "choice":
            is_move = self._turn_based and len(self._controls) == 1
            return str(int(value)) if is_move or value != control.rest else None
        if value == control.rest or control.follow:
            return None
        return "press" if control.kind == "button" else "low" if value < control.rest else "high"

    def _give_pair(self, control: Binding, pairs: Iterable[Pair]) -> None:
        """To a control that goes two ways, the first pair that has a key left for each."""
        slots = list(control.slots)
        centred = control.low < control.rest < control.high
        two_way = len(slots) <= 3 if centred else control.kind == "choice" and len(slots) == 2
        if not two_way or control.follow or control.meanings or any(control.slots.values()):
            return
        for low, high in (map(self._free, pair) for pair in pairs):
            if _has_key(low) and _has_key(high):
                self._give(control, slots[0], low)
                self._give(control, slots[-1], high)
                return

    def _free(self, group: Group | list[str]) -> tuple[Chord, ...]:
        return tuple((name,) for name in group if (name,) not in self._taken)

    def _give(self, control: Binding, slot: str, chords: Iterable[Chord]) -> None:
        control.slots[slot] += tuple(chords)
        self._taken.update(control.slots[slot])


def _has_key(chords: Iterable[Chord]) -> bool:
    return any(device_of(chord[0]) == "keyboard" for chord in chords)
