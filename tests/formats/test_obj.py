import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import ecsgl as eg
from tests.formats.files import HABITS
from tests.support import ASSETS, assert_near

SQUARE = b"v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
UVS = b"vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
TILE = b"mtllib a.mtl\n" + SQUARE + UVS + b"usemtl paint\nf 1/1 2/2 3/3 4/4\n"
CUBE = b"".join(b"v %d %d %d\n" % corner for corner in np.ndindex(2, 2, 2))
SIDES = b"f 1 2 4 3\nf 5 7 8 6\nf 1 5 6 2\nf 3 4 8 7\nf 1 3 7 5\nf 2 6 8 4\n"
QUARTERS = np.uint8([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]])
RED, GREEN, BLUE, YELLOW = QUARTERS.reshape(4, 3).tolist()


@pytest.fixture
def read(load):
    return lambda data: load(data, "a.obj").meshes[0]


@pytest.fixture
def painted(load, tmp_path):
    """Loads an OBJ file beside an MTL file and an image of four colours."""
    Image.fromarray(QUARTERS.repeat(8, 0).repeat(8, 1)).save(tmp_path / "four colours.png")

    def painted(mtl, obj=TILE):
        (tmp_path / "a.mtl").write_bytes(mtl)
        return load(obj, "a.obj")

    return painted


@pytest.fixture
def paint(painted):
    return lambda lines: table(painted(b"newmtl paint\n" + lines))["paint"]


def table(model):
    return model.root.get(eg.MaterialTable)


def quarters(app, model):
    """The colours in the four quarters of the unit square, from the top left."""
    model.spawn(app.world)
    app.world.spawn(eg.DirectionalLight((0, 0, -1)))
    app.view.camera = eg.Camera.orthographic(1)
    app.view.look_at((0.5, 0.5, 2), (0.5, 0.5, 0))
    return app.window.read()[16::32, 16::32, :3].reshape(4, 3)


def areas(mesh):
    a, b, c = np.moveaxis(mesh.positions[mesh.faces], 1, 0)
    return np.cross(b - a, c - a) / 2


def test_negative_numbers_count_back_from_where_they_stand(read):
    mesh = read(SQUARE + b"f -4 -3 -2\nv 5 5 5\nf -1 1 -2\nv 9 9 9\n")
    assert mesh.positions[mesh.faces].tolist() == [
        [[0, 0, 0], [1, 0, 0], [1, 1, 0]],
        [[5, 5, 5], [0, 0, 0], [0, 1, 0]],
    ]
    assert mesh.bounds.max() == 5


def test_corners_of_every_form_may_share_a_file(read):
    faces = b"f 1 2 3\nf 1/2 2/3 3/4\nf 1//1 2//1 3//1\nf 1/2/1 2/3/1 3/4/-1\nf 1// 2// 3//\n"
    mesh = read(SQUARE + UVS + b"vn 0 1 0\n" + faces)
    firsts = mesh.faces[:, 0]
    assert mesh.uvs[firsts].tolist() == [[0, 1], [1, 1], [0, 1], [1, 1], [0, 1]]
    assert mesh.normals[firsts].argmax(axis=1).tolist() == [2, 2, 1, 1, 2]


def test_a_concave_face_covers_its_own_area(read):
    mesh = read(b"v 2 0 0\nv 1 1 0\nv 2 2 0\nv 0 1 0\nf 1 2 3 4\n")
    assert areas(mesh)[:, 2].tolist() == [0.5, 0.5]


@pytest.mark.assets
def test_the_concave_sample_has_its_true_area():
    (mesh,) = eg.load(ASSETS / "obj/concave_polygon/concave_polygon.obj").meshes
    assert_near(np.linalg.norm(areas(mesh), axis=1).sum(), 0.2455, 1e-4)


@pytest.mark.parametrize("color", [b"1 0.2 0", b"255 51 0", b"1 0.2 0 1"])
def test_vertex_colours_run_to_1_or_to_255_and_a_vertex_without_is_white(read, color):
    mesh = read(b"v 0 0 0 %s\nv 1 0 0\nv 0 1 0 1.0\nf 1 2 3" % color)
    assert_near(mesh.colors, [(1, 0.2, 0, 1), (1, 1, 1, 1), (1, 1, 1, 1)], 1e-6)


