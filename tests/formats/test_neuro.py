import gzip

import nibabel
import numpy as np
import pytest

import ecsgl as eg
from tests.formats.files import peak_memory
from tests.refusal import refused
from tests.support import ASSETS, assert_near

VOXELS = np.arange(120, dtype=np.int16).reshape(2, 3, 4, 5)
AFFINE = np.array([[-2, 0, 0, 5], [0, 0, 3, 6], [0, 1, 0, 7], [0, 0, 0, 1.0]])
NIFTI = nibabel.Nifti1Image(VOXELS, AFFINE).to_bytes()
POINTS, FACES = np.eye(3, dtype=np.float32), np.int32([[0, 1, 2]])


def gifti(*arrays):
    darrays = [nibabel.gifti.GiftiDataArray(data, intent) for intent, data in arrays]
    return nibabel.GiftiImage(darrays=darrays).to_bytes()


SURFACE = gifti(("pointset", POINTS), ("triangle", FACES))


@pytest.fixture
def save(tmp_path):
    def write(name, data):
        (tmp_path / name).write_bytes(gzip.compress(data) if name[-2:].lower() == "gz" else data)
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "A.NII", "A.NII.GZ"])
def test_a_nifti_file_keeps_its_voxels_and_affine(save, name):
    path = save(name, NIFTI)
    for volume in (eg.load_volume(path, palette="magma"), eg.load(path).drawables[0]):
        assert np.array_equal(volume.voxels, VOXELS)
        assert np.array_equal(volume.affine, AFFINE)
        assert volume.anatomical


def test_scaled_big_endian_and_flat_nifti_files_are_read(save):
    values = np.linspace(-1, 1, 6).reshape(2, 3)
    image = nibabel.Nifti2Image(values, AFFINE, nibabel.Nifti2Header(endianness=">"), dtype="i2")
    assert_near(eg.load_volume(save("a.nii", image.to_bytes())).voxels, values[..., None], 1e-4)


@pytest.mark.parametrize(("dtype", "first", "offset"), [("i4", 2**30, 0), ("i2", 0, 2**30)])
def test_scaled_integers_stay_distinct(save, dtype, first, offset):
    image = nibabel.Nifti1Image(VOXELS.astype(dtype) + first, AFFINE)
    image.header.set_slope_inter(0.5, offset)
    voxels = eg.load_volume(save("a.nii", image.to_bytes())).voxels
    assert np.array_equal(voxels, (VOXELS.astype(float) + first) / 2 + offset)


@pytest.mark.parametrize(
    ("shape", "dtype", "intent", "cause"),
    [
        ((1, 3), "f4", 1007, "vectors"),
        ((3,), "f4", 2006, "displacement vectors"),
        ((1, 6), "f4", 1005, "tensors"),
        ((2, 2), "f4", 0, "2x2x2x2x2"),
        ((), "c8", 0, "complex"),
    ],
)
def test_what_is_no_scalar_volume_is_refused(save, shape, dtype, intent, cause):
    image = nibabel.Nifti1Image(np.zeros((2, 2, 2, *shape), dtype), AFFINE)
    image.header["intent_code"] = intent
    for load in eg.load, eg.load_volume:
        with refused(ValueError, f"{cause}.*Read it with nibabel"):
            load(save("a.nii", image.to_bytes()))


def test_a_cifti_file_is_refused(save):
    places = nibabel.cifti2.BrainModelAxis.from_mask(np.ones(5), "cortex_left")
    image = nibabel.Cifti2Image(np.ones((1, 5), "f4"), (nibabel.cifti2.ScalarAxis(["a"]), places))
    with refused(ValueError, "CIFTI.*cifti-separate"):
        eg.load_volume(save("a.dscalar.nii", image.to_bytes()))


@pytest.mark.parametrize(
    ("intent", "data", "cause"),
    [
        ("vector", POINTS, "vectors"),
        (2003, POINTS, "colours"),
        (0, np.stack([POINTS] * 3), "3x3x3"),
    ],
)
def test_gifti_arrays_that_are_no_scalars_are_not_read_as_times(save, intent, data, cause):
    with refused(ValueError, f"{cause}.*Read it with nibabel"):
        eg.load_values(save("a.gii", gifti((intent, data))))
    path = save("a.gii", gifti((intent, data), ("shape", POINTS[0])))
    assert eg.load_values(path).tolist() == [1, 0, 0]


@pytest.mark.parametrize("name", ["a.gii", "a.gii.gz", "A.GII", "A.GII.GZ"])
def test_gifti_files_give_a_surface_or_values(save, name):
    mesh, material = eg.load(save(name, SURFACE)).root.components
    assert (mesh.positions == POINTS).all()
    assert (mesh.faces.tolist(), material.double_sided) == ([[0, 1, 2]], True)
    with refused(ValueError, "no values"):
        eg.load_values(save(name, SURFACE))
    path = save(name, gifti(("time series", POINTS[0]), ("time series", POINTS[2])))
    assert eg.load_values(path).tolist() == [[1, 0, 0], [0, 0, 1]]
    with refused(ValueError, "load_values"):
        eg.load(path)


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.gii", "a.gii.gz"])
@pytest.mark.parametrize("kept", [0, 0.3, 0.9])
def test_a_file_that_was_cut_short_is_refused_by_name(save, name, kept):
    path = save(name, NIFTI if "nii" in name else SURFACE)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with refused(ValueError, name):
        eg.load(path)


def test_a_header_that_claims_too_much_is_refused(save):
    with refused(ValueError, "30000x30000x30000"):
        eg.load_volume(save("a.nii.gz", NIFTI[:42] + np.int16([30_000] * 3).tobytes() + NIFTI[48:]))


@pytest.mark.parametrize(
    ("count", "cause"), [(b"3", "more than the 12 bytes"), (b"200000000", "limit of 512 MB")]
)
def test_gifti_data_past_the_limit_is_refused_before_it_is_unpacked(save, count, cause):
    zeros = gifti(("shape", np.zeros(2**22, np.float32)))
    path = save("a.gii", zeros.replace(b'Dim0="4194304"', b'Dim0="%s"' % count))
    with peak_memory() as peak, refused(ValueError, cause):
        eg.load_values(path)
    assert peak() < 2**22


def test_a_gzipped_gifti_file_is_unpacked_only_up_to_the_limit(save, monkeypatch):
    monkeypatch.setattr("ecsgl.formats.neuro.gifti.ALLOWANCE", 0)
    path = save("a.gii.gz", SURFACE + b" " * 2**24)
    with peak_memory() as peak, refused(ValueError, "Unpacked, it passes the limit"):
        eg.load(path)
    assert peak() < 2**23


@pytest.mark.assets
def test_real_surfaces_and_values_fit_each_other(world):
    for surface, values in [("pial", "sulc"), ("infl", "curv")]:
        (mesh,) = eg.load(ASSETS / "brain" / f"{surface}_left.gii.gz").meshes
        overlay = eg.Overlay(eg.load_values(ASSETS / "brain" / f"{values}_left.gii.gz"))
        world.spawn(mesh, eg.Overlays(overlay))
        assert (mesh.faces.shape, overlay.values.shape) == ((20_480, 3), (10_242,))
