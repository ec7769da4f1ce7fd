"""A figure for print: four views of the cortex, with a map, parcel outlines and a colour bar.

python examples/cortex_figure.py
"""

import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import ecsgl as eg

VIEWS = {"Left lateral": -1, "Right lateral": 1, "Left medial": 1, "Right medial": -1}


def fsaverage(side):
    """An inflated hemisphere, its sulcal depth and its thickness, which come with nilearn."""
    if not (nilearn := find_spec("nilearn")):
        sys.exit('This example needs: pip install ".[brain]" nilearn')
    folder = Path(nilearn.origin).parent / "datasets/data/fsaverage5"
    mesh = eg.load(folder / f"infl_{side}.gii.gz").meshes[0]
    return mesh, *(eg.load_values(folder / f"{name}_{side}.gii.gz") for name in ("sulc", "thick"))


def parcels_of(mesh, count=24):
    """Patches around scattered vertices. For an atlas, use eg.load_labels("lh.aparc.annot")."""
    distances = [np.linalg.norm(mesh.positions - mesh.positions[0], axis=1)]
    for _ in range(count - 1):
        farthest = mesh.positions[np.min(distances, axis=0).argmax()]
        distances.append(np.linalg.norm(mesh.positions - farthest, axis=1))
    return np.argmin(distances, axis=0)


def build(app, hemisphere=fsaverage):
    palette = eg.Palette("inferno", (1.5, 4), threshold=2.5)
    for side in ("left", "right"):
        mesh, depth, thickness = hemisphere(side)
        folds = eg.Overlay(depth, eg.Palette(["#f0f0f0", "#808080"], (-1, 1)))
        layers = eg.Overlays(folds, eg.Overlay(thickness, palette))
        app.world.spawn(mesh, layers, eg.RegionOutlines(mesh, parcels_of(mesh)), eg.Layers(side))
    for view, title in zip(app.window.grid(2, 2, area=(0, 0, 1, 0.88)), VIEWS, strict=True):
        view.layers, view.title = title.split()[0].lower(), title
        view.camera = eg.Camera.orthographic(1)
        view.look_at((VIEWS[title], 0, 0))
        view.fit(margin=0.03)
    app.window.add_view((0, 0.88, 1, 0.12)).layers = "legend"
    bar = eg.ColorBar(palette, (320, 14), title="Cortical thickness (mm)", format=".1f")
    app.world.spawn(bar, eg.Hud(), eg.Layers("legend"))


if __name__ == "__main__":
    with eg.App(size=(800, 640), title="Cortex", background="white", up="z", samples=4) as app:
        build(app)
        app.window.save("cortex_figure.png", dpi=192) if app.headless else app.run()
