"""MkDocs' hooks. They add the README, the reference, and each source file that a page links to."""

import os
import re
from pathlib import Path

import reference
from mkdocs.structure.files import File

DOCS = Path(__file__).resolve().parents[1]
ROOT = DOCS.parent
OUTSIDE = {
    "README.md": "index.md",
    "CONTRIBUTING.md": "contributing.md",
    "CHANGELOG.md": "changelog.md",
}
LINK = re.compile(r"\]\((?!\w+:)([^)#\s]+)")
UNSEARCHED = "---\nsearch: {exclude: true}\n---\n"


def address(path):
    """Where a file of the repository is in the site."""
    if path.is_relative_to(DOCS) and not path.is_relative_to(DOCS / "tools"):
        return path.relative_to(DOCS).as_posix()
    name = path.relative_to(ROOT).as_posix()
    return OUTSIDE.get(name) or f"source/{name.replace('.', '_')}.md"


def target(folder, link):
    return Path(os.path.normpath(folder / link))


def listing(path):
    if path.is_dir():
        body = "".join(f"- `{item.name}`\n" for item in sorted(path.glob("[!_]*")))
    else:
        body = f"````{path.suffix[1:] or 'text'}\n{path.read_text('utf-8')}````\n"
    return f"{UNSEARCHED}# `{path.relative_to(ROOT).as_posix()}`\n\n{body}"


def on_config(config):
    config.nav = [{"Home": "index.md"}]
    manual = (ROOT / "README.md").read_text("utf-8").partition("\n## Manual\n")[2]
    for group in manual.split("\n### ")[1:]:
        rows = re.findall(r"^\| \[(.+?)\]\((.+?)\)", group, re.MULTILINE)
        pages = [{title: address(ROOT / link)} for title, link in rows]
        if {"API index": "api.md"} in pages:
            pages.insert(1, {"API reference": "reference.md"})
        config.nav.append({group.partition("\n")[0]: pages})


def on_files(files, config):
    added = {name: (ROOT / file).read_text("utf-8") for file, name in OUTSIDE.items()}
    added["reference.md"] = reference.page(reference.public_module())
    for page in [*DOCS.glob("*.md"), *(ROOT / file for file in OUTSIDE)]:
        for link in LINK.findall(page.read_text("utf-8")):
            if (name := address(path := target(page.parent, link))).startswith("source/"):
                added[name] = listing(path)
    for name, content in added.items():
        files.append(File.generated(config, name, content=content))


def on_page_markdown(markdown, page, **_):
    name = page.file.src_uri
    if name.startswith("source/") or name == "reference.md":
        return markdown
    folder = ROOT if name in OUTSIDE.values() else DOCS
    markdown = LINK.sub(lambda link: f"]({address(target(folder, link[1]))}", markdown)
    if name == "api.md":
        linked = r"[`\1`](reference.md#\1)"
        return re.sub(r"(?<=[|,] )`(\w+)`(?=,| \|)", linked, markdown)
    return markdown
