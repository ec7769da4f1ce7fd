"""A COCO data set, drawn on a Dask cluster. If it is stopped, run it again to finish.

    python examples/dataset.py FOLDER [--count 200] [--scheduler tcp://HOST:8786]

Each sample is a picture, a class for each pixel, depths in millimetres, and a JSON file of its
camera and objects. coco.json gathers those, with boxes, masks and visible fractions. Workers only
draw: they need no shared disk, and their death harms no file.
"""

import argparse
import io
import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image

import ecsgl as eg

CLASSES = {1: "cube", 2: "sphere", 3: "cylinder", 4: "cone"}
CHUNK = 64  # Samples between saves.


def stage():
    """What all samples have in common. It is sent to each worker once."""
    world = eg.World()
    world.spawn(eg.Mesh.plane(80), eg.Material("#b9b4aa"))
    world.spawn(eg.HemisphereLight(intensity=0.45))
    return world


def sample(app, number):
    """The files of one sample, by name. They depend on its number alone."""
    rng = np.random.default_rng(number)
    app.world.spawn(eg.DirectionalLight(rng.uniform(-1, (1, -0.8, 1)), intensity=0.7, shadows=True))
    for cell in rng.choice(9, rng.integers(3, 7), replace=False):
        label, size = int(rng.choice(list(CLASSES))), rng.uniform(0.6, 1.1)
        x, z = 1.7 * (np.array(divmod(cell, 3)) - 1) + rng.uniform(-0.1, 0.1, 2)
        place = eg.Transform((x, size / 2, z), (0, rng.uniform(0, 360), 0), size)
        mesh, paint = getattr(eg.Mesh, CLASSES[label])(), eg.Material(rng.uniform(0.15, 0.95, 3))
        app.world.spawn(place, mesh, paint, eg.ClassLabel(label))
    angle = rng.uniform(0, 2 * np.pi)
    app.view.look_at((6 * np.sin(angle), rng.uniform(2, 5), 6 * np.cos(angle)))

    window, (width, height) = app.window, app.window.size
    instances, things = window.read("instance"), [one for one in window.annotations() if one.label]
    objects = [annotation(thing, instances == thing.instance) for thing in things]
    image = {"id": number, "file_name": f"{number:06}.png", "width": width, "height": height}
    image |= {"K": app.view.intrinsics.tolist(), "extrinsics": app.view.extrinsics.tolist()}
    depth = np.nan_to_num(window.read("depth"), posinf=0)
    return {
        f"{number:06}.png": png(window.read()[..., :3]),
        f"{number:06}.label.png": png(window.read("label").astype(np.uint8)),
        f"{number:06}.depth.png": png((1000 * depth).round().astype(np.uint16)),
        f"{number:06}.json": json.dumps({**image, "objects": objects}).encode(),  # Last: done.
    }


def annotation(thing, mask):
    """COCO's masks are the lengths of runs down the columns, starting with one of zeros."""
    edges = np.flatnonzero(np.diff(mask.T.ravel(), prepend=False))
    runs = {"size": mask.shape, "counts": np.diff([0, *edges, mask.size]).tolist()}
    shape = {"bbox": thing.box, "area": thing.area, "segmentation": runs, "iscrowd": 0}
    return {"category_id": thing.label, **shape, "visible_fraction": round(thing.visible, 4)}


def coco(folder, count):
    images = [json.loads((folder / f"{number:06}.json").read_text()) for number in range(count)]
    found = [one | {"image_id": image["id"]} for image in images for one in image.pop("objects")]
    return {
        "info": {"description": "Shapes on a floor"},
        "images": images,
        "annotations": [one | {"id": number} for number, one in enumerate(found, 1)],
        "categories": [{"id": label, "name": name} for label, name in CLASSES.items()],
    }


def png(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def make(folder, count, executor=None, size=(320, 240)):
    """Draw the samples that the folder lacks, and return how many those were."""
    folder.mkdir(parents=True, exist_ok=True)
    partial, world = folder / ".partial", stage()
    missing = [number for number in range(count) if not (folder / f"{number:06}.json").exists()]
    for start in range(0, len(missing), CHUNK):
        numbers = missing[start : start + CHUNK]
        options = {"executor": executor, "world": world, "size": size, "samples": 4}
        for files in eg.render_map(sample, numbers, **options):
            for name, content in files.items():
                partial.write_bytes(content)
                partial.replace(folder / name)  # A file is whole before it has its name.
    partial.write_text(json.dumps(coco(folder, count)))
    partial.replace(folder / "coco.json")
    return len(missing)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--scheduler", help="its address (default: a cluster on this machine)")
    options = parser.parse_args()
    try:
        from distributed import Client
    except ImportError:
        sys.exit('This needs Dask. In a checkout of ecsgl, run: pip install ".[dask]"')
    local = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(options.scheduler) if options.scheduler else Client(**local) as client:
        drawn = make(options.folder, options.count, client.get_executor())
    print(f"Drew {drawn} samples. {options.folder} has all {options.count}.")
