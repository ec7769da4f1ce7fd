"""Builds the API reference with pdoc, into the folder given. An undescribed public name stops it.

A member is described by its docstring. A field or property may instead be named, in backticks, in
the docstring of its class.
"""

import inspect
import re
import sys
import warnings
from pathlib import Path

from pdoc import doc, render

import ecsgl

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
    "Guide": "extent_of room sketch",
    "Panel": "build closable sample",
    "Pass": "adds_background occludes",
    "PassContext": "backdrop background depths_of fullscreen hdr images publish run samples "
    "scratch leave_pinhole shadows uses "
    "view write_target hold",
    "PassImage": "has_depths kind make_readable rect target use",
    "Input": "begin_step begin_tick end_ticks forget frame has_pads keep_for_tick on_jump on_key "
    "on_leave on_repeat",
    "Instances": "part feed follow",
    "Light": "emitted members sky_blur",
    "Material": "numbers widest",
    "Mesh": "from_parts geometry parts texcoords vertex_counts",
    "Model": "placed points_drawn root",
    "Morph": "renumbered",
    "Numbers": "of width",
    "Overlay": "lengths",
    "Overlays": "check_fit",
    "Palette": "check_values is_log spans_of channels hidden lookup spans",
    "Shader": "checked code displacement",
    "Skin": "binds renumbered",
    "Space": "layer",
    "Stats": "restart",
    "Text": "top_left typeset",
    "Texture": "of sampled show",
    "TileMap": "cells",
    "Tracked": "batch_key combine may_be_large notice own_part partners revision role "
    "unwatch watch watched",
    "UVMapping": "rows",
    "Value": "combine role",
    "View": "controller lay_out open order_passes settle tile",
    "Volume": "corners to_texture",
    "Window": "drawing lend_cursor drawn drop_view lay_out steer steered surface targets",
    "World": "attach_view detach_view store sync tear transforms view_components",
}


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


def build(module, folder):
    if missing := undescribed(module):
        sys.exit(f"Give these a docstring, or list them as INTERNAL: {', '.join(missing)}")
    # A named tuple's generated constructor has no module in which to look its types up.
    warnings.filterwarnings("ignore", "Error parsing type annotation ForwardRef")
    render.configure(docformat="markdown", show_source=False, search=False)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "index.html").write_text(render.html_module(module, {"ecsgl": module}), "utf-8")


if __name__ == "__main__":
    build(public_module(), Path(sys.argv[1]))
