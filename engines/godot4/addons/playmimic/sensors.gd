extends RefCounted
# What playmimic is shown of the game: the player, the picture and the memory in use.

const Link = preload("link.gd")
const Settings = preload("settings.gd")

const SOFTWARE = ["llvmpipe", "softpipe", "SwiftShader", "Basic Render"]
const OVERSAMPLING = 1.5
const MIN_SIDE = 64

var _settings: Settings
var _tree: SceneTree:
	get:
		return Engine.get_main_loop()
var _telemetry := {"position": Vector2()}  # the last known, while there is no player
var _declared := []  # its names in the hello
var _frames_undrawn := 0
var _was_shown := false
var _plays_by_drawing := false
var _is_in_software := SOFTWARE.any(
	func(adapter): return adapter in RenderingServer.get_video_adapter_name()
)


func _init(settings: Settings) -> void:
	_settings = settings


# Gives what is wrong, if anything is.
func find_player() -> String:
	if _settings.player_path and not _player():
		return 'player_path names no Node2D or Node3D: "%s".' % _settings.player_path
	return ""


func describe() -> Dictionary:
	var told := {"telemetry": [], "pictures": []}
	read()
	_declared = _telemetry.keys()
	for title in _declared:
		told.telemetry.append({"name": title, "size": Link.numbers_in(_telemetry[title]).size()})
	if _has_pictures():
		var size := _settings.picture_size
		told.pictures.append({"name": "rgb", "width": size.x, "height": size.y})
	if _settings.bounds.has_area():
		told.bounds = [_settings.bounds.position, _settings.bounds.end].map(Link.numbers_in)
	return told


func read() -> Dictionary:
	var told := {}
	var player := _player()
	if player:
		var at = player.global_position
		told.position = Link.numbers_in(at if at is Vector2 else [at.x, at.z, at.y])
		if player.has_method("playmimic_telemetry"):
			_telemetry.merge(player.playmimic_telemetry(), true)
		_telemetry.position = at if at is Vector2 else Vector2(at.x, at.z)
	told.telemetry = Link.numbers_in(_declared.map(func(title): return _telemetry[title]))
	if OS.get_static_memory_usage():  # A release build keeps no count.
		told.memory = OS.get_static_memory_usage() / 1048576.0
	return told


func note_node(node: Node) -> void:
	if _plays_by_drawing:
		return
	_plays_by_drawing = node is VisibleOnScreenNotifier2D or node is VisibleOnScreenNotifier3D
	if _plays_by_drawing and DisplayServer.get_name() == "headless":
		print("Warning: a VisibleOnScreenNotifier never fires with --headless.")


# A frame is drawn only if someone sees it, or if the game acts on what is on the screen.
func end_frame(is_watched: bool) -> void:
	_frames_undrawn += 1
	if (is_watched or _plays_by_drawing) and DisplayServer.get_name() != "headless":
		_draw(is_watched)


# Empty where there are none.
func picture() -> PackedByteArray:
	if not _has_pictures():
		return PackedByteArray()
	if _frames_undrawn or _is_in_software and _was_shown:  # A bot must see what a recording has.
		_draw(false)
	var image := _tree.root.get_texture().get_image()
	image.convert(Image.FORMAT_RGB8)
	image.resize(_settings.picture_size.x, _settings.picture_size.y, Image.INTERPOLATE_BILINEAR)
	return image.get_data()


func _draw(is_shown: bool) -> void:
	if _is_in_software:
		_fit_the_viewport(is_shown)
	_was_shown = is_shown
	RenderingServer.force_draw(is_shown, float(_frames_undrawn) / Engine.physics_ticks_per_second)
	_frames_undrawn = 0


# Without a GPU, a frame that nobody watches is drawn little larger than the picture. Only the
# server is told, so the game still sees its window's size.
func _fit_the_viewport(is_shown: bool) -> void:
	var root := _tree.root
	var viewport := root.get_viewport_rid()
	var is_stretched := root.content_scale_mode == Window.CONTENT_SCALE_MODE_VIEWPORT
	var on_screen := root.get_final_transform() * root.get_visible_rect()
	var whole := root.get_visible_rect().size if is_stretched else on_screen.size
	var wanted := Vector2(_settings.picture_size.maxi(MIN_SIDE)) * OVERSAMPLING / whole
	var size := whole if is_shown else (whole * minf(maxf(wanted.x, wanted.y), 1)).round()
	var to_pixels := root.get_stretch_transform() * root.global_canvas_transform
	var window := root.get_window_id() if is_shown else DisplayServer.INVALID_WINDOW_ID
	RenderingServer.viewport_set_size(viewport, roundi(size.x), roundi(size.y))
	RenderingServer.viewport_set_global_canvas_transform(viewport, to_pixels.scaled(size / whole))
	RenderingServer.viewport_attach_to_screen(viewport, on_screen, window)
	RenderingServer.viewport_set_update_mode(viewport, RenderingServer.VIEWPORT_UPDATE_ALWAYS)


func _has_pictures() -> bool:
	var size := _settings.picture_size
	return size.x * size.y > 0 and DisplayServer.get_name() != "headless"


func _player() -> Node:
	var scene := _tree.current_scene
	var player := scene.get_node_or_null(_settings.player_path) if scene else null
	if not player:
		player = _tree.get_first_node_in_group("player")
	return player if player is Node2D or player is Node3D else null
