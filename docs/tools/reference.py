"""Writes the API reference as Markdown, into the folder given. An undescribed public name stops it.

A member is described by its docstring. A field or property may instead be named, in backticks, in
the docstring of its class.
"""

import inspect
import re
import sys
from contextlib import suppress
from dataclasses import MISSING
from inspect import Parameter
from pathlib import Path

from pdoc import doc

import ecsgl
from ecsgl.core.schema import schema

# Types that users are handed, but never make or name.
HANDED_OUT = {
    "ecsgl.world.query": "Query",
    "ecsgl.windows.inputs.input": "Input",
    "ecsgl.world.clock": "Clock",
    "ecsgl.windows.cache": "Cache",
    "ecsgl.core.stats": "Stats",
    "ecsgl.render.passes.context": "PassContext",
    "ecsgl.render.passes.image": "PassImage",
    "ecsgl.render.features.custom.feature": "Gpu",
    "ecsgl.queries.neighbors": "Pairs",
}
NEVER_MADE = {*HANDED_OUT.values(), "Sensors", "Snapshot", "Timer", "View", "Voice", "Window"}
# Members that ecsgl's own modules share, with no underscore. They hold for subclasses too.
INTERNAL = {
    "Animator": "follow playing poses renumbered",
    "App": "transforms views",
    "Arrays": "joined",
    "Camera": "distorts extent projection",
    "Clip": "curves target_count",
    "Clock": "advance fraction owed run_ticks whole",
    "Column": "batch_type field fields holds suggest",
    "Drawable": "default_space only_on_plane planar",
    "Emitter": "settings",
    "Fog": "numbers",
    "Font": "metrics shaper",
    "Gpu": "programs timed",
    "Guide": "corners_of extent_of room sketch",
    "Panel": "build closable sample",
    "Pass": "adds_background occludes",
    "PassContext": "backdrop background depths fullscreen hdr images prepare publish run samples "
    "scratch leave_pinhole shadows uses "
    "view write_target hold",
    "PassImage": "depths has_depths kind make_readable rect target use",
    "Input": "begin_step begin_tick end_ticks forget frame has_pads keep_for_tick on_jump on_key "
    "on_leave on_repeat",
    "Instances": "part feed follow",
    "Light": "emitted members sky_blur",
    "Material": "numbers widest",
    "Mesh": "from_parts geometry parts texcoords",
    "Model": "placed points_drawn root",
    "Morph": "renumbered",
    "Numbers": "of width",
    "Overlay": "lengths",
    "Overlays": "check_fit",
    "Palette": "check_values is_log spans_of channels hidden lookup spans",
    "Shader": "checked code displacement",
    "Skin": "binds renumbered",
    "Space2D": "layer",
    "Stats": "restart",
    "Text": "top_left typeset",
    "Texture": "of sampled show",
    "TileMap": "cells",
    "Tracked": "batch_key combine may_be_large notice own_part partners revision role "
    "unwatch watch watched",
    "UVMapping": "rows",
    "ValueComponent": "combine role",
    "View": "controller lay_out open order_passes settle tile",
    "Volume": "corners to_texture",
    "Window": "drawing lend_cursor drawn drop_view lay_out steer steered surface targets",
    "World": "attach_view detach_view store sync tear transforms view_components",
}
COLUMN = (Parameter.VAR_POSITIONAL, "values")  # How a column takes its fields in order.


def public_module():
    # Some names are imported on first use, and pdoc sees only those that are there.
    vars(ecsgl).update({name: getattr(ecsgl, name) for name in ecsgl.__all__})
    module = doc.Module(ecsgl)
    for source, name in HANDED_OUT.items():
        cls = doc.Module.from_name(source).members[name].obj
        module.members[name] = doc.Class("ecsgl", name, cls, (source, name))
    for cls in module.classes:
        internal = " ".join(INTERNAL.get(base.__name__, "") for base in cls.obj.__mro__).split()
        for name, member in list(cls.members.items()):
            held = inspect.getattr_static(cls.obj, name, None)
            trap = type(held).__module__ == "ecsgl.core.typo_hints"  # It catches a misspelt name.
            if name in internal or trap or not member.taken_from[0].startswith("ecsgl"):
                del cls.members[name]
            elif member.kind == "variable":
                tidy(member, held)
        cls.own_members = list(cls.members.values())  # Most bases are internal, and have no page.
    module.own_members = sorted(module.members.values(), key=lambda top: top.name.lower())
    return module


