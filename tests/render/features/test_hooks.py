"""The hook points at which features add their GLSL."""

import re
from pathlib import Path

import ecsgl.render.features
import ecsgl.shaders
from ecsgl.shaders.builder import HOOKS

CORE, FEATURES = Path(ecsgl.shaders.__file__).parent, Path(ecsgl.render.features.__file__).parent


def found(pattern, folder, files="*.glsl"):
    texts = (file.read_text("utf-8") for file in folder.rglob(files))
    return {name for text in texts for name in re.findall(pattern, text, re.MULTILINE)}


def test_every_hook_is_in_a_template_and_every_section_goes_somewhere():
    assert set(HOOKS) <= found(r"#include <(\w+)>", CORE)
    templates = {file.stem for file in (CORE / "glsl").iterdir()}
    for folder in (CORE, *filter(Path.is_dir, FEATURES.iterdir())):
        places = {*HOOKS, "vertex", "fragment"} | (found(r"#include <(\w+)>", folder) - templates)
        assert found(r"^#pragma (\w+)", folder) <= places, folder


def test_the_core_names_no_other_feature():
    words = r"(?i)sprite|glyph|volume|overlay|\bskin|morph|wireframe|stroke|stamp|\bInstances\b"
    for folder, files in ((CORE, "*.glsl"), (CORE, "*.py"), (FEATURES / "mesh", "*.py")):
        assert not found(words, folder, files), folder


def test_only_the_registry_names_a_feature_that_starts_late():
    naming = re.compile(r"render\.features\.(?!mesh|registry)")
    core = (file for file in FEATURES.parent.rglob("*.py") if FEATURES not in file.parents)
    assert not [file.name for file in core if naming.search(file.read_text("utf-8"))]
