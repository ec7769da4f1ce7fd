"""A still life of glass, nacre, brass and velvet by a window, with soft shadows and a real lens.

    python examples/still_life.py

Drag to turn: the picture refines while you leave it alone. With no display, it writes a picture,
which takes minutes without a GPU. Every shape and image is a formula.
"""

import numpy as np
from numpy import cos, exp, pi, sin

import ecsgl as eg

v, u = np.mgrid[0:1:81j, 0:1:201j]  # Down and across every surface and image.
WINDOW = np.array((-11, 6.5, 6))


def surface(x, y, z):
    """A mesh through a grid of points."""
    at = np.arange(u.size).reshape(u.shape)
    quads = np.dstack([at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]]).reshape(-1, 4)
    points, uvs = np.dstack([x, y, z]).reshape(-1, 3), np.dstack([u, v]).reshape(-1, 2)
    return eg.Mesh(points, quads, uvs=uvs)


def vase(height, belly, neck, flutes=0):
    """Turned on a lathe. Its seam is at the back."""
    radius = neck + belly * exp(-(((v - 0.7) / 0.26) ** 2)) + 0.7 * neck * exp(-14 * v)
    radius *= 1 + 0.035 * sin(pi * v) * cos(flutes * (2 * pi * u + 1.5 * v))
    return surface(-radius * sin(2 * pi * u), height * (1 - v), -radius * cos(2 * pi * u))


def shell():
    """A ribbed tube that grows along a logarithmic spiral."""
    turn, around = -6 * pi * u**1.6, 2 * pi * v
    grown = exp(0.16 * turn)
    tube = 0.5 * grown * (1 + 0.03 * sin(26 * turn + 4 * cos(around)))
    reach = 0.85 * grown - tube * cos(around)
    return surface(reach * cos(turn), reach * sin(turn), 0.85 * tube * sin(around))


def cloth():
    """It falls from the wall in folds, which fan out and settle on the table."""
    folds = abs(sin(19 * u + 2.2 * sin(5 * v + 7 * u) + 2 * v) + 0.35 * sin(41 * u - 9 * v)) ** 1.4
    folds *= 0.3 - 0.2 * v
    x = 3.1 - 1.1 * v + (u - 0.5) * (1.2 + 4.2 * v) + 0.25 * sin(7 * v)
    y = 0.01 + 0.45 * np.logaddexp(0, 9 - 24 * v) + folds * v
    z = -2.4 + 0.25 * np.logaddexp(0, 24 * v - 9) * (1 + 0.1 * sin(8 * u)) + folds * (1 - v)
    return surface(x, y, z)


def marble():
    """Veins are where a sum of waves, each warped by the one before, passes through zero."""
    z, x = np.mgrid[0:12:1024j, 0:12:1024j]
    for octave in range(6):
        fine = 1.9**octave
        x, z = x + 0.55 * sin(fine * z + octave) / fine, z + 0.55 * sin(fine * x + 2) / fine
    veins = abs(sin(1.3 * x + 2 * z))[..., None] ** 0.25
    return eg.Texture((0.33, 0.3, 0.29) + veins * (0.36, 0.35, 0.32))


def room():
    """What polished things reflect: a window, a cool doorway, and the table's own glow."""

    def patch(across, down, width, height):
        return exp(-(((u - across) / width) ** 8) - ((v - down) / height) ** 8)[..., None]

    panes = sum(patch(a, b, 0.02, 0.045) for a in (0.145, 0.195) for b in (0.295, 0.405))
    door, ceiling = patch(0.72, 0.36, 0.025, 0.14), patch(0.5, 0.1, 1, 0.15)
    table = patch(0.5, 0.85, 1, 0.33) * (0.34, 0.25, 0.17)
    return 0.03 + 5 * panes + (5 * door + ceiling) * (0.26, 0.34, 0.46) + table