def test_faces_lines_and_points_are_each_a_mesh(painted):
    obj = TILE + b"l 1 2 -1\nl 3/1 1/2\np 2\nusemtl ink\np 3 4\n"
    model = painted(b"newmtl paint\nKd 1 0 0\nnewmtl ink\nKd 0 0 1\n", obj)
    _, lines, red, blue = model.meshes
    assert lines.faces.tolist() == [[0, 1], [1, 3], [2, 0]]
    assert (red.positions.tolist(), len(blue.positions)) == ([[1, 0, 0]], 2)
    assert [node.components[1].name for node in model.root.children[1:]] == ["paint", "ink"]


def test_vertices_alone_are_a_cloud_less_those_that_were_not_seen(read):
    mesh = read(b"v 1 2 3\nvn 0 1 0\nv nan nan nan\nvn 1 0 0\n")
    assert (mesh.faces, mesh.positions.tolist(), mesh.normals.tolist()) == (
        None,
        [[1, 2, 3]],
        [[0, 1, 0]],
    )


@pytest.mark.parametrize("start", [b"", b"s off\n", b"s 0\n"])
def test_a_cube_without_normals_has_hard_edges(read, start):
    mesh = read(CUBE + start + SIDES)
    assert len(mesh.positions) == 24
    assert_near(mesh.normals[mesh.faces], 2 * areas(mesh)[:, None].repeat(3, 1), 1e-6)


def test_faces_are_smooth_within_a_smoothing_group_only(read):
    sides = SIDES.splitlines(keepends=True)
    mesh = read(CUBE + b"s 1\n" + sides[0] + sides[2] + b"s 2\n" + sides[4])
    at_origin = mesh.normals[~mesh.positions.any(axis=1)]
    assert_near(at_origin, [(-(0.5**0.5), -(0.5**0.5), 0), (0, 0, -1)], 1e-6)


def test_a_cylinder_without_normals_is_round_with_flat_caps(read):
    turns = np.arange(24) * np.pi / 12
    lines = [f"v {np.cos(turn)} {np.sin(turn)} {z}" for z in (0, 1) for turn in turns]
    lines += [f"f {i + 1} {(i + 1) % 24 + 1} {(i + 1) % 24 + 25} {i + 25}" for i in range(24)]
    mesh = read("\n".join([*lines, "f " + " ".join(map(str, range(25, 49)))]).encode())
    wall, cap = mesh.faces[:48], mesh.faces[48:]
    assert_near(mesh.normals[wall], mesh.positions[wall] * (1, 1, 0), 0.05)
    assert_near(mesh.normals[cap], (0, 0, 1), 1e-6)


def test_a_scan_keeps_its_vertices_in_order_in_spite_of_a_spike(read):
    grid = eg.Mesh.plane(20, segments=20)
    positions = grid.positions.copy()
    positions[200, 1] = 2
    lines = [f"v {x} {y} {z}" for x, y, z in positions]
    lines += ["f " + " ".join(map(str, face + 1)) for face in grid.faces]
    assert_near(read("\n".join(lines).encode()).positions, positions, 1e-6)


def test_each_face_is_drawn_in_its_material_of_the_table(painted, app):
    obj = b"mtllib a.mtl\n" + SQUARE + b"v .5 0 0\nv .5 1 0\n"
    obj += b"usemtl Material #2\nf 1 5 6 4\nusemtl Material #1\nf 5 2 3 6\n"
    mtl = b"newmtl Material #1\nKd 1 0.5 0\nnewmtl unused\nnewmtl Material #2\nKd 0.2\n"
    model = painted(mtl, obj)
    assert [material.name for material in table(model)] == ["Material #2", "Material #1"]
    assert model.meshes[0].face_materials.tolist() == [0, 0, 1, 1]
    assert_near(quarters(app, model), [(51, 51, 51), (255, 128, 0)] * 2)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (b"map_Kd four colours.png", [RED, GREEN, BLUE, YELLOW]),
        (b"Kd 0 0 0\nmap_Kd C:\\My Maps\\FOUR COLOURS.PNG", [RED, GREEN, BLUE, YELLOW]),
        (b'map_Kd -blendu on -mm 0 1 -o 0.5 "four colours.png"', [GREEN, RED, YELLOW, BLUE]),
        (b"map_Kd -s 0.5 0.5 1 -o 0.5 0 0 four colours.png", [YELLOW] * 4),
        (b"map_Kd -clamp on -o 0 0.5 four colours.png", [RED, GREEN] * 2),
    ],
)
def test_a_texture_lies_upright_as_its_options_say(painted, app, lines, expected):
    assert_near(quarters(app, painted(b"newmtl paint\n" + lines)), expected)


