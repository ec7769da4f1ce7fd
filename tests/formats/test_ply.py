import tracemalloc

import numpy as np
import pytest
from PIL import Image

import ecsgl as eg
from tests.formats.files import CORNERS, ENCODINGS, HABITS, SQUARE, XYZ, ply, polygons
from tests.support import assert_near, centre, face_on

HOUSE = [*SQUARE, (0.5, 2, 0)]
MIXED = [(0, 1, 2, 3), (3, 2, 4), (0, 1, 2, 4, 3)]  # As long as three quads would be.
FANS = [[0, 1, 2], [0, 2, 3], [3, 2, 4], [0, 1, 2], [0, 2, 4], [0, 4, 3]]
QUAD = ([CORNERS], [[(0, 1, 2, 3)]])
RGB = ("uchar red", "uchar green", "uchar blue")
every_encoding = pytest.mark.parametrize("encoding", ENCODINGS)


@pytest.fixture
def read(load):
    return lambda data: load(data, "part.ply").meshes[0]


def square(properties, values, encoding="ascii", **elements):
    """A square all of whose vertices carry the same further values."""
    vertex = ((*XYZ, *properties), [(*corner, *values) for corner in SQUARE])
    return ply(encoding, vertex=vertex, **elements)


@every_encoding
def test_polygons_of_mixed_sizes_become_triangles_in_order(read, encoding):
    mesh = read(polygons(HOUSE, MIXED, encoding))
    assert np.array_equal(mesh.positions, HOUSE)
    assert mesh.faces.tolist() == FANS


def test_faces_of_under_three_corners_draw_nothing(read):
    assert read(polygons(SQUARE, [(), (0, 1), (1, 2, 3), (2,)])).faces.tolist() == [[1, 2, 3]]


@every_encoding
def test_unknown_elements_and_properties_are_passed_over_in_any_order(read, encoding):
    face = (
        ("uchar flags", "list ushort float weights", "list int ushort vertex_index", "double q"),
        [(9, (1.5,), (0, 1, 2), 0.5), (9, (), (0, 2, 3), 0.5)],
    )
    vertex = (("double z", "char q", "int y", "float x"), [(z, -1, y, x) for x, y, z in SQUARE])
    mesh = read(ply(encoding, camera=(["float f"], [[35]]), face=face, vertex=vertex))
    assert np.array_equal(mesh.positions, SQUARE)
    assert mesh.faces.tolist() == [[0, 1, 2], [0, 2, 3]]


@every_encoding
def test_a_file_with_no_faces_is_a_point_cloud(read, encoding):
    mesh = read(polygons(SQUARE, [], encoding))
    assert mesh.faces is None
    assert np.array_equal(mesh.positions, SQUARE)


def test_strips_keep_their_winding_and_restart_at_minus_one(read):
    strips = (["list int int vertex_indices"], [[(0, 1, 3, 2, -1, 3, 2, 4)], [(0, 1, 2, -1)]])
    mesh = read(ply(vertex=(XYZ, HOUSE), tristrips=strips))
    assert mesh.faces.tolist() == [[0, 1, 3], [3, 1, 2], [3, 2, 4], [0, 1, 2]]


def test_edges_alone_are_lines(read):
    edge = (("int vertex1", "int vertex2"), [(0, 1), (1, 3)])
    assert read(ply(vertex=(XYZ, SQUARE), edge=edge)).faces.tolist() == [[0, 1], [1, 3]]


@pytest.mark.parametrize(
    ("given", "kept"), [((0, 1, 0), (0, 1, 0)), ((0, 0, 0), (0, 0, 1)), ((np.nan,) * 3, (0, 0, 1))]
)
def test_normals_are_kept_unless_they_are_placeholders(read, given, kept):
    mesh = read(square(("float nx", "float ny", "float nz"), given, face=QUAD))
    assert_near(mesh.normals, kept, 1e-6)


@pytest.mark.parametrize("names", ["s t", "u v", "texture_u texture_v"])
def test_uvs_are_turned_to_count_from_the_top(read, names):
    mesh = read(square([f"float {name}" for name in names.split()], (0.5, 0.25), face=QUAD))
    assert mesh.uvs.tolist() == [[0.5, 0.75]] * 4


@every_encoding
def test_faces_may_give_one_vertex_different_uvs(read, encoding):
    rows = [((0, 1, 2), (0, 0, 1, 0, 1, 1)), ((0, 2, 3), (0.5, 0.25, 1, 1, 0, 1))]
    face = ((CORNERS, "list uchar float texcoord"), rows)
    mesh = read(ply(encoding, vertex=(XYZ, SQUARE), face=face))
    assert mesh.uvs[mesh.faces[:, 0]].tolist() == [[0, 1], [0.5, 0.75]]
    assert np.array_equal(mesh.positions[mesh.faces[1]], [SQUARE[0], *SQUARE[2:]])


