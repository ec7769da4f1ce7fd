"""glTF 2.0's BRDF (appendix B) in numpy, and helpers for tests of what is drawn at each pixel."""

import numpy as np

import ecsgl as eg
from tests.support import face_on


def unit(vectors):
    vectors = np.asarray(vectors, float)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def dot(a, b):
    return (a * b).sum(axis=-1, keepdims=True)


def reflected(normal, view, light, color, metallic, roughness):
    """The BRDF times the cosine, and times pi, which is ecsgl's intensity of 1."""
    half, a2 = unit(view + light), roughness**4
    nl, nv, nh = dot(normal, light).clip(0), abs(dot(normal, view)), dot(normal, half)
    distribution = a2 / (np.pi * (nh**2 * (a2 - 1) + 1) ** 2)
    lengths = nl * np.sqrt(nv**2 * (1 - a2) + a2) + nv * np.sqrt(nl**2 * (1 - a2) + a2)
    specular, schlick = distribution * 0.5 / lengths, (1 - abs(dot(view, half))) ** 5
    fresnel = 0.04 + 0.96 * schlick
    dielectric = (1 - fresnel) * color / np.pi + fresnel * specular
    metal = specular * (color + (1 - color) * schlick)
    return np.pi * nl * ((1 - metallic) * dielectric + metallic * metal)


def pixel_points(size=64, height=2):
    """(size, size, 3): where the pixels of a `face_on` view meet z = 0."""
    steps = ((np.arange(size) + 0.5) / size - 0.5) * height
    x, y = np.meshgrid(steps, -steps)
    return np.dstack([x, y, 0 * x])


def sheet(app, *components, mesh=None):
    """A quad that fills a `face_on` view."""
    face_on(app.view)
    return app.world.spawn(mesh or eg.Mesh.quad(2), *components)


def quad_with(**arrays):
    quad = eg.Mesh.quad(2)
    return eg.Mesh(quad.positions, quad.faces, **{"uvs": quad.uvs} | arrays)


def flat(*color, dtype=np.float32):
    return eg.Texture(np.full((2, 2, len(color)), color, dtype))


def work(app):
    app.step()
    return app.stats.draw_calls, dict(+app.stats.builds)
