"""A program with a window, which knows nothing of playmimic: walk an orchard and pick apples.

Its arguments are the seed, the random stream and the changes. It logs to SEED.log.
"""

import json
import logging
import math
import random
import sys

import gymnasium
import numpy as np
import pygame
from changes import Changed

WIDTH, HEIGHT, VIEW, SPEED, REACH = 640, 480, (240, 180), 4.0, 36
GRASS, SOIL = [(88, 150, 72), (98, 162, 80)], (160, 125, 85)
PATH = [(80, 80), (480, 80), (480, 320), (80, 320)]


class Orchard(gymnasium.Env):
    def __init__(self, stream):
        self.metadata, self.stream = {"render_fps": 30}, stream
        self.land = pygame.Surface((WIDTH, HEIGHT))
        for x, y in np.ndindex(WIDTH // 40, HEIGHT // 40):
            self.land.fill(GRASS[(x + y) % 2], (40 * x, 40 * y, 40, 40))
        pygame.draw.lines(self.land, SOIL, True, PATH, 36)
        dice = random.Random(0)
        for _ in range(40):
            tree = dice.randrange(WIDTH), dice.randrange(HEIGHT)
            pygame.draw.circle(self.land, (35, 95, 50), tree, dice.randint(8, 15))

    def reset(self, *, seed=None, options=None):
        dice = random.Random(f"{self.stream} {seed}")
        spots = [(160, 80), (260, 80), (360, 80), (480, 130), (480, 230), (400, 320)]
        self.apples = [(x + dice.gauss(0, 5), y + dice.gauss(0, 5)) for x, y in spots]
        self.place = PATH[0]
        return self.look(is_picking=False), {"position": self.place}

    def step(self, action):
        x = self.place[0] + SPEED * (int(action["right"]) - int(action["left"]))
        y = self.place[1] + SPEED * (int(action["down"]) - int(action["up"]))
        self.place = min(max(x, 8), WIDTH - 8), min(max(y, 8), HEIGHT - 8)
        near = [apple for apple in self.apples if math.dist(apple, self.place) < REACH]
        picked = near if action["space"] else []
        self.apples = [apple for apple in self.apples if apple not in picked]
        info = {"position": self.place, "events": ["apple"] * len(picked)}
        return self.look(action["space"]), len(picked), False, False, info

    def look(self, is_picking):
        camera = pygame.Rect((0, 0), VIEW).move_to(center=self.place).clamp(self.land.get_rect())
        view, corner = self.land.subsurface(camera).copy(), pygame.Vector2(camera.topleft)
        for apple in self.apples:
            pygame.draw.circle(view, (215, 45, 40), apple - corner, 5)
        pygame.draw.circle(view, (245, 240, 225), self.place - corner, 8)
        if is_picking:
            pygame.draw.circle(view, (245, 215, 90), self.place - corner, REACH, 3)
        return {"rgb": pygame.surfarray.array3d(view).swapaxes(0, 1)}


def main(seed, stream, changes):
    journal = logging.getLogger("journal")
    journal.addHandler(logging.FileHandler(f"{seed}.log"))
    journal.setLevel(logging.INFO)
    sys.stdout.reconfigure(line_buffering=True)
    pygame.display.init()
    screen, clock, score = pygame.display.set_mode(VIEW), pygame.time.Clock(), 0
    game = Changed(Orchard(stream), json.loads(changes))
    game.reset(seed=int(seed))
    while not any(event.type == pygame.QUIT for event in pygame.event.get()):
        held = pygame.key.get_pressed()
        keys = "left", "right", "up", "down", "space", "t"
        action = {key: held[pygame.key.key_code(key)] for key in keys}
        observation, reward, _, _, info = game.step(action)
        pygame.surfarray.blit_array(screen, observation["rgb"].swapaxes(0, 1))
        pygame.display.flip()
        score += reward
        journal.info("at %d,%d with score %d", *info["position"], score)
        for event in info["events"]:
            journal.info("picked an %s", event)
        clock.tick(game.metadata["render_fps"])


if __name__ == "__main__":
    main(*sys.argv[1:])
