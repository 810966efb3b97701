extends Node
# Those of the changes in changes.py that suit the yard. It also makes ui_accept a dash.

const RATE = 60.0
const DASH = 0.8
const CHATTER = [
	"Saved slot %d, 0 errors",
	"Loaded res://ui/error_dialog.tscn in %d ms",
	"sync done: sent=%d errors=0 failed=0",
	"The terror level rose to %d",
]

var _changes := []
var _frame := 0
var _dice := RandomNumberGenerator.new()
var _coin := Vector2()
var _walker: KinematicBody2D
var _playmimic: Node


func _enter_tree() -> void:
	process_priority = -1  # after the driver has pressed the controls, and before the walker
	_walker = $"../Walker"
	_playmimic = $"../Playmimic"
	_changes = parse_json(_argument("changes"))
	seed(hash([randi(), _argument("stream")]))
	_dice.seed = randi()
	if not Engine.has_meta("held"):
		Engine.set_meta("held", [])


func _physics_process(_delta: float) -> void:
	var event = "start" if _frame == 0 else "coin" if get_parent().coin != _coin else ""
	_coin = get_parent().coin
	for change in _changes:
		if _holds(change.get("when", {}), event):
			call("_" + change.do, change)
	if Input.is_action_pressed("ui_accept"):
		_walker.move_and_slide(DASH * _walker.velocity)
	_frame += 1


func _argument(title: String) -> String:
	for word in OS.get_cmdline_args():
		if word.begins_with("--%s=" % title):
			return word.split("=", true, 1)[1].percent_decode()
	return ""


func _holds(when: Dictionary, event: String) -> bool:
	var is_inside = true
	if when.has("place"):
		var place = Vector2(when.place[0], when.place[1])
		is_inside = _walker.position.distance_to(place) <= when.radius
	if when.has("event"):
		if when.event == event:
			when.until = _frame + RATE * when.get("seconds", 0)
		is_inside = _frame <= when.get("until", -1)
	var has_entered = is_inside and not when.get("was_inside", false)
	when.was_inside = is_inside
	when.visits = when.get("visits", 0) + int(has_entered)
	if when.get("once"):
		return has_entered and (when.once == "visit" or when.visits == 1)
	return is_inside


func _error(change: Dictionary) -> void:
	var number = _dice.randi_range(1, 2000)
	match change.form:
		"script error":
			print(_changes[_changes.size() + number])
		"push_error":
			push_error("Could not spawn enemy %d at %s" % [number, _walker.position])
		"assert":
			assert(number < 0, "The purse holds too many coins")
		"engine error":
			get_node("Loot/Chest%d" % number)


func _chatter(change: Dictionary) -> void:
	if _dice.randf() >= change.per_second / RATE:
		return
	var number = _dice.randi_range(1, 2000)
	if change.warns:
		push_warning("A clock error of %d ms was corrected" % number)
	elif change.to == "stdout":
		print(CHATTER[number % CHATTER.size()] % number)
	else:
		printerr(CHATTER[number % CHATTER.size()] % number)


func _cost(change: Dictionary) -> void:
	var end = OS.get_ticks_usec() + 1000 * change.ms
	if change.get("sleeps"):
		OS.delay_usec(int(1000 * change.ms))
	while OS.get_ticks_usec() < end:
		pass


func _hold(change: Dictionary) -> void:
	var held = Engine.get_meta("held")
	if held.size() * change.megabytes < change.get("limit", INF):
		var image = Image.new()
		image.create(2048, int(ceil(512 * change.megabytes)), false, Image.FORMAT_L8)
		held.append(image)
	elif change.get("empties"):
		held.clear()


func _dead(change: Dictionary) -> void:
	for action in _playmimic.axes.get(change.control, [change.control]):
		Input.action_release(action)


func _pay(change: Dictionary) -> void:
	_playmimic.add_score(change.points)


func _mute(change: Dictionary) -> void:
	call_deferred("_forget", change.event)  # The yard has yet to note it.


func _forget(event: String) -> void:
	_playmimic._driver.state.events.erase(event)
