"""Every relative link leads to a file, and to a heading of it if it names one."""

import re
from collections import Counter
from pathlib import Path

import pytest
from pages import ROOT, prose

DOCS = sorted(ROOT.glob("docs/*.md"))
PAGES = [ROOT / "README.md", *DOCS, *ROOT.glob("client/*/README.md"), *ROOT.glob("tests/data/*/README.md")]


def links(page: Path) -> list[str]:
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    return [target for target in re.findall(r"\]\(([^)\s]+)\)", text) if "://" not in target]


def anchors(page: Path) -> set[str]:
    """As GitHub makes them: a heading that is repeated gets a number."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    counts = Counter(re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings)
    return {f"{anchor}-{i}" if i else anchor for anchor, count in counts.items() for i in range(count)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page: Path) -> None:
    def resolves(link: str) -> bool:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in dict.fromkeys(links(page)) if not resolves(link)] == []


def test_the_readme_leads_to_every_page() -> None:
    assert {f"docs/{page.name}" for page in DOCS} - set(links(ROOT / "README.md")) == set()


def test_no_two_rpcs_or_messages_share_an_anchor() -> None:
    assert [anchor for anchor in anchors(ROOT / "docs/rpcs.md") if re.search(r"-\d+$", anchor)] == []