def build(app):
    def put(position, mesh, material, **pose):
        app.world.spawn(eg.Transform(position, **pose), mesh, material)

    def glass(color):
        return eg.Material(transmission=1, roughness=0, thickness=2, attenuation_color=color)

    swirl = eg.Texture(0.5 + 0.5 * sin(6 * pi * u + 3 * sin(9 * v)) * sin(pi * v))
    film = {"iridescence_thickness_min": 280, "iridescence_thickness": 560, "iridescence_ior": 1.5}
    film |= {"iridescence": 1, "textures": {"iridescence_thickness": swirl}}
    nacre = eg.Material("#d8d0cc", metallic=0.78, roughness=0.3, double_sided=True, **film)
    pearl = eg.Material("#e6dcd6", metallic=0.4, roughness=0.3, clearcoat=1, iridescence=1)
    soap = eg.Material(transmission=1, roughness=0, ior=1, **film)
    brass = eg.Material(
        "#ecc98f", metallic=1, roughness=0.2, anisotropy=0.6, anisotropy_rotation=90
    )
    lacquer = eg.Material("#06307a", metallic=0.5, roughness=0.45, clearcoat=1)
    brass.double_sided = lacquer.double_sided = True
    velvet = eg.Material("#38030f", roughness=1, specular=0, sheen="#c83c54", sheen_roughness=0.3)

    ball, bead = eg.Mesh.sphere(1, 64), eg.Mesh.sphere(0.07, 16)
    put((-1.65, 0, -1.0), vase(2.5, 0.55, 0.16), brass)
    put((-2.9, 0, -0.4), vase(1.35, 0.42, 0.13, flutes=14), lacquer)
    put((0, 0, 0), cloth(), velvet)
    put((1.6, 1.13, 0.1), shell(), nacre, rotation=(0, -28, -20), scale=1.08)
    put((-0.68, 0.62, 1.35), ball, glass("#d4f6f8"), scale=0.62)
    put((-2.05, 0.3, 1.2), ball, glass("#ff9a20"), scale=0.3)
    put((-2.75, 0.19, 1.9), ball, glass("#20c090"), scale=0.19)
    put((0.1, 2.2, 0.2), ball, soap, scale=0.34)
    for step in np.linspace(0, 1, 22):
        put((0.2 + 2.6 * step, 0.07, 1.95 + 0.25 * sin(7 * step)), bead, pearl)

    # The table and the wall cast no shadow, so light comes through them as if it had bounced.
    stone = eg.Material(roughness=0.5, textures={"color": marble()}, casts_shadows=False)
    put((0, 0, 0), eg.Mesh.plane(12), stone)
    put((0, 0, -2.5), eg.Mesh.quad(30), eg.Material("#627880", casts_shadows=False))
    for y, z in (3.2, 0.55), (4.0, 1.35), (4.8, 2.1):  # Glazing bars, for the shadow on the wall.
        put((-5.5, y, 0.6), eg.Mesh.cube((0.1, 0.17, 3)), eg.Material())
        put((-5.5, 4.5, z), eg.Mesh.cube((0.1, 4, 0.12)), eg.Material())

    sun = eg.SpotLight("#ffe9cf", 480, angle=18, inner_angle=8, shadows=True, radius=0.2)
    sun.direction = (-0.3, 1, -1) - WINDOW
    app.world.spawn(eg.Transform(WINDOW), sun)
    app.world.spawn(eg.Environment(room(), sky=False))
    app.view.camera = eg.Camera(20, aperture=0.2, focus=9.9)
    app.view.look_at((0, 2.8, 10.4), (0, 1.02, 0))
    app.view.effects = [eg.Bloom(0.06), eg.ToneMap()]


if __name__ == "__main__":
    with eg.App(size=(1280, 560), title="Still life") as app:
        build(app)
        if app.headless:
            app.window.save("still-life.png", refine=256)
            print("Wrote still-life.png")
        else:
            app.view.orbit, app.view.refine = True, 256
            app.run()
