"""A person at play: bindings, input devices, and the window or terminal that they play in."""
