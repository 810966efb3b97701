extends RefCounted
# The properties of the first Playmimic node, with game.toml's [engine.settings] over them.

const NAMES = [
	"player_path",
	"axes",
	"buttons",
	"mouse_look",
	"frames_per_step",
	"match_seconds",
	"bounds",
	"picture_size",
]

var player_path := NodePath()  # from the current scene, unless it is absolute
var axes := {}
var buttons := []
var mouse_look := false
var frames_per_step := 2
var match_seconds := 60.0
var bounds := Rect2()
var picture_size := Vector2i(200, 150)

var _is_settled := false


static func given() -> Dictionary:
	var text := OS.get_environment("PLAYMIMIC_SETTINGS")
	return JSON.parse_string(text) if text else {}


# Each scene's node has its own player, but the controls and the rest last for the whole run.
func adopt(node: Node) -> void:
	for title in [] if _is_settled else NAMES.slice(1):
		set(title, node.get(title))
	if node.player_path and not given().has("player_path"):
		player_path = NodePath("%s/%s" % [node.get_path(), node.player_path])


# Gives what is wrong, if anything is.
func override() -> String:
	_is_settled = true
	var typed := given()
	typed.erase("scene")
	for title in typed:
		if title not in NAMES:
			return 'There is no setting "%s". There are %s.' % [title, ", ".join(NAMES)]
		var value = _converted(title, typed[title])
		if value == null:
			return 'The setting "%s" cannot be %s.' % [title, JSON.stringify(typed[title])]
		set(title, value)
	return ""


func _converted(title: String, value):
	match [title, value]:
		["player_path", var path] when path is String:
			value = NodePath(path)
		["frames_per_step", var frames] when frames is float and frames >= 1:
			value = int(frames)
		["bounds", [[var left, var top], [var right, var bottom]]]:
			value = Rect2(left, top, right - left, bottom - top)
		["picture_size", [var width, var height]]:
			value = Vector2i(width, height)
	return value if typeof(value) == typeof(get(title)) else null