def tidy(field, descriptor):
    """pdoc takes a field's descriptor for its value, and that one's stock text for its own."""
    if hasattr(descriptor, "__get__"):
        field.default_value = getattr(descriptor, "default", doc.empty)
    if field.docstring == inspect.getdoc(type(descriptor)) or "Alias for" in field.docstring:
        field.docstring = ""


def undescribed(module):
    # Not pdoc's own `docstring`, which a class inherits from its base.
    missing = [name for name, top in module.members.items() if not written(top.obj)]
    for cls in module.classes:
        about = " ".join(map(written, cls.obj.__mro__))
        for name, member in cls.members.items():
            named = member.kind == "variable" and re.search(rf"`{name}\b", about)
            # For a method without one, pdoc gives None's own docstring on newer Pythons.
            own = member.docstring not in ("", None.__doc__)
            if not (name.startswith("_") or own or named):
                missing.append(f"{cls.name}.{name}")
    return missing


def written(thing):
    """Its docstring, unless that is the signature which dataclasses and named tuples make up."""
    text = thing.__doc__ or ""
    return "" if text.startswith(f"{thing.__name__}(") else text


def signature(thing):
    """As a caller sees it: a component's `*values` and `**settings` are spelt out as its fields."""
    given = inspect.signature(thing).parameters.values()
    fields = schema(thing) if isinstance(thing, type) else {}
    defaults = {
        name: Parameter.empty if field.default is MISSING else field.default
        for name, field in fields.items()
        if field.writable and not name.startswith("_")
    }
    found, named = {}, {one.name for one in given}
    for one in given:
        if defaults and (one.kind is one.VAR_KEYWORD or (one.kind, one.name) == COLUMN):
            kind = one.KEYWORD_ONLY if one.kind is one.VAR_KEYWORD else one.POSITIONAL_OR_KEYWORD
            for name in (name for name in defaults if name not in named):
                found.setdefault(name, Parameter(name, kind, default=defaults[name]))
        elif one.name != "self":
            default = defaults.get(one.name, ...) if one.default is ... else one.default
            found[one.name] = Parameter(one.name, one.kind, default=default)
    return inspect.Signature(found.values(), __validate_parameters__=False)


def entry(name, thing, text, level):
    call = ""
    if callable(thing) and name not in NEVER_MADE:
        with suppress(ValueError):  # An exception has none.
            shown = re.sub("<.*?>", "...", str(signature(thing)))  # A default with no spelling.
            call = f"```python\n{name}{shown}\n```\n\n"
    return f"{'#' * level} {name} {{#{name}}}\n\n{call}{text}"


def attribute(cls, field):
    kind = field.annotation_str.removeprefix(": ")
    if known := schema(cls).get(field.name):
        kind = getattr(known.domain.type, "__name__", kind) + " | None" * known.domain.optional
    kind = "" if re.match("~|object|Any", kind := re.sub(r"\b(\w+\.)+", "", kind)) else kind
    return f"`{field.name}{kind and ': '}{kind}` {' '.join(field.docstring.split())}".strip()


def section(top):
    yield entry(top.name, top.obj, top.docstring, 2)
    members = [one for one in getattr(top, "own_members", ()) if not one.name.startswith("_")]
    fields = [one for one in members if one.kind == "variable"]
    if plain := [attribute(top.obj, one) for one in fields if not one.docstring]:
        yield f"Attributes: {', '.join(plain)}."
    yield from (f"- {attribute(top.obj, one)}" for one in fields if one.docstring)
    for one in members:
        if one.kind == "function":
            yield entry(f"{top.name}.{one.name}", getattr(top.obj, one.name), one.docstring, 3)


def page(module):
    if missing := undescribed(module):
        sys.exit(f"Give these a docstring, or list them as INTERNAL: {', '.join(missing)}")
    head = "# API reference\n\nEvery public name. The [index](api.md) has them by topic."
    tops = [top for top in module.own_members if top.kind in ("class", "function")]
    return "\n\n".join([head, *(part for top in tops for part in section(top))]) + "\n"


if __name__ == "__main__":
    text, folder = page(public_module()), Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "reference.md").write_text(text, "utf-8")
