"""Materials from metal and plastic to velvet and glass, under a studio's light.

    python examples/material_gallery.py [OUT.png]

Drag to turn, and scroll to zoom. Given a file's name, or with no display, it writes a picture.
"""

import sys

import numpy as np

import ecsgl as eg

v, u = np.mgrid[0:1:256j, 0:1:512j]


def normal_map(height, strength):
    down, across = np.gradient(height * strength)
    normals = np.dstack([-across, down, np.ones_like(height)])
    return eg.Texture(0.5 + 0.5 * normals / np.linalg.norm(normals, axis=2, keepdims=True))


def tiles():
    """Glazed tiles, whose gold joints are metal."""
    a, b = (abs((8 * u + sign * 4 * v) % 1 - 0.5) for sign in (1, -1))
    glaze = np.clip((0.47 - np.maximum(a, b)) * 40, 0, 1)[..., None]
    textures = {
        "color": eg.Texture(glaze * (0.05, 0.25, 0.5) + (1 - glaze) * (1, 0.82, 0.45)),
        "metallic_roughness": eg.Texture(glaze * (0, 0.12, 0) + (1 - glaze) * (0, 0.35, 1)),
        "normal": normal_map(glaze[..., 0], 0.6),
    }
    return eg.Material(textures=textures)


def hammered():
    dents = np.sin(28 * np.pi * u + 2 * np.sin(14 * np.pi * v)) * np.sin(14 * np.pi * v)
    return eg.Material(
        "#fac0a0", metallic=1, roughness=0.22, textures={"normal": normal_map(dents, 0.5)}
    )


def embers():
    waves = np.sin(12 * np.pi * u + 3 * np.sin(7 * np.pi * v)) + np.sin(
        9 * np.pi * v + 2 * np.sin(10 * np.pi * u)
    )
    glow = eg.Texture(np.exp(-30 * waves**2))
    return eg.Material(
        "#1c1917",
        roughness=0.6,
        emissive="#ff7a2a",
        emissive_strength=3,
        textures={"emissive": glow},
    )


def layered():
    """Brushed steel, car paint, velvet, anodised metal, a beetle and a pearl."""
    swirl = eg.Texture(0.5 + 0.5 * np.sin(4 * np.pi * u + 5 * v) * np.sin(np.pi * v))
    return [
        eg.Material("#d8dce2", metallic=1, roughness=0.2, anisotropy=0.9, anisotropy_rotation=90),
        eg.Material("#0b3fa8", metallic=0.9, roughness=0.45, clearcoat=1),
        eg.Material("#4a0620", roughness=1, specular=0, sheen="#ff8fb0", sheen_roughness=0.45),
        eg.Material(
            "#909090",
            metallic=1,
            roughness=0.15,
            iridescence=1,
            iridescence_thickness=520,
            textures={"iridescence_thickness": swirl},
        ),
        eg.Material("#101010", roughness=0.35, ior=2.4, specular_color="#40e0a0"),
        eg.Material("#f4ece4", roughness=0.3, clearcoat=1, iridescence=1, iridescence_ior=2),
    ]


def glasses(ball):
    """Clear, frosted, green and amber glass, a blue ball, and a soap bubble."""
    solid = {"transmission": 1, "roughness": 0}
    ring, block = eg.Mesh.torus(0.32, 0.18, 96), eg.Mesh.cube(0.62)
    return [
        (ring, eg.Material(**solid, thickness=0.36)),
        (ball, eg.Material(transmission=1, roughness=0.25)),
        (block, eg.Material(**solid, thickness=0.62, attenuation_color="#58d0a0")),
        (ring, eg.Material(**solid, thickness=0.36, attenuation_color="#f08010")),
        (ball, eg.Material(**solid, thickness=1, ior=1.2, attenuation_color="#c8e4ff")),
        (ball, eg.Material(**solid, ior=1, iridescence=1, iridescence_ior=1.5)),
    ]


def build(app):
    world, ball = app.world, eg.Mesh.sphere(segments=64)

    def place(x, z, *components):
        world.spawn(eg.Transform((x, 0.5, z), rotation=(-35, 0, 20)), *components)

    for column, roughness in enumerate((0.05, 0.2, 0.35, 0.5, 0.7, 0.95)):
        x = 1.25 * (column - 2.5)
        place(x, -2.8, ball, eg.Material("#ffd890", metallic=1, roughness=roughness))
        place(x, -1.4, ball, eg.Material("#c8321e", roughness=roughness))
    cage = eg.Texture(
        np.dstack([np.ones_like(u), np.maximum(u * 12 % 1, v * 6 % 1) > 0.72]), wrap="repeat"
    )
    mapped = [
        eg.Material("#f2f4f8", metallic=1, roughness=0.04),
        hammered(),
        tiles(),
        embers(),
        eg.Material(
            "#1fa89a", roughness=0.3, alpha_mode="mask", double_sided=True, textures={"color": cage}
        ),
        eg.Material(("#bfe4ff", 0.3), roughness=0.05),
    ]
    for row, materials in enumerate((mapped, layered())):
        for column, material in enumerate(materials):
            place(1.25 * (column - 2.5), 1.4 * row, ball, material)
    for column, glass in enumerate(glasses(ball)):
        world.spawn(eg.Transform((1.25 * (column - 2.5), 0.5, 2.8), rotation=(30, 35, 0)), *glass)
    world.spawn(
        eg.Transform((3.125, 0.5, 0), rotation=(50, 20, 0), scale=0.7),
        eg.Mesh.torus(),
        eg.Material("#ffb020", roughness=0.3),
    )

    checks = eg.Texture(np.kron([[1, 0.8], [0.8, 1]], np.ones((32, 32))))
    floor = eg.Material("#c9c6c2", mappings={"color": eg.UVMapping(scale=110)})
    world.spawn(eg.Mesh.plane(60), floor, checks)
    world.spawn(eg.Environment(intensity=0.7, sky=False), eg.Fog(start=12, end=25))
    world.spawn(eg.DirectionalLight((0.75, -0.8, 0.12), "#fff4e6", 0.8, shadows=True, softness=5))
    app.view.camera.fov, app.view.effects, app.view.orbit = 30, [eg.ToneMap()], True
    app.view.look_at((0.9, 8.6, 9.2), (0, 0.1, 0.4))


if __name__ == "__main__":
    output = sys.argv[1] if len(sys.argv) > 1 else None
    options = {"headless": True, "samples": 4} if output else {}
    with eg.App(size=(1200, 760), background="#d4d3d4", title="Materials", **options) as app:
        build(app)
        if app.headless:
            app.window.save(output := output or "material-gallery.png")
            print(f"Wrote {output}")
        else:
            app.run()
