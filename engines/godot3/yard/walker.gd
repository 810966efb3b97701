extends KinematicBody2D

const SPEED = 130.0

var velocity := Vector2()


func _physics_process(_delta: float) -> void:
	var wish = Vector2(
		Input.get_action_strength("ui_right") - Input.get_action_strength("ui_left"),
		Input.get_action_strength("ui_down") - Input.get_action_strength("ui_up")
	)
	velocity = move_and_slide(velocity.linear_interpolate(wish.clamped(1) * SPEED, 0.2))


func _draw() -> void:
	draw_circle(Vector2(), 8, Color.white)


func playmimic_telemetry() -> Dictionary:
	return {"to_coin": get_parent().coin - position}
