"""What every page shares: escaping templates, and the one script that it may run."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from playmimic.core.words import count, duration
from playmimic.report import telling, words


def render(page: str, **values: Any) -> str:
    """The template PAGE.html, with the script PAGE.js."""
    folder = files("playmimic.report") / "templates"
    script = "\n".join((folder / f"{name}.js").read_text("utf-8") for name in ("shared", page))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return (
        _templates()
        .get_template(f"{page}.html")
        .render(values, script=script, script_digest=digest)
    )


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("playmimic.report"),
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
        place=telling.place,
    )
    return templates
