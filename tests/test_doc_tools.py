"""The tools that make the API reference and the gallery."""

import runpy

import pytest

from tests.support import ROOT, run_python

TOOLS = ROOT / "docs" / "tools"
GALLERY = runpy.run_path(str(TOOLS / "gallery.py"))
UNDESCRIBED = """
import runpy, ecsgl as eg
eg.load.__doc__ = eg.FXAA.__doc__ = None
eg.App.twirl = eg.load
eg.Material.__doc__ = eg.Material.__doc__.replace("`alpha_cutoff`", "it")
runpy.run_module("docs.tools.reference", run_name="__main__")
"""


def test_a_public_name_with_no_description_stops_the_reference(tmp_path):
    result = run_python("-c", UNDESCRIBED, tmp_path)
    assert (result.returncode, list(tmp_path.iterdir())) == (1, [])
    named = set(result.stderr.rpartition(": ")[2].strip().split(", "))
    assert named >= {"load", "App.twirl", "FXAA", "Material.alpha_cutoff"}
    assert not named & {"Mesh", "Mesh.cube", "Material.color", "Material.revision"}


def test_the_gallery_has_every_example_and_only_small_pictures():
    page = (ROOT / "docs" / "gallery.md").read_text("utf-8")
    assert page == GALLERY["page"](), "Run: make gallery"
    for example in GALLERY["EXAMPLES"]:
        assert GALLERY["picture_of"](example).stat().st_size < 256_000


def test_the_pictures_that_an_example_writes_are_tiled_and_none_is_an_error(tmp_path):
    example = tmp_path / "example.py"
    example.write_text(
        "from PIL import Image\n"
        "for name in 'red', 'blue': Image.new('RGB', (10, 8), name).save(name + '.png')"
    )
    sheet = GALLERY["draw"](example)
    assert sheet.size == (24, 8)
    assert (sheet.getpixel((9, 7)), sheet.getpixel((14, 0))) == ((0, 0, 255), (255, 0, 0))
    example.write_text("")
    with pytest.raises(SystemExit, match=r"example\.py wrote no picture"):
        GALLERY["draw"](example)
