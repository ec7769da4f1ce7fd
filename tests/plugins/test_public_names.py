"""ecsgl's own plugins have nothing that a user's could not."""

import ast
import re

import pytest

import ecsgl as eg
from ecsgl import toolkit
from tests.support import ROOT

PLUGINS = ROOT / "ecsgl" / "plugins"
PUBLIC = {f"ecsgl.{name}" for name in (*eg.__all__, "toolkit")} | {"ecsgl"}
PUBLIC |= {f"ecsgl.toolkit.{name}" for name in toolkit.__all__}


def trespasses(sources, plugin):
    """Imports of what is internal, and uses of private attributes that the plugin does not own."""
    nodes = [node for source in sources for node in ast.walk(ast.parse(source))]
    imported, used, own = set(), set(), {"_asdict", "_field_defaults", "_fields", "_replace"}
    for node in nodes:
        match node:
            case ast.Import():
                imported |= {alias.name for alias in node.names}
            case ast.ImportFrom():
                imported |= {f"{node.module}.{alias.name}" for alias in node.names}
            case ast.Attribute(value=ast.Name(id="self"), ctx=ast.Store()):
                own.add(node.attr)
            case ast.Attribute() if re.match(r"_[^_]", node.attr):
                used.add(node.attr)
            case ast.FunctionDef(name=name) | ast.Name(id=name, ctx=ast.Store()):
                own.add(name)
    inside = re.compile(rf"ecsgl\.(?!plugins\.{plugin}\b)")
    return set(filter(inside.match, imported - PUBLIC)) | used - own


def test_the_check_sees_a_trespass():
    source = "from ecsgl.gpu import raw\nfrom ecsgl import App\nApp()._display"
    assert trespasses([source], "mine") == {"ecsgl.gpu.raw", "_display"}


@pytest.mark.parametrize("path", sorted(PLUGINS.glob("[!_]*")), ids=lambda path: path.stem)
def test_a_plugin_uses_only_public_names(path):
    files = path.rglob("*.py") if path.is_dir() else [path]
    assert trespasses([file.read_text("utf-8") for file in files], path.stem) == set()


def test_the_manual_describes_all_of_the_toolkit():
    page = (ROOT / "docs" / "extending.md").read_text("utf-8")
    assert set(toolkit.__all__) <= set(re.findall(r"`(\w+)", page.partition("## The toolkit")[2]))
