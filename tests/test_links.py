"""Every relative link in the Markdown, and every page that other files name, exists."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
OTHERS = [
    path
    for folder in ("batch", "benchmarks", "deploy", "examples", "models", "schemas", "streams", "tickerfeed")
    for path in (ROOT / folder).rglob("*")
    if path.suffix in (".py", ".json", ".toml", ".yaml", ".yml")
]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_relative_link_resolves():
    links = [(link, page) for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))]
    assert links and [(link, page.name) for link, page in links if not resolves(link, page)] == []


def test_every_page_that_code_or_deploy_files_name_exists():
    named = re.compile(r"docs/[\w/-]+\.md(?:#[\w-]+)?")
    links = {link for path in OTHERS for link in named.findall(path.read_text("utf-8"))}
    assert links and [link for link in links if not resolves(link, ROOT / "README.md")] == []
