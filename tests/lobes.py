"""The formulas of glTF's material extensions in numpy, for a surface that faces +Z.

Each BRDF is times pi and the cosine, as in tests/shading.py.
"""

import numpy as np

from tests.shading import unit

RGB_FROM_XYZ = np.array(
    [
        (3.2404542, -1.5371385, -0.4985314),
        (-0.9692660, 1.8760108, 0.0415560),
        (0.0556434, -0.2040259, 1.0572252),
    ]
)


def schlick(f0, cosine):
    return f0 + (1 - f0) * (1 - abs(cosine)) ** 5


def microfacets(view, light, along, across):
    """D times V, for alphas along X and along Y."""
    half, area = unit(view + light), along * across
    stretched = half * (across, along, area)
    distribution = area * (area / (stretched @ stretched)) ** 2 / np.pi
    v, w = (np.linalg.norm(one * (along, across, 1)) for one in (view, light))
    return distribution * 0.5 / (light[2] * v + view[2] * w)


def sensitivity(nanometres, shift):
    phase = 2e-9 * np.pi * nanometres
    heights = np.array((5.4856e-13, 4.4201e-13, 5.2481e-13, 9.7470e-14))
    places = np.array((1.6810e6, 1.7953e6, 2.2084e6, 2.2399e6))
    widths = np.array((4.3278e9, 9.3046e9, 6.6121e9, 4.5282e9))
    x, y, z, more = (
        heights
        * np.sqrt(2 * np.pi * widths)
        * np.cos(places * phase + shift[[0, 1, 2, 0]])
        * np.exp(-(phase**2) * widths)
    )
    return RGB_FROM_XYZ @ (x + more, y, z) / 1.0685e-7


def film(f0, ior, thickness, cosine):
    inner = np.sqrt(1 - (1 - cosine**2) / ior**2)
    base = (1 + np.sqrt(f0)) / (1 - np.sqrt(f0))
    r12 = schlick(((ior - 1) / (ior + 1)) ** 2, cosine)
    r23 = schlick(((base - ior) / (base + ior)) ** 2, inner)
    r123, shift = (r12 * r23).clip(1e-5, 0.9999), np.pi + np.pi * (base < ior)
    rs = (1 - r12) ** 2 * r23 / (1 - r123)
    path = 2 * ior * thickness * inner
    waves = sum(r123 ** (m / 2) * 2 * sensitivity(m * path, m * shift) for m in (1, 2))
    return (r12 + rs + (rs - 1 + r12) * waves).clip(0)


def charlie(view, lights, roughness):
    """Without the cosine or pi. `lights` may be many."""
    alpha = roughness**2
    rough = np.array((21.5473, 3.82987, 0.19823, -1.97760, -4.32054))
    smooth = np.array((25.3245, 3.32435, 0.16801, -1.27393, -4.85967))
    a, b, c, d, e = rough + (smooth - rough) * (1 - alpha) ** 2

    def fit(x):
        return a / (1 + b * x**c) + d * x + e

    def hidden(x):
        return np.exp(np.where(x < 0.5, fit(x), 2 * fit(0.5) - fit(1 - x)))

    nv, nl, nh = view[2], lights[..., 2], unit(view + lights)[..., 2]
    distribution = (2 + 1 / alpha) * (1 - nh**2) ** (0.5 / alpha) / (2 * np.pi)
    return distribution / ((1 + hidden(nv) + hidden(nl)) * 4 * nv * nl)


def sheen_albedo(view, roughness):
    z, turn = (np.indices((96, 96)).reshape(2, -1) + 0.5) / 96
    flat = np.sqrt(1 - z**2) * np.exp(2j * np.pi * turn)
    lights = np.column_stack([flat.real, flat.imag, z])
    return 2 * np.pi * (charlie(view, lights, roughness) * z).mean()


def shade(view, light, color, **given):
    """`given` has `Material`'s fields, with linear colours."""
    own = given.get
    metallic, alpha, vh = own("metallic", 0), own("roughness") ** 2, view @ unit(view + light)
    spin = np.exp(-1j * np.radians(own("anisotropy_rotation", 0)))
    v, w = (
        np.array([(z := complex(*one[:2]) * spin).real, z.imag, one[2]]) for one in (view, light)
    )
    lobe = microfacets(v, w, alpha + (1 - alpha) * own("anisotropy", 0) ** 2, alpha)
    f0 = ((own("ior", 1.5) - 1) / (own("ior", 1.5) + 1)) ** 2
    f0 = np.minimum(f0 * np.array(own("specular_color", (1, 1, 1))), 1)
    dielectric, metal = own("specular", 1) * schlick(f0, vh), schlick(color, vh)
    if share := own("iridescence", 0):
        layer = own("iridescence_ior", 1.3), own("iridescence_thickness", 400), view[2]
        dielectric += share * (film(own("specular", 1) * f0, *layer) - dielectric)
        metal += share * (film(color, *layer) - metal)
    matt = (1 - dielectric.max()) * (1 - own("transmission", 0)) * color / np.pi
    brdf = (1 - metallic) * (matt + dielectric * lobe) + metallic * metal * lobe
    if "sheen" in given:
        taken = max(sheen_albedo(one, own("sheen_roughness")) for one in (view, light))
        fibres = np.array(own("sheen")) * charlie(view, light, own("sheen_roughness"))
        brdf = fibres + brdf * (1 - max(own("sheen")) * taken)
    if coat := own("clearcoat", 0) * schlick(0.04, view[2]):
        brdf += coat * (microfacets(view, light, *[own("clearcoat_roughness") ** 2] * 2) - brdf)
    return np.pi * light[2] * brdf
