"""Keeping secrets and the user's home folder out of files, which people attach to tickets."""

import json
import os
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeAlias
from urllib.parse import quote

from pydantic import AfterValidator, JsonValue, PlainSerializer

SECRET = "[secret]"  # It needs no escape in JSON, XML or HTML.

_HOME = "[home]"  # In an option, where a ~ may be the user's own.

_WORDS = "token|secret|pass(?:word|wd|phrase)|credentials?|auth(?:orization)?|cookie|jwt|dsn|ticket"
_KEYS = "api|access|secret|private|licen[cs]e|auth|session|signing|client|app|steam|cd|encryption"
_SECRET_WORD = rf"(?:{_WORDS}|(?:{_KEYS})[-_]?key|_pwd?|_pass)"
_SECRET_NAME = re.compile(rf"{_SECRET_WORD}$")
_LIKELY_SECRET_NAME = re.compile(rf"{_SECRET_WORD}(?:_|s$)")
_LOOKS_RANDOM = re.compile(r"[^\W_]{16}|(?=[^\W_]*\d[^\W\d_])[^\W_]{8}")  # unlike "forest_01"
_EMBEDDED = re.compile(
    rf"""(?: ://[^/\s:@]*:(?=[^/\s@]+@) | ://(?=[^/\s:@]{{12,}}@)  # a password, or a token alone
    | {_SECRET_WORD}= | (?<!\S)-[\w-]*{_SECRET_WORD}\ +(?!-) | bearer\  ) ([^\s&@"']+)""",
    re.IGNORECASE | re.VERBOSE,
)
# A game has tokens and secrets of its own, whose values are short.
_MIN_DIGITS, _MIN_UNNAMED_LENGTH = 4, 12
_MIN_SUBSTRING_LENGTH = 8  # A shorter one may be there by chance.

_known: set[str] = set()


def remember_secrets(options: Mapping[str, Any]) -> None:
    """From now on `scrub` hides them in this process, with those of its environment."""
    inherited = (value for name, value in os.environ.items() if _SECRET_NAME.search(name.lower()))
    found = {value for value in inherited if len(value) >= _MIN_UNNAMED_LENGTH}

    def gather(value: Any, name: str) -> None:
        found.update([str(value)] if _is_secret(name, value) else _EMBEDDED.findall(str(value)))

    _map_leaves(gather, options)
    for secret in found - {SECRET}:
        spellings = quote(secret, safe=""), json.dumps(secret)[1:-1], repr(secret)[1:-1]
        _known.update({secret, " ".join(secret.split()), *spellings} - {""})


def scrub(text: str) -> str:
    return without_home(without_secrets(text))


def without_secrets(text: str) -> str:
    for secret in sorted(_known, key=len, reverse=True):
        if len(secret) >= _MIN_SUBSTRING_LENGTH:
            text = text.replace(secret, SECRET)
        else:
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", SECRET, text)
    return text


def without_home(text: str, mark: str = "~") -> str:
    for home in {Path.home(), Path.home().resolve()}:
        if home.name:
            # JSON doubles a backslash.
            pattern = r"(?:/|\\+)".join(map(re.escape, re.split(r"[/\\]", str(home))))
            whole = rf"(?<![\w.+~-]){pattern}(?![\w+-]|\.\w)(?=/(\w+)|)"
            text = re.sub(whole, partial(_marked, home, mark), text)
    return text


def _marked(home: Path, mark: str, found: re.Match[str]) -> str:
    """Godot's node paths begin with /root too, which is the home in most containers."""
    is_a_node = home == Path("/root") and found[1] and found[1][0].isupper()
    return found[0] if is_a_node else mark


def masked(options: Mapping[str, Any]) -> dict[str, Any]:
    """As they may be stored and shown."""

    def mask(value: Any, name: str) -> Any:
        if _is_secret(name, value):
            return SECRET
        if not isinstance(value, str):
            return value
        hidden = _EMBEDDED.sub(lambda found: found[0][: -len(found[1])] + SECRET, value)
        return without_home(hidden, _HOME)

    return dict(_map_leaves(mask, options))


def missing_secrets(options: Mapping[str, Any]) -> str:
    """What to add to a call, for the stored options that a secret was taken out of."""
    keys = (key for key, value in options.items() if SECRET in json.dumps(value))
    return " ".join(f"--set {key}=..." for key in keys)


def _map_leaves(change: Callable[[Any, str], Any], value: Any, name: str = "") -> Any:
    """With `change` done to each plain value, and the name that it goes by."""
    if isinstance(value, Mapping):
        is_named = _SECRET_NAME.search(_snake_case(name))  # Then all that is in it is secret.
        return {
            key: _map_leaves(change, one, name if is_named else key) for key, one in value.items()
        }
    if isinstance(value, list | tuple):
        # In a command, a value is named by the flag before it.
        flags = (one if isinstance(one, str) and one.startswith("-") else name for one in value)
        return [_map_leaves(change, *each) for each in zip(value, [name, *flags], strict=False)]
    return change(value, name)


def _snake_case(name: str) -> str:
    return "_" + re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name).lower()


def _is_secret(name: str, value: Any) -> bool:
    words = _snake_case(name)
    if not isinstance(value, str):
        is_code = type(value) is int and len(str(value)) >= _MIN_DIGITS
        return is_code and bool(_SECRET_NAME.search(words))
    return bool(
        (value and _SECRET_NAME.search(words))
        or (len(value) >= _MIN_UNNAMED_LENGTH and _LIKELY_SECRET_NAME.search(words))
        or (words.endswith("key") and _LOOKS_RANDOM.search(value))
    )


def _with_home(name: str) -> str:
    return f"{Path.home()}{name[1:]}" if re.match(r"~($|[/\\])", name) else name


def _as_given(options: dict[str, Any]) -> Any:
    def restore(value: Any, name: str) -> Any:
        return value.replace(_HOME, str(Path.home())) if isinstance(value, str) else value

    return _map_leaves(restore, options)


# Fields of stored models. All but a log are whole in memory, and hidden when they are written.
Options: TypeAlias = Annotated[
    dict[str, JsonValue], AfterValidator(_as_given), PlainSerializer(masked, when_used="json")
]
Name: TypeAlias = Annotated[
    str,
    AfterValidator(_with_home),
    PlainSerializer(lambda name: without_home(name), when_used="json"),
]
Location: TypeAlias = Annotated[
    Path,
    AfterValidator(lambda path: Path(_with_home(str(path)))),
    PlainSerializer(lambda path: without_home(str(path)), when_used="json"),
]
Log: TypeAlias = Annotated[str, AfterValidator(scrub)]  # also when an older file is read
