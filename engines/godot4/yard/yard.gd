extends Node2D
# Pick up as many coins as you can. Each lies in the other half of the yard than the last.

const REACH = 14.0

var coin := Vector2():
	set(place):
		coin = place
		queue_redraw()


func _ready() -> void:
	$Playmimic.enter_level("yard")
	_drop_coin()


func _physics_process(_delta: float) -> void:
	if $Walker.position.distance_to(coin) < REACH:
		$Playmimic.add_score(1)
		$Playmimic.note("coin")
		_drop_coin()


func _draw() -> void:
	draw_rect(Rect2(2, 2, 396, 296), Color.BURLYWOOD, false, 4.0)
	draw_circle(coin, 6, Color.GOLD)
	for tree in $Trees.get_children():
		draw_circle(tree.position, tree.shape.radius, Color.DARK_GREEN)


# With these two, the explorer goes back to a situation without a replay.
func playmimic_save() -> Array:
	return [coin, $Walker.position, $Walker.velocity]


func playmimic_restore(saved: Array) -> void:
	coin = saved[0]
	$Walker.position = saved[1]
	$Walker.velocity = saved[2]


func _drop_coin() -> void:
	var side := -1 if $Walker.position.x > 200 else 1
	coin = Vector2(200 + side * randf_range(130, 175), randf_range(25, 275))
