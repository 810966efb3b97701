"""A program that knows nothing of playmimic: a dot in a window, which prints what it is sent."""

import os
import sys
import time

os.environ["SDL_VIDEO_WINDOW_POS"] = "173,91"

import pygame

WIDTH, HEIGHT, MARK = 320, 240, 16
CORNERS = {(0, 0): "red", (1, 0): "green", (0, 1): "blue", (1, 1): "yellow"}


def main(*quirks):
    pygame.display.init()
    screen = pygame.display.set_mode((WIDTH, HEIGHT))
    x, frames, is_in_menu = 0, 0, "menu" in quirks
    if "logs" in quirks:
        sys.stdout = open("game.log", "a", buffering=1)  # noqa: PTH123, SIM115
    print("ready")
    if "frozen" in quirks:
        time.sleep(1000)
    while True:
        for event in pygame.event.get():
            if event.type in (pygame.KEYDOWN, pygame.KEYUP):
                print("down" if event.type == pygame.KEYDOWN else "up", pygame.key.name(event.key))
            if event.type == pygame.MOUSEBUTTONDOWN and event.pos[0] > 0.7 * WIDTH:
                is_in_menu = False
            if event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
                print("button", *event.pos)
        keys = pygame.key.get_pressed()
        x += 0 if is_in_menu else 3 * (keys[pygame.K_RIGHT] - keys[pygame.K_LEFT])
        x = min(x, 150) if "wall" in quirks else x
        print(f"at {x},5")
        if x > 60 and "wins" in quirks:
            print("You win!")
        screen.fill("black")
        for stripe in range(-1, 4):
            screen.fill("grey", (stripe * 100 + x % 100, 0, 50, HEIGHT))
        screen.fill("white", (150, 0, 4, 4 + frames % 5 * ("idle" not in quirks)))
        for (right, down), colour in CORNERS.items():
            screen.fill(colour, (right * (WIDTH - MARK), down * (HEIGHT - MARK), MARK, MARK))
        if x < 60 or "stalls" not in quirks:
            pygame.display.flip()
        if x > 60 and "labours" in quirks:
            print("Entering the mine\nERROR: no lamp")
            time.sleep(0.25)
        if x > 60 and "complains" in quirks:
            print("FATAL: the save file is corrupt")
        if x > 60 and "freezes" in quirks:
            time.sleep(1000)
        if x > 60 and "aborts" in quirks:
            os.abort()
        frames += 1
        time.sleep(1 / 30)


main(*sys.argv[1:])
