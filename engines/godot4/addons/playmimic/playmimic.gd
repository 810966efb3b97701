class_name Playmimic
extends Node
## Tells playmimic how to play the scene that this node is in. It does nothing in an ordinary run.

const Driver = preload("driver.gd")

@export var player_path: NodePath
## Each axis's name, with the input actions of its two ends: {"steer": ["left", "right"]}.
@export var axes := {}
## Input actions, or keys and clicks such as "key Space" and "left click".
@export var buttons: Array[String] = []
@export var mouse_look := false
@export_range(1, 60) var frames_per_step := 2
@export var match_seconds := 60.0
## Where the player may be: x and y in 2D, x and z in 3D. Leave it empty for no bounds.
@export var bounds := Rect2()
## Zero for no pictures.
@export var picture_size := Vector2i(200, 150)

var _driver: Driver


func _enter_tree() -> void:
	_driver = Driver.of(get_tree())
	if _driver:
		_driver.settings.adopt(self)


func add_score(points: float) -> void:
	if _driver:
		_driver.state.reward += points


func note(event: String) -> void:
	if _driver:
		_driver.state.events.append(event)


func enter_level(title) -> void:
	if _driver:
		_driver.scenes.name_level(str(title))


func finish(won: bool) -> void:
	if _driver:
		_driver.state.over = true
		_driver.state.won = won


## The text of the level file that is to be played, or null.
func level():
	return _driver.level if _driver else null
