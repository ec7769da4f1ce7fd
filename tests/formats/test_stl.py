import numpy as np
import pytest

import ecsgl as eg
from tests.formats.files import HABITS, TRIANGLES, binary_stl, text_stl
from tests.support import assert_near

SAME = {
    "text": text_stl(),
    "binary": binary_stl(),
    "binary, titled solid": binary_stl(title=b"solid part\nfacet normal"),
    "binary, padded": binary_stl() + b"\0\0",
    "binary, with spaces for colours": binary_stl(words=[0x2020] * 2),
    "two solids": text_stl(TRIANGLES[:1]) + text_stl([]) + text_stl(TRIANGLES[1:]),
    "odd name": text_stl().replace(b"part", b"pi\xe8ce vertex 1 2 3 endsolid"),
    "no name": text_stl().replace(b" part", b""),
    "broken normals": text_stl().replace(b"normal 0 0 0", b"normal -1.#IND nan 0"),
} | {name: habit(text_stl()) for name, habit in HABITS.items()}


@pytest.fixture
def read(load):
    return lambda data: load(data, "part.stl").meshes[0]


@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_same_flat_triangles(read, form):
    mesh = read(SAME[form])
    assert np.array_equal(mesh.positions[mesh.faces], TRIANGLES)
    assert mesh.normals[mesh.faces].tolist() == [[[0, 0, 1]] * 3, [[1, 0, 0]] * 3]
    assert mesh.colors is None


@pytest.mark.parametrize(
    ("title", "words", "colors"),
    [
        (b"VisCAM", [0x8000 | 31 << 10, 0x8000 | 31], [(1, 0, 0), (0, 0, 1)]),
        (b"COLOR=\x00\xff\x33\xff", [31, 0x8000], [(1, 0, 0), (0, 1, 0.2)]),
        (b"COLOR=\x00\xff\x33\xff", [0, 0], [(0, 1, 0.2), (0, 1, 0.2)]),
    ],
)
def test_face_colours_follow_the_convention_of_the_title(read, title, words, colors):
    mesh = read(binary_stl(title=title, words=words))
    assert_near(mesh.colors[mesh.faces.T, :3], colors, 1e-6)


@pytest.mark.parametrize("form", ["text", "binary", "binary, titled solid"])
def test_a_file_cut_anywhere_is_refused(read, form):
    data = SAME[form].removesuffix(b" part\n")
    for length in range(len("solid"), len(data)):
        with pytest.raises(eg.EcsglError, match=r"part\.stl.*(cut short|empty)"):
            read(data[:length])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (text_stl([]), "no triangles"),
        (binary_stl([]), "no triangles"),
        (binary_stl() + bytes(50), "counts 2 triangles, and 3 follow"),
        (bytes(80) + b"\xff" * 104, "counts 4,294,967,295 triangles, and 2 follow"),
        (text_stl([TRIANGLES[0], TRIANGLES[1][:2]]), "Line 9, .* three vertices"),
        (text_stl() + b"facet", "Line 17, 'facet', should begin 'solid'"),
        (text_stl() + text_stl()[:-20], "cut short"),
        (text_stl().replace(b"-2.5", b"-2,5"), r"'-2,500000e\+00' where a number"),
        (binary_stl([[(0, 0, np.nan)] * 3]), "nan"),
        (text_stl().decode().encode("utf-16"), "UTF-16"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_the_cause(read, data, cause):
    with pytest.raises(eg.EcsglError, match=rf"part\.stl.*{cause}"):
        read(data)
