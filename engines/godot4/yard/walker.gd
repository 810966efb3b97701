extends CharacterBody2D

const SPEED = 130.0


func _physics_process(_delta: float) -> void:
	var wish := Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down", 0)
	velocity = velocity.lerp(wish * SPEED, 0.2)
	move_and_slide()


func _draw() -> void:
	draw_circle(Vector2(), 8, Color.WHITE)


func playmimic_telemetry() -> Dictionary:
	return {"to_coin": get_parent().coin - position}
