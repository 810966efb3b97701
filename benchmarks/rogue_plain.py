"""Table 2's bot and a day of the roguelike in plain Python, with an A* search for each target."""

import heapq
import random

SIDE = 8
WEIGHTS = 1.6145191, -0.07409985, -0.0466128, 0.2423068, 0.0238249637
MOVES = (0, 1), (1, 0), (0, -1), (-1, 0)
MEALS, BITES = {"a": 10, "s": 20}, {"z": 10, "Z": 20}


class PlainDay:
    def __init__(self, tiles, food):
        cells = {(cell % SIDE, cell // SIDE): tile for cell, tile in enumerate(tiles)}
        self.food, self.turn = food, 0
        self.player, self.exit = (next(c for c, t in cells.items() if t == sign) for sign in "@E")
        self.floor = {cell for cell, tile in cells.items() if tile != "#"}
        self.sticks = {cell: 3 for cell, tile in cells.items() if tile == "="}
        self.meals = {cell: MEALS[tile] for cell, tile in cells.items() if tile in MEALS}
        self.zombies = [[cell, BITES[tile]] for cell, tile in cells.items() if tile in BITES]

    def play(self, dice: random.Random):
        """Returns whether it won, and its number of moves."""
        while self.food > 0 and self.player != self.exit:
            worth = {move: self.worth(move) for move in self.legal_moves()}
            self.step(dice.choice([move for move in worth if worth[move] == max(worth.values())]))
        return self.food > 0, self.turn

    def legal_moves(self):
        return [move for move in range(4) if self.is_open(self.aim(move))] or range(4)

    def worth(self, move):
        return sum(weight * sign for weight, sign in zip(WEIGHTS, self.features(move), strict=True))

    def features(self, move):
        player, sticks = self.after(move)

        def signs(targets):
            costs = [cost for to in targets if (cost := self.cost(player, to, sticks)) is not None]
            return (
                [0.1 / (min(costs) + 1), 0.1 / (sum(costs) / len(costs) + 1)] if costs else [0, 0]
            )

        zombies = [] if player == self.exit else [cell for cell, _ in self.zombies]
        return [signs([self.exit])[0] / 2, *signs(zombies), *signs(self.meals)]

    def cost(self, start, goal, sticks):
        zombies = {cell for cell, _ in self.zombies}
        best, queue = {start: 0}, [(0, 0, start)]
        while queue:
            _, cost, cell = heapq.heappop(queue)
            if cell == goal:
                return cost
            for dx, dy in MOVES if cell not in zombies else ():
                to = cell[0] + dx, cell[1] + dy
                through = cost + sticks.get(to, 1)
                if to in self.floor and through < best.get(to, 1000):
                    best[to] = through
                    ahead = abs(goal[0] - to[0]) + abs(goal[1] - to[1])
                    heapq.heappush(queue, (through + ahead, through, to))
        return None

    def aim(self, move):
        return self.player[0] + MOVES[move][0], self.player[1] + MOVES[move][1]

    def is_open(self, cell):
        return cell in self.floor and all(cell != at for at, _ in self.zombies)

    def after(self, move):
        """Where the player is after a move, and the sticks."""
        cell, sticks = self.aim(move), dict(self.sticks)
        if not self.is_open(cell):
            return self.player, sticks
        if sticks.get(cell, 1) > 1:
            sticks[cell] -= 1
            return self.player, sticks
        sticks.pop(cell, None)
        return cell, sticks

    def step(self, move):
        self.player, self.sticks = self.after(move)
        self.turn += 1
        self.food += self.meals.pop(self.player, 0) - 1
        if self.turn % 2 and self.food > 0 and self.player != self.exit:
            for zombie in self.zombies:
                (x, y), (to_x, to_y) = zombie[0], self.player
                cell = (
                    (x + (1 if to_x > x else -1), y)
                    if to_x != x
                    else (x, y + (1 if to_y > y else -1))
                )
                if cell == self.player:
                    self.food -= zombie[1]
                elif self.is_open(cell) and cell not in self.sticks:
                    zombie[0] = cell
