"""Pieces of sentences."""

import re
from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches


def quoted(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names) or "none"


def count(number: int, noun: str) -> str:
    plural = noun + ("es" if noun.endswith(("ch", "sh", "ss")) else "s")
    return f"{number:,} {noun if number == 1 else plural}"


def duration(seconds: float) -> str:
    if seconds < 120:
        return count(round(seconds), "second")
    if seconds < 7200:
        return f"{seconds / 60:.1f} minutes"
    return f"{seconds / 3600:.1f} hours"


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.0f} ms" if seconds >= 0.01 else f"{1000 * seconds:.2g} ms"


def printable(text: str) -> str:
    """A game's text, without what cannot be written as UTF-8 or would steer a terminal."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else "\ufffd" for letter in text)


def shortened(text: str, most: int) -> str:
    """Its first `most` letters at most, up to the end of a word, and a mark if any are left out."""
    if len(text) <= most:
        return text
    whole_words = re.match(r"(.+)[\s,;/\\(]", text[: most + 1], re.DOTALL)
    return f"{whole_words[1].rstrip(' ,;') if whole_words else text[:most]}..."


def level_in_words(name: str) -> str:
    name = shortened(printable(name), 60)
    if name.casefold().startswith("level"):
        return name
    return f"level {name}" if re.fullmatch(r"[\d.-]+", name) else f'level "{name}"'


def brief(value: object) -> str:
    """What a game or a player gave, to quote in an error."""
    return shortened(repr(value), 40)


def natural_key(name: str) -> list[tuple[int, str]]:
    """A key for sorting, by which level-2 comes before level-10."""
    parts = re.split(r"([0-9]{1,18})", name.casefold())
    return [(int(part), "") if place % 2 else (0, part) for place, part in enumerate(parts)]


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing where no name is close."""
    closest = get_close_matches(typed, list(known), n=1)
    return f' Did you mean "{closest[0]}"?' if closest else ""


def on_a_page(blocked: Collection[str], unread: Collection[str]) -> Iterator[str]:
    """What kept a web game from being tested in full."""
    if blocked:
        yield (
            f"The page's requests to other hosts were blocked: {', '.join(sorted(blocked))}. "
            "If the game needs one, name it in allow."
        )
    yield from (f"An expression never gave a value: {each}." for each in sorted(unread))
