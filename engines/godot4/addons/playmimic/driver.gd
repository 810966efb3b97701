extends Node
# Plays the game in lock-step with playmimic. It lives under the root, and so outlasts every scene.
# As an autoload, it does nothing in an ordinary run.

signal frame_ended

const Controls = preload("controls.gd")
const Link = preload("link.gd")
const Scenes = preload("scenes.gd")
const Sensors = preload("sensors.gd")
const Settings = preload("settings.gd")
const Tap = preload("tap.gd")

static var instance: Node

var settings := Settings.new()
var sensors := Sensors.new(settings)
var scenes := Scenes.new(self)
var level = null  # the text of the level file that is to be played
var state := _new_state()

var _link := Link.new()
var _controls := Controls.new(settings)
var _seed := 0
var _steps := 0
var _frame_due := 0  # This and the next two are in microseconds.
var _began := 0
var _waited := 0


# The one driver, or null in an ordinary run.
static func of(tree: SceneTree) -> Node:
	if Link.is_wanted() and not instance:
		tree.root.add_child.call_deferred(new(), false, INTERNAL_MODE_FRONT)
		instance.scenes.seed_after_the_autoloads()
	return instance


func _init() -> void:
	process_mode = PROCESS_MODE_ALWAYS
	if Link.is_wanted():
		instance = self
		seed(Link.launch_seed())


func _enter_tree() -> void:
	if Link.is_wanted():
		scenes.seed_after_the_autoloads()


func _ready() -> void:
	set_process(Link.is_wanted())
	if Link.is_wanted():
		DisplayServer.window_set_vsync_mode(DisplayServer.VSYNC_DISABLED)
		RenderingServer.render_loop_enabled = false
		get_tree().node_added.connect(sensors.note_node)
		get_tree().physics_frame.connect(_controls.unmask)
		get_tree().root.add_child.call_deferred(Tap.new(_controls), false, INTERNAL_MODE_BACK)
		_serve()


func _process(_delta: float) -> void:
	# Deferred twice from a timer, it follows all else in the frame, and precedes the next input.
	var end := func(): frame_ended.emit.call_deferred()
	get_tree().create_timer(0, true, false, true).timeout.connect(end, CONNECT_DEFERRED)


func _serve() -> void:
	await frame_ended
	_link.open(_hello())
	while true:
		var request := _link.receive()
		_began = Time.get_ticks_usec()
		_waited = 0
		match request.do:
			"reset":
				await _reset(request)
			"step":
				await _step(request)
			"listen":
				_link.send({"action": _controls.persons_action()})
			"save":
				_link.send({"saved": _save()})
			"restore":
				await _restore(request.saved)
			_:
				break
	get_tree().quit()


func _hello() -> Dictionary:
	var rate := Engine.physics_ticks_per_second
	if not is_equal_approx(get_process_delta_time() * rate, Engine.time_scale):
		return {"error": 'Add "--fixed-fps", "%d" to the command, or no match repeats.' % rate}
	for prepare in [scenes.open_first, settings.override, sensors.find_player, _controls.bind]:
		var problem: String = prepare.call()
		if problem:
			return {"error": problem}
	var hello := {
		"rate": float(rate) / settings.frames_per_step,
		"match_seconds": settings.match_seconds,
		"restart": scenes.is_state_kept(),
		"wants_seed": true,
		"saves": scenes.can_save(),
		"controls": _controls.describe(),
	}
	return hello.merged(sensors.describe())


func _reset(request: Dictionary) -> void:
	_seed = int(request.seed)
	_steps = 0
	level = request.get("level")
	# A process that was started for this match has loaded its scene once, as an ordinary run does.
	if level != null or not OS.has_environment("PLAYMIMIC_SEED"):
		_controls.press([])
		await _pass_a_paused_frame()
		state = _new_state()
		seed(_seed)
		scenes.restart()
	await _play_frame(false)  # One must pass before there is a picture of it.
	_controls.read_bindings()
	_send_state(request.pictures)


func _step(request: Dictionary) -> void:
	_steps += 1
	seed(hash([_seed, _steps]))  # The generator's state cannot be saved, but these two can.
	_controls.press(request.action)
	for frame in settings.frames_per_step:
		_controls.move_mouse(1.0 / settings.frames_per_step)
		await _play_frame(request.get("real_time", false))
		if state.has("over"):
			break
	_send_state(request.pictures)


func _play_frame(is_watched: bool) -> void:
	_controls.mask()
	await frame_ended
	sensors.end_frame(is_watched)
	if is_watched:
		var now := Time.get_ticks_usec()
		_frame_due = maxi(_frame_due + roundi(1e6 / Engine.physics_ticks_per_second), now)
		OS.delay_usec(_frame_due - now)
		_waited += Time.get_ticks_usec() - now


# So that controls change without the game taking them for just pressed or released.
func _pass_a_paused_frame() -> void:
	get_tree().paused = true
	_controls.mask()
	await frame_ended
	get_tree().paused = false


func _send_state(wants_picture: bool) -> void:
	var picture := sensors.picture() if wants_picture else PackedByteArray()
	state.merge(sensors.read())
	state.level = scenes.level_name()
	state.pictures = not picture.is_empty()
	state.seconds = (Time.get_ticks_usec() - _began - _waited) / 1e6
	_link.send(state)
	if picture:
		_link.send_bytes(picture)
	state = _new_state()


# Null in a scene that cannot be saved.
func _save():
	if not scenes.can_save():
		return null
	return Marshalls.variant_to_base64([_seed, _steps, level, _controls.action, scenes.save()])


func _restore(text: String) -> void:
	var saved: Array = Marshalls.base64_to_variant(text)
	_seed = saved[0]
	_steps = saved[1]
	level = saved[2]
	_controls.press(saved[3])
	await _pass_a_paused_frame()
	scenes.restore(saved[4])
	state = _new_state()
	_link.send({})


static func _new_state() -> Dictionary:
	return {"reward": 0.0, "events": []}
