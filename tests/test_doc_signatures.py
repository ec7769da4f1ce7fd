"""The calls and signatures that the manual shows outside its Python blocks match the code.

Any call's keywords must exist, and the names that it gives in order must be in that order. In a
signature, which is a call that begins a table's row or a paragraph, names and defaults are exact.
"""

import ast
import inspect
import re
import runpy
from pkgutil import resolve_name

import numpy as np
import pytest

import ecsgl as eg
from ecsgl import toolkit
from tests.support import ROOT

REFERENCE = runpy.run_path(str(ROOT / "docs" / "tools" / "reference.py"))
NAMES = {name: getattr(module, name) for module in (eg, toolkit) for name in module.__all__}
NAMES |= {name: resolve_name(f"{at}:{name}") for at, name in REFERENCE["HANDED_OUT"].items()}
CLASSES = {name.lower(): cls for name, cls in NAMES.items() if isinstance(cls, type)}
CALL = re.compile(r"(^\| |\n\n(?!`eg\.))?`@?((?:\w+\.)*\w+)\(([^`]*)\)`", re.MULTILINE)


def callees(dotted):
    """What it may name: `world.get` is `World`'s, and a bare `get` any class's."""
    *_, owner, name = ["", *dotted.split(".")]
    if owner == "eg":
        return [getattr(eg, name)]
    if owner.lower() in CLASSES:
        return [getattr(CLASSES[owner.lower()], name)]
    found = [NAMES.get(name), *(getattr(cls, name, None) for cls in CLASSES.values())]
    return list(filter(callable, found))


def differs(shown, default):
    try:
        value = ast.literal_eval(shown)
    except ValueError:
        return False
    return not np.allclose(value, default) if isinstance(default, eg.Vec3) else value != default


def mismatch(callee, call, is_signature):
    parameters = REFERENCE["signature"](callee).parameters
    kinds = {one.kind for one in parameters.values()}
    ordered = [name for name, one in parameters.items() if one.kind <= one.POSITIONAL_OR_KEYWORD]
    if inspect.Parameter.VAR_POSITIONAL not in kinds:
        given = [ast.unparse(one) for one in call.args if ast.unparse(one) != "..."]
        if len(given) > len(ordered):
            return f"it takes only {ordered} in order"
        for shown, name in zip(given, ordered, strict=False):
            is_name = is_signature and re.fullmatch(r"[a-z_]{2,}", shown)
            if shown != name and (is_name or shown in parameters):
                return f"{name} comes where {shown} is"
    for keyword in filter(lambda keyword: keyword.arg, call.keywords):
        if keyword.arg not in parameters:
            if inspect.Parameter.VAR_KEYWORD not in kinds:
                return f"it has no {keyword.arg}"
        elif is_signature and differs(keyword.value, default := parameters[keyword.arg].default):
            return f"{keyword.arg} is {default!r} by default"
    return None


def faults(text):
    for start, dotted, inside in (found.groups() for found in CALL.finditer(text)):
        arguments = re.sub(r"=(?=,|$)", "=_", " ".join(inside.split())).replace("*, ", "")
        try:
            call = ast.parse(f"f({arguments.removesuffix(', ...')})", mode="eval").body
        except SyntaxError:  # As in `despawn(entity or array)`, there may be words.
            continue
        try:
            found = [mismatch(callee, call, start is not None) for callee in callees(dotted)]
        except AttributeError as error:
            found = [str(error)]
        if found and all(found):
            yield f"{dotted}({inside}): {found[0]}"


@pytest.mark.parametrize("page", sorted((ROOT / "docs").glob("*.md")), ids=lambda page: page.name)
def test_the_signatures_on_a_page_are_the_codes(page):
    text = page.read_text("utf-8")
    if page.name == "migrating.md":  # Its first columns are other libraries' calls.
        text = re.sub(r"(?m)^\|[^|]*\|", "", text)
    assert list(faults(text)) == []


@pytest.mark.parametrize(
    "wrong",
    [
        "`raycast(world, origin, direction, max_distance)`",
        "`raycast(world, direction, origin)`",
        "| `Mesh.sphere(radius=1)` |",
        "| `Follow(entity, lag=1)` |",
        "Call `Emitter(rates=)`",
        "Call `world.spawn_many(n)`",
    ],
)
def test_a_wrong_signature_is_found(wrong):
    assert len(list(faults(wrong))) == 1
