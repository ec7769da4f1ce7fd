"""Three slices and a 3D view of one brain, linked: click in any, and the others follow.

    python examples/brain_viewer.py [VOLUME.nii SURFACE.gii VALUES.gii]

The left and right arrows scrub time. Drag to pan or turn, and scroll to zoom. Without files, it
shows generated data. The panel needs the extra "gui".
"""

import sys

import numpy as np

import ecsgl as eg

# Brain files have +X to the right, +Y to the front and +Z up. Each slice: its normal, and its up.
SLICES = {
    "Sagittal": ((-1, 0, 0), (0, 0, 1)),
    "Coronal": ((0, -1, 0), (0, 0, 1)),
    "Axial": ((0, 0, 1), (0, 1, 0)),
}
PALETTES = ["turbo", "coolwarm", "viridis", "inferno", "gray"]


def generated():
    """A folded ellipsoid in a head, with a wave of activity that runs over it."""

    def swell(x, y, z):
        folds = np.sin(11 * x + 3 * np.sin(5 * y)) * np.sin(11 * y + 3 * np.sin(5 * z))
        return 1 + 0.06 * folds * np.cos(9 * z)

    radii, surface = np.array([52, 66, 46]), eg.Mesh.sphere(1, segments=160)
    unit = surface.positions
    surface.positions = unit * radii * swell(*unit.T)[:, None]
    grid = ((np.indices((80, 96, 72)).T - (39.5, 47.5, 35.5)) * 2 / radii).T
    reach = np.linalg.norm(grid, axis=0)
    depth = reach / swell(*grid / reach)
    tissue = np.interp(depth, [0.2, 0.25, 0.8, 0.88, 0.98, 1.02], [0.1, 0.6, 0.7, 0.4, 0.35, 0])
    skull = np.interp(reach, [1.14, 1.2, 1.27, 1.32], [0, 1, 1, 0])
    affine = [[2, 0, 0, -79], [0, 2, 0, -95], [0, 0, 2, -71], [0, 0, 0, 1]]
    phases = np.linspace(0, 2 * np.pi, 24, endpoint=False)[:, None]
    return eg.Volume(tissue + skull, affine), surface, np.sin(unit @ (0, 4, 2) - phases)


def loaded(volume, surface, values):
    return eg.load_volume(volume), eg.load(surface).meshes[0], eg.load_values(values)


def add_panel(app, palette, largest, times):
    panel = app.panel("Palette and time", position=(10, -10))
    app.view.viewport, palette.threshold = (0, 0, 1, 0.75), 0  # Room for it, under the brain.
    panel.tune(palette, "name", name=PALETTES, threshold=(0, largest or 1))
    if times > 1:
        panel.tune(app.view.state, "time", time=(0, times - 1))
    return panel


def build(app, volume, surface, values):
    """Spawn the data, and open the slices' windows."""
    world, middle = app.world, volume.bounds.mean(axis=0)
    size = np.ptp(volume.bounds, axis=0).max()
    colors = eg.Overlay(values, eg.Palette("turbo", centered=True))
    volume.palette.threshold = np.dot(volume.value_range, (0.98, 0.02))  # The air is clear.
    world.spawn(volume, eg.Layers("slices"))
    world.spawn(surface, eg.Overlays(colors), eg.Material(double_sided=True, line_width=2))
    cursor = eg.Transform()  # With a view state of its own, it is whole even in the slices.
    world.spawn(cursor, eg.Mesh.sphere(size / 90), eg.Material("gold", lit=False), eg.ViewState())

    scene, slices, (width, height) = app.view, [], app.window.size
    scene.layers, scene.orbit = "3d", True
    scene.look_at(middle + np.array([-0.92, 0.42, 0.36]) * size, middle, up=(0, 0, 1))
    app.window.move_to(48 + width, 100 + height)
    for index, (title, (normal, up)) in enumerate(SLICES.items()):
        window = app.add_window(title=title)
        window.move_to(40 + index % 2 * (width + 8), 60 + index // 2 * (height + 40))
        view = window.view
        view.state = eg.ViewState("slice", plane=(middle, normal))
        view.camera, view.background = eg.Camera.orthographic(size), "black"
        view.layers, view.orbit = "slices", True
        view.look_at(middle + np.multiply(normal, size), middle, up)
        view.link(scene, "time")
        slices.append(view.state)
    # The 3D view shows the sagittal slice as well, by sharing that view's state.
    world.spawn(volume, slices[0], eg.Layers("3d"))

    def go_to(position):
        cursor.position = position
        for state in slices:
            state.plane = (position, state.plane.normal)

    @world.on(eg.Clicked)
    def follow(click):
        if hit := click.hit:
            go_to(hit.position)
            value = "" if hit.value is None else f": {hit.value:g} in voxel {hit.voxel}"
            print("({:.1f}, {:.1f}, {:.1f})".format(*hit.position) + value)

    times = max(len(volume.steps), len(colors.steps))

    @app.system
    def scrub(world, dt):
        step = app.input.pressed("right") - app.input.pressed("left")
        if step and app.windows:
            app.view.state.time = (app.view.state.time + step) % times

    go_to(middle)
    try:
        return add_panel(app, colors.palette, np.nanmax(np.abs(values)), times)
    except ImportError as error:
        print(f"There is no panel. {error}")


def main(files):
    if len(files) not in (0, 3):
        sys.exit(__doc__)
    data = loaded(*files) if files else generated()
    with eg.App(size=(480, 400), title="3D", samples=4) as app:
        build(app, *data)
        if app.headless:
            for window in app.windows:
                window.save(name := f"brain-{window.title.lower()}.png")
                print(f"No display: wrote {name}")
        else:
            app.run()


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except eg.EcsglError as error:
        sys.exit(str(error))
