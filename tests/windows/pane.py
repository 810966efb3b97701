"""A window that prints what it is sent. Space sets off its quirk."""

import ctypes
import os
import subprocess
import sys
import time
from itertools import cycle

os.environ["SDL_VIDEO_WINDOW_POS"] = "173,91"

import pygame
import win32con
import win32gui


def be_a_ghost(takes_focus):
    """As the desktop's own process shows one: in the hung window's place, where it fades."""
    kind = win32gui.WNDCLASS()
    kind.lpszClassName, kind.lpfnWndProc = "Ghost", {}
    names = win32gui.RegisterClass(kind), "Pane (Not Responding)"
    ghost = win32gui.CreateWindow(*names, win32con.WS_POPUP, 173, 91, 640, 480, 0, 0, 0, None)
    win32gui.ShowWindow(ghost, win32con.SW_SHOWNA)
    if takes_focus:
        ctypes.windll.user32.SetForegroundWindow(ghost)
    canvas = win32gui.GetDC(ghost)
    for shade in cycle(map(win32gui.CreateSolidBrush, range(0, 1 << 24, 0x0F0F0F))):
        win32gui.FillRect(canvas, (0, 0, 640, 480), shade)
        win32gui.PumpWaitingMessages()
        time.sleep(0.1)


def hang(window, seconds):
    """Wine has no ghosts, so the window hides itself when Windows would hide it."""
    time.sleep(5)
    win32gui.ShowWindow(window, win32con.SW_HIDE)
    ghost = subprocess.Popen([sys.executable, __file__, "ghost"])
    time.sleep(seconds)
    ghost.kill()
    ghost.wait()
    win32gui.ShowWindow(window, win32con.SW_SHOW)
    ctypes.windll.user32.SetForegroundWindow(window)


def set_off(quirk, window):
    match quirk:
        case "crashes":
            ctypes.windll.kernel32.CreateThread(None, 0, ctypes.c_void_p(8), None, 0, None)
            time.sleep(1000)
        case "hangs":
            hang(window, 1000)
        case "hangs and keeps the focus":
            time.sleep(5)
            subprocess.run([sys.executable, __file__, "ghost without focus"])
        case "stalls":
            hang(window, 3)
        case "is closed as hung":
            os._exit(0xCFFFFFFF - (1 << 32))
        case "is minimised":
            win32gui.ShowWindow(window, win32con.SW_MINIMIZE)


def play(quirk):
    pygame.display.init()
    screen = pygame.display.set_mode((640, 480))
    pygame.display.set_caption("Pane")
    names = {getattr(pygame, name): name[6:] for name in dir(pygame) if name[:6] == "KSCAN_"}
    print("ready →")
    for frame in range(1 << 30):
        for event in pygame.event.get():
            if event.type == pygame.KEYDOWN:
                print("key", names[event.scancode])
                if event.key == pygame.K_SPACE:
                    set_off(quirk, pygame.display.get_wm_info()["window"])
                    quirk = None
            if event.type == pygame.MOUSEBUTTONDOWN:
                print("button", event.button, *event.pos)
        print("at {},{}".format(*pygame.mouse.get_pos()))
        screen.fill("blue")
        screen.fill("red", (0, 0, 40, 40))
        screen.fill("white", (frame * 8 % 600, 200, 40, 40))
        pygame.display.flip()
        time.sleep(1 / 20)


if sys.argv[1].startswith("ghost"):
    be_a_ghost(takes_focus=sys.argv[1] == "ghost")
play(sys.argv[1])
