extends Camera3D
# Notes each way in which a game may learn of a press.

var turned := 0.0
var was_e_down := false

@onready var playmimic := $"../Playmimic"


func _ready() -> void:
	Input.use_accumulated_input = false
	Input.mouse_mode = Input.MOUSE_MODE_CAPTURED


func _physics_process(delta: float) -> void:
	position.x += Input.get_axis("ui_left", "ui_right") * delta * 6
	if Input.is_action_just_pressed("jump"):
		playmimic.note("physics")
	if Input.is_action_just_released("jump"):
		playmimic.note("released")
	if Input.is_physical_key_pressed(KEY_E) and not was_e_down:
		playmimic.note("polled E")
	was_e_down = Input.is_physical_key_pressed(KEY_E)


func _process(_delta: float) -> void:
	if Input.is_action_just_pressed("jump"):
		playmimic.note("process")


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed("jump"):
		playmimic.note("action event")
	if event is InputEventKey and event.pressed and event.keycode == KEY_SPACE:
		playmimic.note("key event")
	if event is InputEventMouseButton and event.pressed:
		playmimic.note("click event")
	if event is InputEventMouseMotion and Input.mouse_mode == Input.MOUSE_MODE_CAPTURED:
		turned += event.relative.x


func playmimic_telemetry() -> Dictionary:
	return {"turned": turned, "device": InputMap.action_get_events("jump")[0].device}