@every_encoding
@pytest.mark.parametrize(
    ("kind", "names", "values", "alpha"),
    [
        ("uchar", "red green blue", (255, 51, 0), 1),
        ("uchar", "diffuse_red diffuse_green diffuse_blue", (255, 51, 0), 1),
        ("uchar", "red green blue alpha", (255, 51, 0, 102), 0.4),
        ("uchar", "red green blue alpha", (255, 51, 0, 0), 1),
        ("ushort", "red green blue", (65535, 13107, 0), 1),
        ("int", "red green blue", (255, 51, 0), 1),
        ("float", "r g b", (1, 0.2, 0), 1),
        ("float", "red green blue", (255, 51, 0), 1),
    ],
)
def test_colours_are_read_in_each_spelling_and_range(read, encoding, kind, names, values, alpha):
    mesh = read(square([f"{kind} {name}" for name in names.split()], values, encoding))
    assert_near(mesh.colors, (1, 0.2, 0, alpha), 1e-6)


def test_painted_vertices_whose_alpha_was_left_at_zero_are_opaque(read):
    rows = [(0, 0, 0, 255, 255, 255, 255), (1, 0, 0, 255, 0, 0, 0)]
    mesh = read(ply(vertex=((*XYZ, *RGB, "uchar alpha"), rows)))
    assert mesh.colors.tolist() == [[1, 1, 1, 1], [1, 0, 0, 1]]


def test_a_point_that_was_not_seen_leaves_the_others_their_colours(read):
    properties = (*XYZ, "float red", "float green", "float blue", "float alpha")
    mesh = read(ply(vertex=(properties, [(0, 0, 0, 1, 0.5, 0, 0), (np.nan,) * 7])))
    assert mesh.colors.tolist() == [[1, 0.5, 0, 1]]


@pytest.mark.parametrize(("given", "alpha"), [(1, 1), (0.4, 0.4), (102, 0.4)])
def test_an_alpha_of_floats_beside_colours_of_bytes_has_its_own_range(read, given, alpha):
    mesh = read(square([*RGB, "float alpha"], (255, 51, 0, given)))
    assert_near(mesh.colors, (1, 0.2, 0, alpha), 1e-6)


def test_face_colours_meet_at_a_sharp_edge_and_show_from_behind(load, app):
    face = ((CORNERS, *RGB), [((0, 1, 2, 3), 200, 100, 0), ((3, 2, 4), 0, 50, 250)])
    load(ply(vertex=(XYZ, HOUSE), face=face), "a.ply").spawn(app.world)
    app.world.spawn(eg.AmbientLight())
    app.view.camera = eg.Camera.orthographic(2)
    app.view.look_at((0.5, 1, -5), (0.5, 1, 0))
    assert_near(app.window.read()[31:33, 32, :3], [(0, 50, 250), (200, 100, 0)])


def test_a_scanned_point_shows_its_own_colour(load, app):
    vertex = ((*XYZ, "float nx", "float ny", "float nz", *RGB), [(0, 0, 0, 0, 0, -1, 200, 100, 0)])
    load(ply(vertex=vertex), "a.ply").spawn(app.world)
    face_on(app.view)
    assert_near(centre(app.window), (200, 100, 0))


@pytest.mark.parametrize("habit", HABITS)
def test_text_reads_the_same_however_it_was_saved(read, habit):
    comments = b"comment caf\xe9 \x85\xff end_header\nobj_info x\nMade by a scanner\nelement"
    mesh = read(HABITS[habit](polygons(HOUSE, MIXED).replace(b"element", comments, 1)))
    assert np.array_equal(mesh.positions, HOUSE)
    assert mesh.faces.tolist() == FANS


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
def test_a_binary_body_may_begin_with_a_line_feed(read, newline):
    data = ply(ENCODINGS[1], vertex=(("uchar x", "uchar y", "uchar z"), [(10, 13, 32)]))
    header = data[:-3].replace(b"\n", newline)
    assert read(header + data[-3:]).positions.tolist() == [[10, 13, 32]]


