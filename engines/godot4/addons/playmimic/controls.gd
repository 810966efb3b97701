extends RefCounted
# Gives the game each step's action as input events, and keeps a person's own from it.
#
# A person's input comes back as the next step's action, so the game acts on what is recorded.

const Settings = preload("settings.gd")

const OUR_DEVICE = 4096
const CORRECTING_DEVICE = 4097
const MAX_PIXELS = 500
const CLICKS = {
	"left click": MOUSE_BUTTON_LEFT,
	"right click": MOUSE_BUTTON_RIGHT,
	"middle click": MOUSE_BUTTON_MIDDLE,
}

var action := []  # the latest

var _settings: Settings
var _devices := {}  # of each event in the input map
var _is_masked := false
var _keys_down := {}  # events, by their text. Two actions may share a key.
var _strengths := {}  # of the actions that are pressed as such
var _held := {}  # by the person: for each action, the strength of each of its events
var _tapped := {}
var _moved := Vector2()


func _init(settings: Settings) -> void:
	_settings = settings


# Gives what is wrong, if anything is.
func bind() -> String:
	for title in _settings.axes:
		if not (_settings.axes[title] is Array and _settings.axes[title].size() == 2):
			return 'The axis "%s" needs two actions, such as ["left", "right"].' % title
	for title in _actions().filter(func(each): return not InputMap.has_action(each)):
		var event := _event_named(title)
		if not event:
			return 'The input map has no action "%s". A key is named as in "key Space".' % title
		InputMap.add_action(title)
		InputMap.action_add_event(title, event)
	read_bindings()
	return "" if describe() else "There is nothing to play with. Set axes or buttons."


func describe() -> Array:
	var controls := []
	for title in _settings.axes:
		controls.append({"name": title, "kind": "axis"})
	for title in _settings.buttons:
		controls.append({"name": title, "kind": "button"})
	for title in ["mouse x", "mouse y"] if _settings.mouse_look else []:
		controls.append({"name": title, "kind": "axis", "low": -MAX_PIXELS, "high": MAX_PIXELS})
	return controls


func read_bindings() -> void:
	unmask()
	_devices.clear()
	for title in InputMap.get_actions():
		for event in InputMap.action_get_events(title):
			_devices[event] = event.device


# Between two frames, the input map answers only to our events. Godot would otherwise note a real
# key as just pressed before any script hears of it. The game itself sees its map as it was.
func mask() -> void:
	_is_masked = true
	for event in _devices:
		event.device = OUR_DEVICE


func unmask() -> void:
	for event in _devices if _is_masked else {}:
		event.device = _devices[event]
	_is_masked = false


# An empty action releases everything.
func press(numbers: Array) -> void:
	action = numbers
	var keys := {}
	var strengths := {}
	var wanted := _strengths_in(numbers)
	for title in wanted.keys().filter(func(each): return wanted[each] > 0):
		var key := _key_of(title)
		if not key:
			strengths[title] = wanted[title]
		elif wanted[title] >= 0.5:
			keys[key.as_text()] = key
	for text in _keys_down.merged(keys):
		if _keys_down.has(text) != keys.has(text):
			_send(_as_typed(keys.get(text, _keys_down.get(text)), keys.has(text)))
	for title in _strengths.merged(strengths):
		if _strengths.get(title) != strengths.get(title):
			var event := InputEventAction.new()
			event.action = title
			event.pressed = strengths.has(title)
			event.strength = strengths.get(title, 0.0)
			_send(event)
	_keys_down = keys
	_strengths = strengths


# By this share of the latest action's motion.
func move_mouse(share: float) -> void:
	if _settings.mouse_look and (action[-2] or action[-1]):
		var event := InputEventMouseMotion.new()
		event.relative = Vector2(action[-2], action[-1]) * share
		event.screen_relative = event.relative
		event.button_mask = Input.get_mouse_button_mask()
		_send(event)


