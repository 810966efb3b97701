class_name Playmimic
extends Node
# Lets playmimic play the scene that this node is in. It does nothing in an ordinary run.

const Driver = preload("driver.gd")

export(NodePath) var player_path
# Each axis's name, with the input actions of its two ends: {"steer": ["left", "right"]}.
export(Dictionary) var axes = {}
export(Array, String) var buttons = []
export(int, 1, 60) var frames_per_step = 2
export(float) var match_seconds = 60
# Where the player may be: x and y in 2D, x and z in 3D. Leave it empty for no bounds.
export(Rect2) var bounds = Rect2()
# Zero for no pictures.
export(Vector2) var picture_size = Vector2(200, 150)

var _driver: Driver


func _enter_tree() -> void:
	if not OS.get_environment("PLAYMIMIC_PORT"):
		return
	if not get_tree().has_meta("playmimic"):
		get_tree().set_meta("playmimic", _new_driver())
	_driver = get_tree().get_meta("playmimic")
	_driver.player_path = NodePath("%s/%s" % [get_path(), player_path])


func add_score(points: float) -> void:
	if _driver:
		_driver.state.reward += points


func note(event: String) -> void:
	if _driver:
		_driver.state.events.append(event)


func enter_level(title) -> void:
	if _driver:
		_driver.level_name = str(title)


func finish(won: bool) -> void:
	if _driver:
		_driver.state.over = true
		_driver.state.won = won


# The text of the level file that is to be played, or null.
func level():
	return _driver.level if _driver else null


func _new_driver() -> Driver:
	var driver = Driver.new()
	for setting in ["axes", "buttons", "frames_per_step", "match_seconds", "bounds", "picture_size"]:
		driver.set(setting, get(setting))
	get_tree().root.call_deferred("add_child", driver)
	return driver
