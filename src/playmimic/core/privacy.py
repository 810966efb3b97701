"""Keeping secrets and the user's home folder out of files, which people attach to tickets."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeAlias
from urllib.parse import quote

from pydantic import AfterValidator, JsonValue, PlainSerializer

SECRET = "[secret]"  # It needs no escape in JSON, XML or HTML.

_WORDS = "token|secret|pass(?:word|wd|phrase)|credentials?|auth(?:orization)?|cookie|jwt|dsn|ticket"
_KEYS = "api|access|secret|private|licen[cs]e|auth|session|signing|client|app|steam|cd|encryption"
_SECRET_WORD = rf"(?:{_WORDS}|(?:{_KEYS})_?key|_pwd?|_pass)"
_NAMES_ONE = re.compile(rf"{_SECRET_WORD}$")
_MAY_NAME_ONE = re.compile(rf"{_SECRET_WORD}_")
_ANY_KEY = re.compile(r"key$")  # unless it is a key of the keyboard, or of a door
_INSIDE = re.compile(
    rf"(?:://[^/\s:@]*:(?=[^/\s@]+@)|(?:{_WORDS}|(?:{_KEYS})[-_]?key)=|bearer )([^\s&@\"']+)",
    re.IGNORECASE,
)
# A game has tokens and secrets of its own, whose values are short.
_SHORTEST_NUMBER, _SHORTEST_UNNAMED = 4, 12
_SHORTEST_INSIDE_A_WORD = 8  # A shorter one may be there by chance.

_known: set[str] = set()


def remember_secrets(options: Mapping[str, Any]) -> None:
    """From now on `scrub` hides them in this process, with those of its environment."""
    inherited = (value for name, value in os.environ.items() if _NAMES_ONE.search(name.lower()))
    long = (value for value in inherited if len(value) >= _SHORTEST_UNNAMED)
    for secret in {*_secrets(dict(options)), *long} - {SECRET}:
        spellings = quote(secret, safe=""), json.dumps(secret)[1:-1], repr(secret)[1:-1]
        _known.update({secret, " ".join(secret.split()), *spellings} - {""})


def scrub(text: str) -> str:
    return without_home(without_secrets(text))


def without_secrets(text: str) -> str:
    for secret in sorted(_known, key=len, reverse=True):
        if len(secret) >= _SHORTEST_INSIDE_A_WORD:
            text = text.replace(secret, SECRET)
        else:
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", SECRET, text)
    return text


def without_home(text: str) -> str:
    for home in {Path.home(), Path.home().resolve()}:
        if home.name:
            pattern = r"[/\\]+".join(map(re.escape, re.split(r"[/\\]", str(home))))
            text = re.sub(rf"(?<![\w.+~-]){pattern}(?![\w+-]|\.\w)", "~", text)
    return text


def with_home(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: with_home(each) for key, each in value.items()}
    if isinstance(value, list):
        return [with_home(each) for each in value]
    if isinstance(value, Path):
        return Path(with_home(str(value)))
    return f"{Path.home()}{value[1:]}" if re.match(r"~($|[/\\])", str(value)) else value


def masked(value: Any, name: str = "") -> Any:
    """Options as they may be stored and shown."""
    if _is_secret(name, value):
        return SECRET
    if isinstance(value, Mapping):
        return {key: masked(each, key) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [masked(each, flag) for flag, each in _flagged(value, name)]
    if isinstance(value, str):
        return without_home(_INSIDE.sub(lambda found: found[0][: -len(found[1])] + SECRET, value))
    return value


def withheld(options: Mapping[str, Any]) -> list[str]:
    """The stored options that a secret was taken out of."""
    return [key for key, value in options.items() if SECRET in json.dumps(value)]


def _secrets(value: Any, name: str = "") -> Iterator[str]:
    if _is_secret(name, value):
        yield str(value)
    elif isinstance(value, Mapping):
        for key, each in value.items():
            yield from _secrets(each, key)
    elif isinstance(value, list | tuple):
        for flag, each in _flagged(value, name):
            yield from _secrets(each, flag)
    elif isinstance(value, str):
        yield from _INSIDE.findall(value)


def _flagged(words: list[Any] | tuple[Any, ...], name: str) -> Iterator[tuple[str, Any]]:
    """In a command, a value is named by the flag before it."""
    for before, word in zip([None, *words], words, strict=False):
        yield before if str(before).startswith("-") and isinstance(before, str) else name, word


def _is_secret(name: str, value: Any) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name).lower()
    if isinstance(value, str) and value:
        is_long = len(value) >= _SHORTEST_UNNAMED
        if _ANY_KEY.search(words) and len(value) >= _SHORTEST_INSIDE_A_WORD:
            return not re.fullmatch(r"[A-Za-z_ ]{,15}", value) or bool(_NAMES_ONE.search(words))
        return bool(_NAMES_ONE.search(f"_{words}") or (is_long and _MAY_NAME_ONE.search(words)))
    is_code = type(value) is int and len(str(value)) >= _SHORTEST_NUMBER
    return is_code and bool(_NAMES_ONE.search(f"_{words}"))


# Fields of stored models. All but a log are whole in memory, and hidden when they are written.
Options: TypeAlias = Annotated[
    dict[str, JsonValue],
    AfterValidator(with_home),
    PlainSerializer(lambda options: masked(options), when_used="json"),
]
Name: TypeAlias = Annotated[
    str, AfterValidator(with_home), PlainSerializer(without_home, when_used="json")
]
Location: TypeAlias = Annotated[
    Path,
    AfterValidator(with_home),
    PlainSerializer(lambda path: without_home(str(path)), when_used="json"),
]
Log: TypeAlias = Annotated[str, AfterValidator(scrub)]  # also when an older file is read
