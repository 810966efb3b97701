"""What every page shares: escaping templates, and the one script that it may run."""

import base64
import hashlib
import re
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from playmimic.core.privacy import without_home
from playmimic.core.words import count, duration, level_in_words, milliseconds
from playmimic.report import tickets, words

_SHARED = "playmimic.report"
# Controls but for tabs and line ends, those that turn text round, and what UTF-8 cannot hold.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def render(page: str, package: str = _SHARED, /, **values: Any) -> str:
    """The template PAGE.html, with the script PAGE.js, from a package's templates or from these."""
    scripts = (_SHARED, "shared"), (_SHARED, "clip"), (package, page)
    sources = (files(home) / "templates" / f"{name}.js" for home, name in scripts)
    script = "\n".join(source.read_text("utf-8") for source in sources)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    template = _templates(package).get_template(f"{page}.html")
    text = template.render(values, script=script, script_digest=digest)
    return without_home(_UNPRINTABLE.sub("\ufffd", text))


@cache
def _templates(package: str) -> Environment:
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(_SHARED)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        number=words.number,
        amount=words.amount,
        count=count,
        duration=duration,
        milliseconds=milliseconds,
        level=level_in_words,
        place=tickets.place,
    )
    return templates
