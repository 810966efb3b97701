"""Links into and within the documentation lead somewhere."""

import re

import pytest

from tests.command import REPOSITORY

README = REPOSITORY / "README.md"
MANUAL = sorted((REPOSITORY / "docs").rglob("*.md"))
SOURCE_SUFFIXES = {".py", ".html", ".js", ".css"}


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def links_in(page):
    links = re.findall(r"\]\(([^)\s]+)\)", prose_of(page))
    return [link for link in links if "://" not in link]


def anchors_in(page):
    """As GitHub derives them from the headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_in(target))


@pytest.mark.parametrize(
    "page",
    [README, REPOSITORY / "CHANGELOG.md", *MANUAL],
    ids=lambda page: page.relative_to(REPOSITORY).as_posix(),
)
def test_every_relative_link_resolves(page):
    assert [link for link in links_in(page) if not resolves(link, page)] == []


def test_the_readme_lists_every_page():
    listed = {REPOSITORY / link.partition("#")[0] for link in links_in(README)}
    assert set(MANUAL) - listed == set()


def test_every_page_that_the_source_names_exists():
    broken = [
        (file, link)
        for file in (REPOSITORY / "src").rglob("*")
        if file.suffix in SOURCE_SUFFIXES
        for link in re.findall(r"docs/[\w/-]+\.md(?:#[\w-]+)?", file.read_text(encoding="utf-8"))
        if not resolves(link, README)
    ]
    assert broken == []
