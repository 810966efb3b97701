"""A scripted player at Doom's keyboard and mouse, who works through the X server."""

import random
import subprocess

from tests.display import need


def play_until(is_over):
    """Walks, turns and shoots at random."""
    rng = random.Random(0)
    while not is_over():
        key, turn = rng.choice(["Up", "Up", "Up", "Control_R", "Left"]), rng.randint(-30, 60)
        words = f"keydown {key} sleep 0.3 mousemove_relative -- {turn} 0 sleep 0.2 keyup {key}"
        subprocess.run([need("xdotool"), *words.split()], check=True)