@pytest.mark.parametrize(
    ("lines", "alpha"),
    [(b"d 0.25", 0.25), (b"Tr 0.25", 0.75), (b"d 0.5\nTr 0.1", 0.5), (b"Tr 1", 1), (b"Tr 0", 1)],
)
def test_opacity_is_d_or_else_what_tr_leaves(paint, lines, alpha):
    assert paint(lines).color.a == alpha


def test_a_highlight_or_pbr_values_make_a_material_physical(paint):
    assert paint(b"Ks 0 0 0\nNs 30").roughness is None
    assert paint(b"Ks 1 1 1\nNs 30").roughness == 0.5
    metal = paint(b"Pr 0.25\nPm 1\nKe 4 2 0")
    assert (metal.roughness, metal.metallic) == (0.25, 1)
    assert (metal.emissive[:3], metal.emissive_strength) == ((1, 0.5, 0), 4)


def test_maps_reach_their_channels(paint, tmp_path):
    Image.new("L", (2, 2), 100).save(tmp_path / "grey.png")
    Image.new("RGB", (2, 2), (128, 128, 255)).save(tmp_path / "blue.png")
    own = paint(b"map_Kd four colours.png\nmap_d grey.png\nmap_Pr grey.png\nbump -bm 2 blue.png")
    assert own.textures["color"].pixels[0, 0].tolist() == [255, 0, 0, 100]
    assert own.textures["metallic_roughness"].pixels[0, 0, 1] == 100
    assert (own.roughness, own.metallic, own.normal_scale) == (1, 0, 2)
    assert own.textures["normal"].pixels[0, 0].tolist() == [128, 128, 255]
    with pytest.warns(UserWarning, match="heights"):
        assert not paint(b"map_bump grey.png").textures


MORE_HABITS = {
    "comments": lambda text: b"# C:\\out\\\n" + text.replace(b"\n", b" # a note\n"),
    "continued lines": lambda text: re.sub(rb" (?=\d)", b" \\\\\r\n ", text),
    "latin-1": lambda text: b"# \xa9\n" + text.replace(b"paint", b"p\xe2te"),
    "exponents": lambda text: text.replace(b"v 1 1", b"v +1.E+000 10e-1"),
    "end of file mark": lambda text: text + b"\x1a",
}


@pytest.mark.parametrize("habit", HABITS | MORE_HABITS)
def test_files_as_other_programs_save_them_give_the_same_model(painted, tmp_path, habit):
    change, mtl = (HABITS | MORE_HABITS)[habit], b"newmtl paint\nKd 1 0.5 0\nmap_Kd four.png\n"
    (tmp_path / "four colours.png").rename(tmp_path / "four.png")
    clean, other = painted(mtl), painted(change(mtl), change(TILE))
    for name in ("positions", "faces", "normals", "uvs"):
        assert np.array_equal(getattr(other.meshes[0], name), getattr(clean.meshes[0], name))
    assert table(other)[0].color == (1, 0.5, 0, 1)
    assert table(other)[0].textures["color"].size == (16, 16)


def test_a_model_may_name_several_libraries_or_one_with_spaces(painted, tmp_path):
    (tmp_path / "my b.mtl").write_bytes(b"newmtl paint\nKd 0 1 0")
    for names in (b"a.mtl my b.mtl", b".\\My B.mtl"):
        assert table(painted(b"newmtl x", TILE.replace(b"a.mtl", names)))[0].color == (0, 1, 0, 1)


