"""The columns of the roguelike's action features, each named as it reads after "likes"."""

_names: list[str] = []


def _column(name: str) -> int:
    _names.append(name)
    return len(_names) - 1


EXIT = _column("being near the exit")
CLOSEST_ZOMBIE = _column("being near the closest zombie")
ZOMBIES = _column("being near the zombies on average")
CLOSEST_FOOD = _column("being near the closest food")
FOODS = _column("being near the food on average")
PAPERS = tuple(_names)

SHORTEST = _column("the shortest way to the exit")
HEEDLESS = _column("the shortest way to the exit were there no zombies")
WARY = _column("a way to the exit that keeps clear of zombies")
VERY_WARY = _column("a way to the exit that keeps far from zombies")
CROW = _column("heading for the exit as the crow flies")
LONGER_GAP = _column("closing the longer gap to the exit")
GIVES_UP = _column("heading for the exit after some going back and forth")
GIVES_UP_LATE = _column("heading for the exit after much going back and forth")
PASSES_FOOD = _column("heading for the exit while food is close by")
TAKES_EXIT = _column("taking the exit")

EATS = _column("eating")
# Of each kind of food, the closest counts.
TO_FOOD = _column("heading for any food")
TO_FOOD_HUNGRY = _column("heading for food when hungry")
TO_ON_THE_WAY = _column("heading for food that is almost on the way")
TO_WORTHWHILE = _column("heading for food that is worth its detour")
TO_UNGUARDED = _column("heading for food with a short detour that no zombie guards")
TO_SODA = _column("heading for a soda close by")
TO_FOOD_AS_CROW = _column("heading for food close by as the crow flies")

BITTEN = _column("being bitten at once")
BITTEN_SOON = _column("a bite that cannot be dodged in the next move")
NEXT_TO_ZOMBIE = _column("ending next to a zombie")
FLEES = _column("getting away from a zombie close by")
PANICS = _column("getting away from a zombie in the next tile")
DIES = _column("dying")

REPEATS = _column("repeating the last move")
TURNS_BACK = _column("turning back")
STARTS_CHOP = _column("starting to chop")
CHOPS_ON = _column("going on chopping")
RETURNS = _column("going back to a tile")
RETURNS_AGAIN = _column("going back to a tile again and again")
NAMES = tuple(_names)
