"""MGZ, FreeSurfer's files, tracts, and nibabel's objects in memory."""

import nibabel as nib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ecsgl as eg
from tests.refusal import refused

POINTS, FACES = np.eye(4, 3, dtype="f4") * 9, np.array([(0, 1, 2), (0, 1, 3)], "i4")
AFFINE = np.array([(-2.0, 0, 0, 5), (0, 0, 2, 6), (0, -2, 0, 7), (0, 0, 0, 1)])
VOXELS = np.arange(24, dtype="f4").reshape(2, 3, 4)
TRACTS = [np.array([(0, 0, 0), (2, 0, 0), (4, 0, 0)], "f4"), np.array([(1, 1, 1), (1, 1, 5)], "f4")]


def write_all(folder):
    info = dict(zip(("xras", "yras", "zras"), np.eye(3), strict=True), cras=np.array([1, 2, 3]))
    info |= {"head": [2, 0, 20], "valid": "1", "filename": "a", "volume": [9] * 3}
    info |= {"voxelsize": [1] * 3}
    nib.freesurfer.write_geometry(folder / "lh.pial", POINTS, FACES, volume_info=info)
    nib.freesurfer.write_morph_data(folder / "lh.curv", np.array([0.5, -1, 2, 3]))
    table = np.array([(25, 5, 25, 0), (255, 0, 0, 0)])
    nib.freesurfer.write_annot(folder / "lh.annot", np.array([1, 0, -1, 1]), table, ["a", "b"])
    nib.MGHImage(VOXELS, AFFINE).to_filename(folder / "T1.mgz")
    tracts = nib.streamlines.Tractogram(TRACTS, affine_to_rasmm=np.eye(4))
    nib.streamlines.save(tracts, folder / "a.tck")
    tracts.data_per_point["fa"] = [np.full((len(one), 1), len(one)) for one in TRACTS]
    header = {"voxel_to_rasmm": AFFINE, "voxel_sizes": (2, 2, 2), "voxel_order": "LIA"}
    nib.streamlines.save(tracts, folder / "a.trk", header=header)
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_all(tmp_path_factory.mktemp("subject"))


def test_volumes_come_from_mgz_and_from_memory(folder):
    in_memory = [cls(VOXELS, AFFINE) for cls in (nib.Nifti1Image, nib.MGHImage, nib.AnalyzeImage)]
    for source in (folder / "T1.mgz", nib.load(folder / "T1.mgz"), *in_memory):
        for volume in (eg.load_volume(source), *eg.load(source).drawables):
            assert_array_equal(volume.voxels, VOXELS)
            assert_allclose(volume.affine, AFFINE, atol=1e-5)
            assert volume.anatomical


def test_a_surface_lies_on_its_subjects_volumes(folder):
    (mesh,) = eg.load(folder / "lh.pial").meshes
    assert_array_equal(mesh.positions, POINTS + np.array([1, 2, 3]))
    assert_array_equal(mesh.faces, FACES)
    nib.freesurfer.write_geometry(folder / "bare", POINTS, FACES)
    assert_array_equal(eg.load(folder / "bare").meshes[0].positions, POINTS)


def test_values_and_labels(folder):
    assert eg.load_values(folder / "lh.curv").tolist() == [0.5, -1, 2, 3]
    labels, palette = eg.load_labels(folder / "lh.annot")
    assert labels.tolist() == eg.load_values(folder / "lh.annot").tolist() == [1, 0, -1, 1]
    assert (palette.names, palette.colors[0].tolist()) == ({0: "a", 1: "b"}, [25, 5, 25, 255])
    nib.MGHImage(VOXELS.reshape(8, 1, 1, 3), AFFINE).to_filename(folder / "lh.bold.mgh")
    assert_array_equal(eg.load_values(folder / "lh.bold.mgh"), VOXELS.reshape(8, 3).T)


def test_gifti_in_memory():
    array = nib.gifti.GiftiDataArray
    surface = nib.GiftiImage(darrays=[array(POINTS, "pointset"), array(FACES, "triangle")])
    assert_array_equal(eg.load(surface).meshes[0].faces, FACES)
    atlas = nib.GiftiImage(darrays=[array(np.array([4, 9], "i4"), "label")])
    atlas.labeltable.labels += [nib.gifti.GiftiLabel(4, 1, 0, 0, 1), nib.gifti.GiftiLabel(9)]
    atlas.labeltable.labels[0].label = "V1"
    labels, palette = eg.load_labels(atlas)
    assert (labels.tolist(), palette.names) == ([4, 9], {4: "V1", 9: "9"})
    assert palette.colors[4].tolist() == [255, 0, 0, 255]


def test_tracts_are_lines_in_millimetres(folder):
    files = folder / "a.tck", folder / "a.trk"
    for source in (nib.streamlines.Tractogram(TRACTS), nib.streamlines.load(files[0]), *files):
        (mesh,) = eg.load(source).meshes
        assert_allclose(mesh.positions, np.vstack(TRACTS), atol=1e-5)
        assert mesh.faces.tolist() == [[0, 1], [1, 2], [3, 4]]
        assert mesh.attributes["line"].tolist() == [0, 0, 0, 1, 1]
        assert_allclose(mesh.colors[[0, 4], :3], [(1, 0, 0), (0, 0, 1)], atol=1e-5)
    assert mesh.attributes["fa"].tolist() == [3, 3, 3, 2, 2]


def test_the_wrong_loader_names_the_right_one(folder):
    for load, name, right in [
        (eg.load, "lh.curv", "load_values"),
        (eg.load_values, "lh.pial", "ecsgl.load"),
        (eg.load_values, "T1.mgz", "load_volume"),
        (eg.load_labels, "lh.curv", "load_values"),
    ]:
        with refused(ValueError, right):
            load(folder / name)


@pytest.mark.parametrize("name", ["lh.pial", "lh.curv", "lh.annot", "T1.mgz", "a.tck", "a.trk"])
def test_a_file_that_is_cut_short_is_refused_by_name(folder, tmp_path, name):
    data = (folder / name).read_bytes()
    (tmp_path / name).write_bytes(data[: {"lh.pial": 90, "T1.mgz": 99}.get(name, -9)])
    with refused(ValueError, name):
        (eg.load_values if name in ("lh.curv", "lh.annot") else eg.load)(tmp_path / name)
