extends Node
# The last node of the tree, which hears input before any of the game's.

const Controls = preload("controls.gd")

var _controls: Controls


func _init(controls: Controls) -> void:
	_controls = controls
	process_mode = PROCESS_MODE_ALWAYS


func _input(event: InputEvent) -> void:
	if _controls.takes(event):
		get_viewport().set_input_as_handled()


func _notification(what: int) -> void:
	if what == NOTIFICATION_APPLICATION_FOCUS_OUT:
		_controls.forget()  # Godot has released every key.