@every_encoding
@pytest.mark.parametrize("faces", [MIXED, FANS[:2]])
def test_a_file_cut_anywhere_is_refused(read, encoding, faces):
    data = polygons(HOUSE, faces, encoding).rstrip(b"\n")
    for length in range(len("ply\n"), len(data)):
        with pytest.raises(eg.EcsglError, match=r"part\.ply.*cut short"):
            read(data[:length])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"ply", b"<html>", "begins with '<html>"),
        (b"ascii", b"utf8", "Line 2, 'format utf8 1.0'"),
        (b"format ascii 1.0\n", b"", "no 'format' line"),
        (b"vertex 5", b"vertex -5", "Line 3"),
        (b"float y", b"real y", "Line 5, 'property real y'"),
        (b"float y", b"float x", "property 'x' again"),
        (b"element face", b"element vertex", "element 'vertex' again"),
        (b"float x", b"float w", "lacks the properties x y z"),
        (b"element vertex", b"element dot", "no vertices"),
        (b"vertex_indices", b"corners", "no list named vertex_indices"),
        (b"face 3", b"face 2", "more data than its header declares"),
        (b"0.5 2", b"0,5 2", "'0,5' where a number"),
        (b"0.5 2", b"nan 2", r"Vertex 4 is at \[nan, 2.0, 0.0\]"),
        (b"3 3 2 4", b"3 3 2 5", "uses vertex 5, .* from 0 to 4"),
        (b"3 3 2 4", b"3 3 2 -1", "uses vertex -1"),
        (b"3 3 2 4", b"3 3 2 1.5", "uses vertex 1.5"),
        (b"3 3 2 4", b"-3 3 2 4", "face 1 has a list of -3 items"),
        (b"3 3 2 4", b"inf 3 2 4", "face 1 has a list of inf items"),
    ],
)
def test_an_inconsistent_file_is_refused_with_the_cause(read, old, new, cause):
    with pytest.raises(eg.EcsglError, match=rf"part\.ply.*{cause}"):
        read(polygons(HOUSE, MIXED).replace(old, new))


@every_encoding
@pytest.mark.parametrize("count", [b"vertex 5", b"face 3"])
@pytest.mark.parametrize("zeros", [8, 30])
def test_a_huge_count_allocates_nothing(read, encoding, count, zeros):
    data = polygons(HOUSE, MIXED, encoding).replace(count, count + b"0" * zeros)
    tracemalloc.start()
    try:
        with pytest.raises(eg.EcsglError, match="cut short"):
            read(data)
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()


def test_a_box_without_normals_has_hard_edges_and_its_own_vertices_first(read):
    corners = list(np.ndindex(2, 2, 2))
    mesh = read(polygons(corners, [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1)]))
    assert_near(mesh.positions[:8], corners, 0)
    wanted = np.repeat([(-1, 0, 0), (1, 0, 0), (0, -1, 0)], 6, axis=0)
    assert_near(mesh.normals[mesh.faces.ravel()], wanted, 1e-6)


def test_points_that_a_scanner_did_not_see_are_left_out(read):
    rows = [(np.nan,) * 6, (1, 2, 3, 0, 1, 0)]
    mesh = read(ply(vertex=((*XYZ, "float nx", "float ny", "float nz"), rows)))
    assert (mesh.positions.tolist(), mesh.normals.tolist()) == ([[1, 2, 3]], [[0, 1, 0]])


def test_comments_name_the_textures_of_faces(load, tmp_path):
    properties = [CORNERS, "list uchar float texcoord", "int texnumber"]
    rows = [[(0, 1, 2), (0,) * 6, 1], [(0, 2, 3), (0,) * 6, 0]]
    comments = b"comment TextureFile My Red.png\ncomment TextureFile gone.png\nelement"
    data = ply(vertex=(XYZ, SQUARE), face=(properties, rows)).replace(b"element", comments, 1)
    Image.new("RGB", (1, 1), "red").save(tmp_path / "My Red.png")
    with pytest.warns(UserWarning, match="gone.png"):
        mesh, table = load(data, "a.ply").root.components
    assert mesh.face_materials.tolist() == [1, 0]
    assert table[0].textures["color"].pixels.tolist() == [[[255, 0, 0]]]
    assert not table[1].textures


def test_faces_strips_and_coloured_edges_of_one_file_are_all_drawn(load):
    edge = ["int vertex1", "int vertex2", "uchar red", "uchar green", "uchar blue"]
    data = ply(
        vertex=(XYZ, SQUARE),
        face=([CORNERS], [[(0, 1, 2)]]),
        tristrips=([CORNERS], [[(0, 2, 3)]]),
        edge=(edge, [(1, 3, 255, 0, 0)]),
    )
    model = load(data, "a.ply")
    lines = model.meshes[2]
    assert (model.triangles, lines.colors.tolist()) == (2, [[1, 0, 0, 1]] * 2)
    assert_near(lines.positions[lines.faces], [[SQUARE[1], SQUARE[3]]], 0)


def test_splats_are_coloured_points_and_what_is_left_out_is_named(load):
    properties = [*XYZ, "float f_dc_0", "float f_dc_1", "float f_dc_2"]
    data = ply(vertex=(properties, [(0, 0, 0, 0, 1, -9)]), material=(["float shine"], [(1,)]))
    data = data.replace(b"element", b"comment TextureFile a.png\nelement", 1)
    with pytest.warns(UserWarning, match="material element.*Gaussian splats.*a.png"):
        assert_near(load(data, "a.ply").meshes[0].colors, [(0.5, 0.78209, 0, 1)], 1e-5)
