extends Node
# Plays the game in lock-step with playmimic. It lives under the root, and so outlasts every scene.

const Link = preload("link.gd")

# These are the Playmimic node's.
var player_path: NodePath
var axes: Dictionary
var buttons: Array
var frames_per_step: int
var match_seconds: float
var bounds: Rect2
var picture_size: Vector2i

var level = null
var level_name = null
var state := {"reward": 0.0, "events": []}

var _link: Link
var _scene: String
var _request := {}
var _known := {}
var _frames_left := 0
var _frame_due := 0
var _strengths := {}  # of input actions, as playmimic wants them
var _held := {}  # and as the person holds them
var _tapped := {}


func _init() -> void:
	process_physics_priority = -1000
	process_mode = Node.PROCESS_MODE_ALWAYS


func _input(event: InputEvent) -> void:
	for action in [] if event is InputEventAction else _actions():
		if event.is_action(action):
			# It comes back as the next step's action, so that the game acts on what is recorded.
			get_viewport().set_input_as_handled()
			_held[action] = event.get_action_strength(action)
			_tapped[action] = _tapped.get(action, false) or event is InputEventKey and event.pressed


func _physics_process(_delta: float) -> void:
	if not _link:
		DisplayServer.window_set_vsync_mode(DisplayServer.VSYNC_DISABLED)
		_scene = get_tree().current_scene.scene_file_path
		_link = Link.new()
		_link.open(_hello())
		_obey()
	elif _frames_left > 0 and not state.has("over"):
		_play_frame()
	else:
		_send_state()
		_obey()


func _obey() -> void:
	_request = _link.receive()
	while _request.do == "listen":
		_link.send({"action": _persons_action()})
		_request = _link.receive()
	var before = _strengths
	_strengths = _strengths_of(_request.get("action", []))
	_frames_left = frames_per_step
	_play_frame()
	for action in _strengths:
		if _strengths[action] != before.get(action, 0.0):
			_send_event(action, _strengths[action])
	if _request.do == "reset":
		call_deferred("_restart")
	elif _request.do != "step":
		get_tree().quit()
		set_physics_process(false)


func _send_event(action: String, strength: float) -> void:
	var event = InputEventAction.new()
	event.action = action
	event.pressed = strength > 0
	event.strength = strength
	get_viewport().push_input(event)


func _restart() -> void:
	var tree = get_tree()
	if tree.current_scene:
		tree.current_scene.free()
	tree.paused = false
	seed(int(_request.seed))
	level = _request.get("level")
	level_name = null
	state = {"reward": 0.0, "events": []}
	var scene = load(_scene).instantiate()
	tree.root.add_child(scene)
	tree.current_scene = scene
	tree.root.move_child(self, tree.root.get_child_count() - 1)  # The last node hears input first.
	_frames_left = 1  # One must pass before there is a picture of it.


func _play_frame() -> void:
	_frames_left -= 1
	# In every frame, because a person's keys reach the same actions.
	for action in _actions():
		var strength = _strengths.get(action, 0.0)
		if strength > 0 and not is_equal_approx(strength, Input.get_action_strength(action)):
			Input.action_press(action, strength)
		elif strength == 0 and Input.get_action_strength(action) > 0:
			Input.action_release(action)
	var is_watched = _request.get("real_time", false)
	var is_seen = _request.do != "step" or _frames_left == 0 and _request.pictures
	RenderingServer.render_loop_enabled = is_watched or is_seen
	if is_watched:
		var now = Time.get_ticks_usec()
		_frame_due = int(max(_frame_due + 1e6 / Engine.physics_ticks_per_second, now))
		OS.delay_usec(_frame_due - now)


func _hello() -> Dictionary:
	var hello = {
		"rate": float(Engine.physics_ticks_per_second) / frames_per_step,
		"match_seconds": match_seconds,
		# Autoloads, which stand beside the scene and this node, outlast a match.
		"restart": get_tree().root.get_child_count() > 2,
		"pictures": [],
		"telemetry": [],
		"controls": [],
	}
	if not get_node_or_null(player_path):
		return {"error": "The Playmimic node's player_path names no node."}
	for action in _actions():
		if not InputMap.has_action(action):
			return {"error": 'The input map has no action "%s".' % action}
	if bounds.has_area():
		hello.bounds = [_numbers(bounds.position), _numbers(bounds.end)]
	if _has_pictures():
		hello.pictures = [{"name": "rgb", "height": picture_size.y, "width": picture_size.x}]
	var telemetry = _telemetry()
	for title in telemetry:
		hello.telemetry.append({"name": title, "size": _numbers(telemetry[title]).size()})
	for title in axes:
		hello.controls.append({"name": title, "kind": "axis"})
	for title in buttons:
		hello.controls.append({"name": title, "kind": "button"})
	return hello


func _send_state() -> void:
	state.pictures = _request.pictures and _has_pictures()
	state.level = level_name
	state.telemetry = _numbers(_telemetry().values())
	if get_node_or_null(player_path):
		state.position = _numbers(_known.position)
	_link.send(state)
	if state.pictures:
		var picture = get_viewport().get_texture().get_image()
		picture.convert(Image.FORMAT_RGB8)
		picture.resize(picture_size.x, picture_size.y, Image.INTERPOLATE_BILINEAR)
		_link.send_bytes(picture.get_data())
	state = {"reward": 0.0, "events": []}


func _has_pictures() -> bool:
	return picture_size.x * picture_size.y > 0 and DisplayServer.get_name() != "headless"


# The last that were known, while the player is dead or the game is in another scene.
func _telemetry() -> Dictionary:
	var player = get_node_or_null(player_path)
	if player:
		var origin = player.global_transform.origin
		_known = player.playmimic_telemetry() if player.has_method("playmimic_telemetry") else {}
		_known.position = origin if player is Node2D else Vector2(origin.x, origin.z)
	return _known


func _actions() -> Array:
	var actions = [] + buttons
	for ends in axes.values():
		actions += ends
	return actions


func _strengths_of(action: Array) -> Dictionary:
	var strengths = {}
	for ends in axes.values() if action else []:
		var tilt = action.pop_front()
		strengths[ends[0]] = max(-tilt, 0.0)
		strengths[ends[1]] = max(tilt, 0.0)
	for index in action.size():
		strengths[buttons[index]] = action[index]
	return strengths


func _persons_action() -> Array:
	var action = []
	for ends in axes.values():
		action.append(_persons(ends[1]) - _persons(ends[0]))
	for button in buttons:
		action.append(_persons(button))
	_tapped.clear()
	return action


func _persons(action: String) -> float:
	return 1.0 if _tapped.get(action) else _held.get(action, 0.0)


func _numbers(value) -> Array:
	match typeof(value):
		TYPE_VECTOR2:
			return [value.x, value.y]
		TYPE_VECTOR3:
			return [value.x, value.y, value.z]
		TYPE_ARRAY:
			var numbers = []
			for part in value:
				numbers += _numbers(part)
			return numbers
	return [float(value)]
