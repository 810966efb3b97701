"""Small turn-based games, each of which keeps its state in another way."""

from collections import Counter
from dataclasses import dataclass
from types import SimpleNamespace

import gymnasium
import numpy as np
from gymnasium import spaces

STEPS = (-1, 0), (0, 1), (1, 0), (0, -1)
RESTART, UNDO = 4, 5


def cells(level, signs):
    rows = enumerate(level.splitlines())
    return {(y, x) for y, row in rows for x, sign in enumerate(row) if sign in signs}


def beside(cell, move):
    return cell[0] + STEPS[move][0], cell[1] + STEPS[move][1]


class Crates(gymnasium.Env):
    """Sokoban as a studio might write it: it shows only features, rewards only the win, counts
    moves, pushes and visits, and has a restart and an undo."""

    metadata = {"turn_based": True, "max_steps": 300}
    action_space = spaces.Discrete(6)
    observation_space = spaces.Dict(
        action_features=spaces.Box(0, 1, (6, 3)), action_mask=spaces.MultiBinary(6)
    )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        level = (options or {}).get("level", "#####\n#@$.#\n#####")
        self.walls, self.goals = cells(level, "#"), cells(level, ".*+")
        self.start = min(cells(level, "@+")), frozenset(cells(level, "$*"))
        self.now = SimpleNamespace(player=self.start[0], boxes=set(self.start[1]), pushes=0)
        self.moves, self.last, self.visits, self.history = 0, None, Counter(), []
        return self.look()

    def step(self, action):
        now, before = self.now, (self.now.player, frozenset(self.now.boxes))
        if action >= RESTART:
            back = self.history.pop() if action == UNDO and self.history else self.start
            now.player, now.boxes = back[0], set(back[1])
            self.history = self.history if action == UNDO else []
        elif self.is_legal(action):
            self.history.append(before)
            now.player = beside(now.player, action)
            if now.player in now.boxes:
                now.boxes ^= {now.player, beside(now.player, action)}
                now.pushes += 1
        self.moves, self.last = self.moves + 1, int(action)
        self.visits[now.player] += 1
        (observation, info), has_won = self.look(), now.boxes == self.goals
        return (
            observation,
            float(has_won),
            has_won,
            False,
            info | ({"won": True} if has_won else {}),
        )

    def is_legal(self, move):
        cell, boxes = beside(self.now.player, move), self.now.boxes
        return cell not in self.walls and (
            cell not in boxes or beside(cell, move) not in self.walls | boxes
        )

    def look(self):
        features, mask = np.zeros((6, 3), np.float32), np.ones(6, np.int8)
        for move in range(4):
            mask[move], cell = self.is_legal(move), beside(self.now.player, move)
            places = cell in self.now.boxes and beside(cell, move) in self.goals
            features[move] = move == self.last, places, self.visits[cell] > 0
        return {"action_features": features, "action_mask": mask}, {"position": self.now.player}


class Maze(gymnasium.Env):
    """Walk from @ to E, and not onto x. Its subclasses change a rule each."""

    metadata = {"turn_based": True, "max_steps": 400}
    action_space, observation_space = spaces.Discrete(4), spaces.Box(0, 99, (2,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.text = options["level"]
        self.grid = [list(row) for row in self.text.splitlines()]
        self.player, self.moves = min(cells(self.text, "@")), 0
        return np.float32(self.player), {"position": self.player}

    def step(self, action):
        self.moves += 1
        y, x = cell = beside(self.player, action)
        if self.enters(self.grid[y][x]):
            self.player = cell
        tile = self.grid[self.player[0]][self.player[1]]
        has_won, has_lost = self.wins(tile), self.loses(tile)
        info = {"position": self.player} | ({"won": has_won} if has_won or has_lost else {})
        return np.float32(self.player), 0.0, has_won or has_lost, False, info

    def enters(self, tile):
        return tile not in "#D"

    def wins(self, tile):
        return tile == "E"

    def loses(self, tile):
        return tile == "x"


class Lever(Maze):
    """L takes the doors out of a grid that seems never to change."""

    def enters(self, tile):
        for row in self.grid if tile == "L" else ():
            row[:] = [sign.replace("D", " ") for sign in row]
        return super().enters(tile)


class LateDoor(Maze):
    def enters(self, tile):
        return super().enters(tile) or (tile == "D" and self.moves > 100)


class Painter(Maze):
    """Won by treading on every tile, which looks just like a record of the past."""

    def reset(self, **given):
        self.painted = set()
        return super().reset(**given)

    def wins(self, tile):
        self.painted.add(self.player)
        return self.painted >= cells(self.text, " ")


class Slippery(Maze):
    def loses(self, tile):
        return tile == "x" and self.np_random.random() < 0.9


class Fragile(Maze):
    def loses(self, tile):
        if tile == "x":
            raise KeyError("no such tile")
        return False


@dataclass
class Tiles:
    board: np.ndarray
    moves: int = 0


class Slider(gymnasium.Env):
    """The 5-puzzle, with no position and no mask."""

    metadata = {"turn_based": True}
    action_space, observation_space = spaces.Discrete(4), spaces.Box(0, 5, (2, 3), np.int64)

    def reset(self, *, seed=None, options=None):
        self.tiles = Tiles(np.array([*map(int, options["level"])]).reshape(2, 3))
        return self.tiles.board.copy(), {}

    def step(self, action):
        board = self.tiles.board
        y, x = other = beside(gap := tuple(np.argwhere(board == 0)[0]), action)
        if 0 <= y < 2 and 0 <= x < 3:
            board[gap], board[other] = board[other], 0
        self.tiles.moves += 1
        has_won = board.ravel().tolist() == [1, 2, 3, 4, 5, 0]
        return board.copy(), 0.0, has_won, False, {"won": True} if has_won else {}


class Silent(Maze):
    """It ends without saying whether that is a win."""

    def step(self, action):
        *result, info = super().step(action)
        return *result, {"position": info["position"]}


class Quarry(Maze):
    """D gives way after a dozen knocks, so a counter is part of the state."""

    def reset(self, **given):
        self.knocks = 0
        return super().reset(**given)

    def enters(self, tile):
        self.knocks += tile == "D"
        return super().enters(tile) or (tile == "D" and self.knocks > 12)


class Homesick(Maze):
    """A fifth move goes home, and keeps the key (L) that lies beyond a one-way gate (>)."""

    action_space = spaces.Discrete(5)

    def reset(self, **given):
        self.has_key = False
        return super().reset(**given)

    def step(self, action):
        if action == RESTART:
            self.player = min(cells(self.text, "@"))
            return np.float32(self.player), 0.0, False, False, {"position": self.player}
        self.is_going_right = action == 1
        return super().step(action)

    def enters(self, tile):
        self.has_key |= tile == "L"
        return {"D": self.has_key, ">": self.is_going_right, "#": False}.get(tile, True)


class Budget(Maze):
    """The match is cut after 8 moves, which the game does not declare."""

    def step(self, action):
        observation, reward, is_over, _, info = super().step(action)
        return observation, reward, is_over, self.moves == 8 and not is_over, info