func forget() -> void:
	for noted in [_keys_down, _strengths, _held]:
		noted.clear()


# Whether the event is to be kept from the game.
func takes(event: InputEvent) -> bool:
	if event.device == OUR_DEVICE or event is InputEventAction:
		return false
	if event.device != CORRECTING_DEVICE:
		_hear(event)
	return true


# What they hold now, or have tapped since the last call.
func persons_action() -> Array:
	read_bindings()  # The game may have changed them.
	var numbers := []
	for ends in _settings.axes.values():
		numbers.append(_persons(ends[1]) - _persons(ends[0]))
	numbers += _settings.buttons.map(_persons)
	if _settings.mouse_look:
		var moved := _moved.clampf(-MAX_PIXELS, MAX_PIXELS)
		numbers += [moved.x, moved.y]
		_moved -= moved
	_tapped.clear()
	return numbers


func _hear(real: InputEvent) -> void:
	if real is InputEventMouseMotion:
		_moved += real.screen_relative
		return
	var event: InputEvent = real.duplicate()
	event.device = OUR_DEVICE
	for title in _actions().filter(event.is_action):
		for bound in InputMap.action_get_events(title):
			if bound.is_match(event, false):
				_held.get_or_add(title, {})[bound] = event.get_action_strength(title)
		if event.is_pressed() and not (event.is_echo() or event is InputEventJoypadMotion):
			_tapped[title] = true
	if event is InputEventKey or event is InputEventMouseButton:
		# Input.is_key_pressed() answers to any device, and so is put back.
		event.pressed = _keys_down.values().any(func(key): return key.is_match(real, false))
		_send(event, CORRECTING_DEVICE)


func _persons(title: String) -> float:
	return 1.0 if _tapped.has(title) else ([0.0] + _held.get(title, {}).values()).max()


func _actions() -> Array:
	return _settings.axes.values().reduce(func(all, ends): return all + ends, _settings.buttons)


func _strengths_in(numbers: Array) -> Dictionary:
	var strengths := {}
	var left := numbers.duplicate()
	for ends in _settings.axes.values() if left else []:
		var tilt: float = left.pop_front()
		strengths[ends[0]] = maxf(-tilt, 0)
		strengths[ends[1]] = maxf(tilt, 0)
	for title in _settings.buttons if left else []:
		strengths[title] = maxf(left.pop_front(), strengths.get(title, 0.0))
	return strengths


# A button is sent as its own key or click, for games that look at the event. An axis has shades.
func _key_of(title: String) -> InputEvent:
	if title in _settings.buttons or _event_named(title):
		for event in InputMap.action_get_events(title):
			if event is InputEventKey or event is InputEventMouseButton:
				return event
	return null


static func _event_named(title: String) -> InputEvent:
	if title in CLICKS:
		var click := InputEventMouseButton.new()
		click.button_index = CLICKS[title]
		return click
	var key := InputEventKey.new()
	key.keycode = OS.find_keycode_from_string(title.trim_prefix("key "))
	return key if title.begins_with("key ") and key.keycode else null


static func _as_typed(bound: InputEvent, is_pressed: bool) -> InputEvent:
	var event: InputEvent = bound.duplicate()
	event.pressed = is_pressed
	if event is InputEventKey:
		event.keycode = maxi(event.keycode, event.physical_keycode) as Key
		event.physical_keycode = bound.physical_keycode if bound.physical_keycode else event.keycode
	return event


# It is queued, and so arrives as real input does: just before the next frame.
static func _send(event: InputEvent, device := OUR_DEVICE) -> void:
	var was_accumulated := Input.use_accumulated_input
	event.device = device
	if event is InputEventMouse:
		event.position = Engine.get_main_loop().root.size / 2.0
		event.global_position = event.position
	Input.use_accumulated_input = true
	Input.parse_input_event(event)
	Input.use_accumulated_input = was_accumulated
