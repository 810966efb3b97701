"""summary.md: a few lines for a pull request or a chat message."""

import html
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from playmimic.core.words import count, printable, shortened
from playmimic.findings.finding import Finding

MARK = "### playmimic"  # with which every summary begins
_MAX_FINDINGS, _MAX_NOTES, _MAX_LENGTH = 10, 10, 300
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[-+#=]|(?<=^\d)[.)]")
# A host would make links, mentions and emoji of these, even behind a backslash.
_LIVE = re.compile(r"@(?=\w)|(?:#|\bGH-)(?=\d)|:(?=//|[\w+-]+:)|\bwww(?=\.)", re.IGNORECASE)
_WORD_JOINER = "\u2060"


class Entry(NamedTuple):
    finding: Finding
    title: str
    label: str
    command: str  # that replays it


def summary(
    subject: str, headline: str, lead: Sequence[str], entries: Sequence[Entry], notes: Sequence[str]
) -> str:
    """Of the findings, only the game's own faults are listed."""
    faults = [entry for entry in entries if entry.finding.blame == "game"]
    shown = faults[:_MAX_FINDINGS]
    others = len(entries) - len(shown)
    blocks = (
        f"{MARK}: {as_text(subject)}",
        f"**{as_text(headline)}**",
        "\n".join(f"- {as_text(sentence)}" for sentence in lead[:_MAX_NOTES]),
        "\n".join(_item(number, entry) for number, entry in enumerate(shown, start=1)),
        f"report.html has {count(others, 'more finding' if shown else 'finding')}." * bool(others),
        *map(as_text, notes[:_MAX_NOTES]),
    )
    return "\n\n".join(filter(None, blocks)) + "\n"


def on_unchecked(kinds: Collection[str]) -> list[str]:
    return [f"Not checked: {', '.join(kinds)}. report.html says why."] if kinds else []


def as_text(words: str) -> str:
    """One line that shows as it is written, whatever a game has put into it."""
    line = shortened(printable(" ".join(words.split())), _MAX_LENGTH)
    inert = _LIVE.sub(rf"\g<0>{_WORD_JOINER}", _MARKUP.sub(r"\\\g<0>", line))
    return html.escape(inert, quote=False)


def _item(number: int, entry: Entry) -> str:
    finding = entry.finding
    lines = [f"{number}. **{as_text(entry.title)}** ({as_text(entry.label)}) {_code(finding.id)}"]
    if finding.fails_the_run:
        lines.append(as_text(finding.cause or finding.evidence))
        lines += [_code(entry.command)] * bool(entry.command)
    return "\n    - ".join(lines)


def _code(words: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", words)), default=0))
    space = " " * (len(fence) > 1)
    return f"{fence}{space}{printable(words)}{space}{fence}"
