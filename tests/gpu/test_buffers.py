"""What the GPU holds after partial uploads, read back from it."""

import esper
import numpy as np
import pytest

import ecsgl as eg
from ecsgl.gpu.draws import Stream
from ecsgl.gpu.table import GpuTable
from tests.support import centre, device_of, unlit


def test_a_table_on_the_gpu_equals_all_that_was_written_as_it_grows(app):
    table, rng = GpuTable(device_of(app), texels=4), np.random.default_rng(0)
    expected = np.zeros((3000, 16), np.uint32)
    for limit, count in [(10, 3), (600, 600), (600, 2), (3000, 40), (3000, 2900), (3000, 1)]:
        rows, first = np.sort(rng.choice(limit, count, replace=False)), rng.choice([0, 12])
        expected[rows, first:] = values = rng.integers(1, 2**32, (count, 16 - first), np.uint32)
        assert np.array_equal(table.write(rows, values, first), rows)
        assert not len(table.write(rows, values, first))
        table.upload()
        held = np.frombuffer(table.texture.buffer.read(), np.uint32).reshape(-1, 16)
        assert np.array_equal(held[: rows[-1] + 1], expected[: rows[-1] + 1])


def test_a_stream_uploads_only_the_span_that_differs(app):
    stream = Stream(device_of(app))
    long = list(range(500))
    for values, changed, words in [
        ([*long, 2, 3, 4], True, 503),
        ([*long, 2, 3, 4], False, 0),
        ([*long, 9, 3, 4], True, 1),
        ([*long, 9], True, 0),
        ([*long, 9, 5], True, 1),
        ([1, 2, 3], True, 3),  # So few go up whole.
        ([1, 2, 3], False, 0),
        ([1, 2, 3, *long], True, 500),
        ([], True, 0),
    ]:
        app.stats.restart()
        assert stream.write(np.array(values, np.int32)) == changed
        assert app.stats.uploaded_bytes == 4 * words
        assert np.frombuffer(stream.buffer.read(), np.int32)[: len(values)].tolist() == values


def test_a_small_edit_of_a_large_texture_or_mesh_is_a_small_upload(app):
    mesh, texture = eg.Mesh.plane(segments=200), eg.Texture(np.zeros((512, 512, 3), np.uint8))
    app.world.spawn(mesh, texture, unlit())
    app.view.look_at((0, 0.1, 0), up=(0, 0, -1))
    app.step()
    with texture.edit() as pixels:
        pixels[248:264, 248:264] = 255
    with mesh.edit("uvs") as uvs:
        uvs[5] = 0.5
    app.step()
    assert app.stats.uploaded_bytes == 16 * 16 * 4 + 8
    assert centre(app.window) == (255,) * 3


def test_a_texture_too_large_for_the_device_is_reported_until_it_is_mended(app):
    texture = eg.Texture(np.zeros((1, device_of(app).max_size + 1), np.uint8))
    entity = esper.create_entity(eg.Mesh.cube(), unlit(), texture)
    for _ in range(2):
        with pytest.raises(eg.EcsglError, match=rf"(?s)Texture.*at most.*entity {entity}\."):
            app.step()
    texture.pixels = [[128]]
    assert centre(app.window) == (128,) * 3
