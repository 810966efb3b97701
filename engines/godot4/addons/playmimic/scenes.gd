extends RefCounted
# The scene that a match begins in: starting it anew, naming its levels, saving and restoring it.

const Link = preload("link.gd")
const Settings = preload("settings.gd")

var _driver: Node
var _tree: SceneTree:
	get:
		return Engine.get_main_loop()
var _first: PackedScene
var _level := ""
var _named_in := ""  # the scene's file


func _init(driver: Node) -> void:
	_driver = driver


# One may call randomize().
func seed_after_the_autoloads() -> void:
	for node in _tree.root.get_children().filter(_is_an_autoload):
		node.ready.connect(func(): seed(Link.launch_seed()), CONNECT_ONE_SHOT)


# Gives what is wrong, if anything is.
func open_first() -> String:
	if _first:
		return ""
	var path: String = ProjectSettings.get_setting("application/run/main_scene")
	path = str(Settings.given().get("scene", _file() if _file() else path))
	if not path:
		return 'The project has no main scene. Name one, as in scene = "levels/first.tscn".'
	if not ResourceLoader.exists(path):
		return 'There is no scene "%s".' % path
	_first = load(path) as PackedScene
	if not _first:
		return 'The scene "%s" could not be loaded.' % path
	if _file() != _first.resource_path:
		seed(Link.launch_seed())
		restart()
	return ""


func restart() -> void:
	_open(_first)


# Autoloads and static variables outlast a scene.
func is_state_kept() -> bool:
	var scripts := _tree.root.find_children("*", "", true, false).map(func(n): return n.get_script())
	for each in ProjectSettings.get_global_class_list():
		if ResourceLoader.has_cached(each.path):
			scripts.append(load(each.path))
	scripts = scripts.filter(func(script): return script and script != _driver.get_script())
	return _tree.root.get_children().any(_is_an_autoload) or scripts.any(_has_static_variables)


func name_level(title: String) -> void:
	_level = title
	_named_in = _file()


# Unless the game names it. Builds that are chosen on the command line may differ in their file.
func level_name() -> String:
	if _file() and _named_in != _file():
		var by_root := _file() == _first.resource_path and not Settings.given().has("scene")
		var root_name := _tree.current_scene.name.to_snake_case()
		name_level(root_name if by_root else _file().get_file().get_basename())
	return _level


func can_save() -> bool:
	var scene := _tree.current_scene
	return scene and ["playmimic_save", "playmimic_restore"].all(scene.has_method)


func save() -> Array:
	return [_file(), level_name(), _tree.paused, _tree.current_scene.playmimic_save()]


func restore(saved: Array) -> void:
	if _file() != saved[0]:
		_open(load(saved[0]))
	name_level(saved[1])
	_tree.paused = saved[2]
	_tree.current_scene.playmimic_restore(saved[3])


func _open(packed: PackedScene) -> void:
	# A game may put its bullets beside its scene. So may an autoload put what it keeps.
	var has_autoloads := _tree.root.get_children().any(_is_an_autoload)
	for node in _tree.root.get_children():
		if node == _tree.current_scene or not (has_autoloads or node == _driver):
			node.free()
	if _tree.root.is_inside_tree():
		_renew_the_worlds()
	Engine.time_scale = 1
	_named_in = ""
	var scene := packed.instantiate()
	# Its _ready() may ask for the current scene.
	scene.tree_entered.connect(_tree.set_current_scene.bind(scene), CONNECT_ONE_SHOT)
	_tree.root.add_child(scene)


# A physics space that has been used orders its bodies otherwise, and so gives other results.
func _renew_the_worlds() -> void:
	var old := _tree.root.world_3d  # It must last until the viewport has left it.
	var world := World3D.new()
	world.fallback_environment = old.fallback_environment
	_tree.root.world_3d = world
	_tree.root.world_2d = World2D.new()


func _file() -> String:
	return _tree.current_scene.scene_file_path if _tree.current_scene else ""


func _is_an_autoload(node: Node) -> bool:
	return node != _driver and ProjectSettings.has_setting("autoload/%s" % node.name)


static func _has_static_variables(script: Script) -> bool:
	return script.get_property_list().any(func(p): return p.usage & PROPERTY_USAGE_SCRIPT_VARIABLE)
