extends Node2D
# Pick up as many coins as you can. Each lies in the other half of the yard than the last.

const REACH = 14.0

var coin := Vector2()


func _ready() -> void:
	_drop_coin()


func _physics_process(_delta: float) -> void:
	if $Walker.position.distance_to(coin) < REACH:
		$Playmimic.add_score(1)
		$Playmimic.note("coin")
		_drop_coin()


func _draw() -> void:
	draw_rect(Rect2(2, 2, 396, 296), Color.burlywood, false, 4.0)
	draw_circle(coin, 6, Color.gold)
	for tree in $Trees.get_children():
		draw_circle(tree.position, tree.shape.radius, Color.darkgreen)


func _drop_coin() -> void:
	var side = -1 if $Walker.position.x > 200 else 1
	coin = Vector2(200 + side * rand_range(130, 175), rand_range(25, 275))
	update()
