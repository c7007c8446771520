"""Every relative link in the manual, and every page that the code names, leads somewhere."""

import re

import pytest
from markdown_it import MarkdownIt

from tests.support.paths import ROOT

PAGES = [
    ROOT / "README.md",
    ROOT / "editors/vscode/README.md",
    ROOT / "tests/differential/README.md",
    *sorted(ROOT.glob("docs/*.md")),
]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    addresses = (
        child.attrGet("href") or child.attrGet("src") for token in tokens(page) for child in token.children or ()
    )
    return {address for address in addresses if address and "://" not in address}


def anchors(page):
    """As GitHub makes them from the headings."""
    found = tokens(page)
    titles = (found[index + 1].content for index, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    known = {}
    broken = []
    for link in sorted(links(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if anchor and target.exists() and target not in known:
            known[target] = anchors(target)
        if not target.exists() or (anchor and anchor not in known[target]):
            broken.append(link)
    assert not broken


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")} <= links(ROOT / "README.md")


def test_the_code_names_only_pages_that_exist():
    sources = (path for folder in ("hlo_lsp", "examples", "tests") for path in (ROOT / folder).rglob("*.py"))
    named = {name for path in sources for name in re.findall(r"docs/[\w-]+\.md", path.read_text(encoding="utf-8"))}
    assert not [name for name in named if not (ROOT / name).exists()]