@pytest.mark.parametrize(
    ("mtl", "obj", "named"),
    [
        (b"newmtl paint", TILE.replace(b"a.mtl", b"gone.mtl"), "gone.mtl"),
        (b"newmtl paint\nKd 0,5 0 0", TILE, r"a\.mtl.*'0,5'"),
        (b"newmtl paint\nmap_Kd gone.png\nmap_Ke gone.png", TILE, "gone.png"),
        (b"newmtl paint\nmap_Kd a.mtl", TILE, "cannot be read as an image"),
        (b"newmtl paint\nmap_Kd -s 1e999 four colours.png", TILE, r"a\.mtl.*finite"),
        (b"newmtl ink", TILE, "'paint'"),
        (b"newmtl paint", TILE + b"curv 0 1 1 2\n", "free-form"),
    ],
)
def test_what_is_missing_costs_one_warning_and_not_the_model(painted, mtl, obj, named):
    with pytest.warns(UserWarning, match=named) as caught:
        assert len(painted(mtl, obj).meshes[0].faces) == 2
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SQUARE + b"f 1 2 5", "Line 5, 'f 1 2 5', uses vertex 5, but there are 4"),
        (SQUARE + b"f 0 1 2", "uses vertex 0, .* numbered from 1"),
        (SQUARE + b"f 1 2 -5\nv 1 1 1", "uses vertex -5, but there are 4"),
        (SQUARE + b"f 1 2 " + b"9" * 30, "Line 5"),
        (SQUARE + UVS + b"f 1/1 2/2 3/7", "uses UV 7"),
        (SQUARE + b"f 1 \\\n2 3\nf 1 2 3.5\n", "Line 7, .* has '3.5' where a corner"),
        (SQUARE + b"f 1 2 /3\n", "has '/3' where a corner"),
        (SQUARE + b"f 1 2 3\nf 1 2", "Line 6, 'f 1 2', is cut short"),
        (SQUARE + UVS + b"f 1/1 2/2 3/", "is cut short"),
        (SQUARE + UVS, "cut short"),
        (SQUARE + b"v 1 2", "Line 5, 'v 1 2', is cut short"),
        (SQUARE + b"v 0,5 0 0", "'0,5' where a number"),
        (SQUARE + b"v inf 0 0\nf 1 2 5", "Line 5, .* not a finite position"),
        (SQUARE + b"surf 0 1 0 1 1 2 3 4", "Export it as polygons"),
        (b"\x4c\x01\x03\0 a compiler's object file", "no vertices"),
        (SQUARE.decode().encode("utf-16"), "UTF-16"),
    ],
)
def test_a_damaged_file_is_refused_with_its_name_and_the_cause(read, text, cause):
    with pytest.raises(eg.EcsglError, match=rf"a\.obj.*{cause}"):
        read(text)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.obj").open("wb") as file:
        file.truncate(2**31 + 1)
    with pytest.raises(eg.EcsglError, match="the limit is 2,147,483,648"):
        eg.load(tmp_path / "a.obj")


def test_a_texture_whose_name_was_written_in_another_encoding_is_found(paint, tmp_path):
    (tmp_path / "four colours.png").rename(tmp_path / "Béton.png")
    assert paint("map_Kd béton.png".encode("cp1252")).textures["color"].size == (16, 16)


def test_a_name_that_fits_two_images_takes_neither(paint, tmp_path):
    for name in ("tür.png", "tår.png"):
        (tmp_path / name).write_bytes((tmp_path / "four colours.png").read_bytes())
    with pytest.warns(UserWarning, match="as UTF-8"):
        assert not paint("map_Kd tür.png".encode("cp1252")).textures


def test_an_accent_that_is_stored_apart_from_its_letter_is_found(paint, tmp_path):
    (tmp_path / "four colours.png").rename(tmp_path / "be\u0301ton.png")
    assert paint("map_Kd béton.png".encode()).textures["color"].size == (16, 16)


def test_one_warning_at_the_users_line_lists_what_would_have_shown(painted):
    mtl = b"newmtl paint\nKd spectral a.rfl\nmap_Ks a.png\ndisp a.png\nPc 0.5\nmap_Ke gone.png"
    with pytest.warns(UserWarning, match="a.obj") as caught:
        painted(mtl + b"\nPs 0.000", TILE + b"#MRGB ffff0000\n")
    (warning,) = caught
    assert "tests" in Path(warning.filename).parts
    for words in ("polypaint", "gone.png", "without map_Ks, disp, Pc, Kd."):
        assert words in str(warning.message)
    with pytest.warns(UserWarning, match="no UVs"):
        painted(
            b"newmtl paint\nmap_Kd a.png", b"mtllib a.mtl\nusemtl paint\n" + SQUARE + b"f 1 2 3"
        )


def test_a_factor_gives_way_only_to_a_map_of_its_own_that_was_read(paint, tmp_path):
    Image.new("L", (2, 2), 100).save(tmp_path / "grey.png")
    assert paint(b"Kd 0 0 0\nmap_d grey.png").color == (0, 0, 0, 1)
    assert paint(b"map_d grey.png").color == paint(b"").color
    with pytest.warns(UserWarning, match="gone.png"):
        own = paint(b"Pr 0.3\nPm 0.25\nmap_Pr grey.png\nmap_Pm gone.png")
    assert (own.roughness, own.metallic) == (1, 0.25)


@pytest.mark.parametrize("names", [b"a.mtl b.mtl", b"b.mtl a.mtl"])
def test_an_exact_name_goes_before_a_similar_one_in_another_library(painted, tmp_path, names):
    (tmp_path / "b.mtl").write_bytes(b"newmtl Paint\nKd 0 0 1")
    model = painted(b"newmtl paint\nKd 1 0 0", TILE.replace(b"a.mtl", names))
    assert table(model)[0].color == (1, 0, 0, 1)
