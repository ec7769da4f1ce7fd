"""What a history must not cost: needless builds, bytes over the budget, or anything left behind."""

from contextlib import contextmanager
from unittest.mock import patch
from weakref import ref

import ecsgl as eg
from ecsgl.core.memory.cache import ResourceCache
from ecsgl.gpu.resources.resource import PartCopy
from tests.support import device_of

TEXCOORDS = {"uvs", "uvs2", "colors", "tangents", "heat", "joints", "weights"}
TEXCOORDS |= {"morph_positions", "morph_normals"}


def _parts(machine):
    """Each part of a mesh or a texture of the model, with the values that it is made from."""
    for spec, asset in machine.live.items():
        if isinstance(asset, eg.Mesh) and "steps" not in spec.values:
            for part in asset.parts:
                names = [n for n in spec.values if (n in TEXCOORDS) == (part.kind == "texcoords")]
                yield (spec, part.kind), part, [spec.values[name] for name in names]
        elif isinstance(asset, eg.Texture) and "pixels" in spec.values:
            yield (spec, "image"), asset.batch_key.image, [spec.values["pixels"]]


@contextmanager
def only_the_edited_are_built(machine, *, strictly):
    """A part is built once for each revision. `strictly`, one that the cache holds, and whose
    values stay the same objects, stays the same part at the same revision."""
    device, cache = device_of(machine.app), machine.app.cache._cache
    held = {entry.key.source for entry in cache}
    before = {
        name: (part, part.revision, values)
        for name, part, values in _parts(machine)
        if ref(part) in held
    }
    built = {(e.key, e.value._revision) for e in cache if isinstance(e.value, PartCopy)}
    sync, evict, reset = PartCopy.sync, ResourceCache._evict, ResourceCache.reset

    def checked_sync(mirror, part):
        if (uploaded := sync(mirror, part)) and mirror.device is device:
            key = next(entry.key for entry in cache if entry.value is mirror)
            assert (key, part.revision) not in built, f"{key.describe()} was built again"
            built.add((key, part.revision))
        return uploaded

    def noted_evict(self, entry):
        if self is cache:
            built.difference_update([one for one in built if one[0] == entry.key])
        evict(self, entry)

    def noted_reset(self, keep):
        built.clear()
        return reset(self, keep)

    with (
        patch.object(ResourceCache, "reset", noted_reset),
        patch.object(PartCopy, "sync", checked_sync),
        patch.object(ResourceCache, "_evict", noted_evict),
    ):
        yield
    for name, part, values in _parts(machine) if strictly else ():
        if name in before and list(map(id, values)) == list(map(id, before[name][2])):
            assert (part, part.revision) == before[name][:2], f"{name} changed with no edit"


def nothing_new_costs_nothing(machine):
    """Neither a step after a step, nor an equal value."""
    app = machine.app

    def work():
        app.step(0 if app._display.frame.scene.playing else 1 / 60)  # Time turns animated tiles.
        return app.stats.draw_calls, app.stats.uploaded_bytes, dict(+app.stats.builds)

    assert work() == (0, 0, {})
    spec, name = machine.pick(
        (spec, name)
        for spec in machine.held()
        for name in machine.kind_of[spec].assignable
        if name in spec.values
    )
    setattr(machine.real(spec), name, machine.real(spec.values[name]))
    assert work() == (0, 0, {}), f"{spec}.{name} was given its own value"


def the_budget_holds(app):
    entries = app.cache.entries()
    assert app.stats.gpu_bytes == sum(entry.size for entry in entries)
    if app.stats.gpu_bytes > app.cache.budget:
        assert not [e for e in entries if e.part == "merged" or (e.size and not e.users)]


def nothing_outlives_the_windows(app):
    device = device_of(app)
    for window in list(app._display.windows):
        window.close()
    app.cache.collect()
    assert app.cache.entries() == []
    app.close()
    assert device.objects == 0
