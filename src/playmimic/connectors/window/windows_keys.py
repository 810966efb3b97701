"""From a key's X name to its virtual-key code on Windows, and what is sent and heard for it."""

import win32api

KEYPAD_ENTER = 0x10D  # Windows gives it Return's code, and tells it by the flag "extended".
_RETURN = 0x0D
# With Num Lock off, a key of the keypad has the code of a namesake, but is not extended.
_KEYPAD = {
    "insert": (0x60, 0x2D), "end": (0x61, 0x23), "down": (0x62, 0x28), "next": (0x63, 0x22),
    "page_down": (0x63, 0x22), "left": (0x64, 0x25), "begin": (0x65, 0x0C), "right": (0x66, 0x27),
    "home": (0x67, 0x24), "up": (0x68, 0x26), "prior": (0x69, 0x21), "page_up": (0x69, 0x21),
    "delete": (0x6E, 0x2E),
}  # fmt: skip
_ON_THE_KEYPAD = {namesake: code for code, namesake in _KEYPAD.values()}
_EXTENDED_KEYS = {
    **{name: namesake for name, (_, namesake) in _KEYPAD.items() if name != "begin"},
    "control_r": 0xA3, "alt_r": 0xA5, "iso_level3_shift": 0xA5, "super_l": 0x5B, "super_r": 0x5C,
    "menu": 0x5D, "print": 0x2C, "num_lock": 0x90, "kp_divide": 0x6F, "kp_enter": KEYPAD_ENTER,
}  # fmt: skip
_KEYS = {
    "return": _RETURN, "escape": 0x1B, "space": 0x20, "tab": 0x09, "backspace": 0x08, "pause": 0x13,
    "shift_l": 0xA0, "shift_r": 0xA1, "control_l": 0xA2, "alt_l": 0xA4, "caps_lock": 0x14,
    "scroll_lock": 0x91, "kp_multiply": 0x6A, "kp_add": 0x6B, "kp_subtract": 0x6D,
    "kp_decimal": 0x6E, "kp_separator": 0x6E,
    **{f"f{number}": 0x6F + number for number in range(1, 25)},
    **{f"kp_{number}": 0x60 + number for number in range(10)},
    **{f"kp_{name}": code for name, (code, _) in _KEYPAD.items()},
    **_EXTENDED_KEYS,
}  # fmt: skip
_SIGNS = {
    "exclam": "!", "quotedbl": '"', "numbersign": "#", "dollar": "$", "percent": "%",
    "ampersand": "&", "apostrophe": "'", "quoteright": "'", "parenleft": "(", "parenright": ")",
    "asterisk": "*", "plus": "+", "comma": ",", "minus": "-", "period": ".", "slash": "/",
    "colon": ":", "semicolon": ";", "less": "<", "equal": "=", "greater": ">", "question": "?",
    "at": "@", "bracketleft": "[", "backslash": "\\", "bracketright": "]", "asciicircum": "^",
    "underscore": "_", "grave": "`", "quoteleft": "`", "braceleft": "{", "bar": "|",
    "braceright": "}", "asciitilde": "~",
}  # fmt: skip
# For a layout that has no such sign, as the Russian one has no brackets.
_ON_A_US_KEYBOARD = {"`": 0xC0, "[": 0xDB, "\\": 0xDC, "]": 0xDD, "'": 0xDE}
# These are in one place on every keyboard, and MapVirtualKey is not to be relied on for them.
_SCAN_CODES = {
    0x60: 0x52, 0x61: 0x4F, 0x62: 0x50, 0x63: 0x51, 0x64: 0x4B, 0x65: 0x4C, 0x66: 0x4D, 0x67: 0x47,
    0x68: 0x48, 0x69: 0x49, 0x6E: 0x53, _KEYS["pause"]: 0x45, _KEYS["print"]: 0x37,
}  # fmt: skip


def code_of(name: str) -> int | None:
    """As under X, a sign means the key that types it in the user's layout."""
    if code := _KEYS.get(name.casefold()):
        return code
    if len(sign := _SIGNS.get(name.casefold(), name)) != 1 or not sign.isprintable():
        return None
    if sign.isascii() and sign.isalnum():
        return ord(sign.upper())
    found = win32api.VkKeyScan(sign) if ord(sign) <= 0xFFFF else -1
    return _ON_A_US_KEYBOARD.get(sign) if found == -1 else found & 0xFF


def as_sent(code: int) -> tuple[int, int, bool]:
    """The virtual key, the scan code that games with raw input go by, and if it is extended."""
    virtual = code & 0xFF
    scan = _SCAN_CODES.get(code) or win32api.MapVirtualKey(virtual, 0) & 0xFF
    return virtual, scan, code in _EXTENDED_KEYS.values()


def as_heard(virtual: int, is_extended: bool) -> int:
    if is_extended:
        return KEYPAD_ENTER if virtual == _RETURN else virtual
    return _ON_THE_KEYPAD.get(virtual, virtual)
