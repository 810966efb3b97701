"""playmimic's command with SDL's virtual gamepad, which only the process that has it can see.

Standard input works the pad: "plug", "unplug", "axis NUMBER VALUE" and "button NUMBER 0|1".
"""

import ctypes
import sys
import threading

import psutil

from playmimic.cli.main import main

GAME_CONTROLLER, AXES, BUTTONS, HATS = 1, 6, 15, 0


def work_the_pad():
    sdl = pad = None
    for command in sys.stdin:
        if sdl is None:
            loaded = (part.path for part in psutil.Process().memory_maps())
            sdl = ctypes.CDLL(next(path for path in loaded if "libSDL2-" in path))
            sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
        match command.split():
            case ["plug"]:
                place = sdl.SDL_JoystickAttachVirtual(GAME_CONTROLLER, AXES, BUTTONS, HATS)
                pad = ctypes.c_void_p(sdl.SDL_JoystickOpen(place))
            case ["unplug"]:
                sdl.SDL_JoystickDetachVirtual(place)
            case ["axis", number, value]:
                sdl.SDL_JoystickSetVirtualAxis(pad, int(number), round(float(value) * 32767))
            case ["button", number, down]:
                sdl.SDL_JoystickSetVirtualButton(pad, int(number), int(down))
            case _:
                sys.exit(f"no such command: {command}")


if __name__ == "__main__":
    threading.Thread(target=work_the_pad, daemon=True).start()
    main()
