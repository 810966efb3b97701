extends SceneTree
# With --script, this lets playmimic play a project that has neither its node nor its autoload.

const Driver = preload("driver.gd")


func _initialize() -> void:
	if DirAccess.dir_exists_absolute("res://.godot"):
		Driver.of(self).scenes.open_first()  # Autoloads expect it to be there when they are ready.
	else:
		printerr("The project has not been imported. Run `godot --headless --import` in it first.")
		quit(1)
