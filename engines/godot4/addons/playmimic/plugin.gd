@tool
extends EditorPlugin

const AUTOLOAD = "PlaymimicDriver"


func _enable_plugin() -> void:
	add_autoload_singleton(AUTOLOAD, "res://addons/playmimic/driver.gd")


func _disable_plugin() -> void:
	remove_autoload_singleton(AUTOLOAD)
