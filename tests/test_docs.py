"""The manual's code runs, and its links lead somewhere."""

import re
import shutil
import sys
from contextlib import ExitStack
from functools import wraps
from types import ModuleType

import pytest

import ecsgl as eg
from ecsgl.formats import load
from tests.support import ASSETS, ROOT, gl_error

README = ROOT / "README.md"
PAGES = [README, ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
FRAMES, SIZE = 3, (128, 80)


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def blocks(page):
    """Each Python block, padded so that a traceback gives its line in the page."""
    text = page.read_text("utf-8")
    found = [fence for fence in FENCE.finditer(text) if fence[1] == "python"]
    return ["\n" * text.count("\n", 0, fence.start(2)) + fence[2] for fence in found]


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def links(page):
    """The file and the anchor of each relative link."""
    targets = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in targets]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.fixture
def apps(monkeypatch):
    """The apps that a page makes: small unless it gives a size, briefly run, and then closed."""
    made, init, run = [], eg.App.__init__, eg.App.run
    with ExitStack() as stack:

        @wraps(init)  # render_map reads its signature.
        def recorded(app, *arguments, **options):
            init(app, *arguments, **{"size": SIZE} | options)
            made.append(stack.enter_context(app))

        monkeypatch.setattr(eg.App, "__init__", recorded)
        monkeypatch.setattr(eg.App, "run", lambda app, frames=FRAMES: run(app, min(frames, FRAMES)))
        yield made


def write_fox(path):
    """A stand-in for the sample model, with its clips."""
    world, nod = eg.World(), eg.Track(0, "position", [0, 1], [(0, 0, 0), (0, 1, 0)])
    clips = [eg.Clip(name, [nod]) for name in ("Survey", "Walk", "Run")]
    world.spawn(eg.Animator(clips, [world.spawn(eg.Transform(), eg.Mesh.cube())]))
    world.export(path)
    world.close()


@pytest.mark.assets
def test_the_sample_fox_walks(apps, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ASSETS / "gltf" / "Fox.glb", "fox.glb")
    exec(blocks(ROOT / "docs" / "animation.md")[0], {})
    before = apps[0].window.read()
    apps[0].step(0.3)
    assert (apps[0].window.read() != before).any()


@each(list(filter(blocks, PAGES)))
def test_the_code_of_a_page_runs(page, apps, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(load, "READERS", dict(load.READERS))  # A page adds a format.
    monkeypatch.setitem(sys.modules, "manual", module := ModuleType("manual"))
    for block in blocks(page):
        if '"fox.glb"' in block:
            write_fox("fox.glb")
        exec(compile(block, page, "exec"), vars(module))
    assert {gl_error(app) for app in apps if not app.closed} <= {"GL_NO_ERROR"}


@each(PAGES)
def test_no_block_escapes_by_its_label(page):
    assert {fence[1] for fence in FENCE.finditer(page.read_text("utf-8"))} <= {
        "python",
        "sh",
        "text",
    }
    assert "```" not in prose(page)


@each(list(filter(links, PAGES)))
def test_the_links_of_a_page_resolve(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file)


def test_the_readme_lists_every_page():
    assert {page.resolve() for page in PAGES[1:]} <= {file for file, _ in links(README)}


def test_the_api_page_lists_each_public_name_once():
    rows = re.findall(r"^\|.*", prose(ROOT / "docs" / "api.md"), re.MULTILINE)
    assert sorted(re.findall(r"`(\w+)`", "".join(rows))) == sorted(eg.__all__)
