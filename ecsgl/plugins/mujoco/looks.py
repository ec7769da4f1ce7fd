"""The meshes, materials and textures of a MuJoCo model, each made once for all that share it."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ecsgl as eg
from ecsgl.plugins.mujoco.shapes import shape

_UNSET_RGBA = (0.5, 0.5, 0.5, 1)  # A geom of any other colour overrides its material's.
_ROUND = ("mjGEOM_SPHERE", "mjGEOM_CAPSULE", "mjGEOM_CYLINDER")  # A radius serves for X and Y.
# One square for all faces, or six from the top down, as OpenGL orders and turns them.
_CUBE = """
    vec3 p = local_position * stretch, a = abs(p);
    float most = max(a.x, max(a.y, a.z));
    vec3 at = a.x == most ? vec3(-sign(p.x) * p.z, -p.y, p.x < 0.0)
        : a.y == most ? vec3(p.x, sign(p.y) * p.z, 2 + int(p.y < 0.0))
        : vec3(sign(p.z) * p.x, -p.y, 4 + int(p.z < 0.0));
    vec2 size = vec2(textureSize(cube, 0));
    float lod = log2(max(0.5 * size.x * length(fwidth(p / most)), 1.0)), edge = 0.5 * exp2(lod);
    vec2 texel = clamp((at.xy / most + 1.0) * 0.5 * size.x, edge, size.x - edge);
    texel.y = mod(texel.y + at.z * size.x, size.y);
    color.rgb *= textureLod(cube, texel / size, lod).rgb;
"""


class Looks:
    def __init__(self, mujoco: Any, model: Any) -> None:
        self._mujoco, self._model = mujoco, model
        self._meshes: dict[object, eg.Mesh] = {}
        self._texture, self._material = cache(self._make_texture), cache(self._make_material)
        self._cube = eg.Shader(
            surface=_CUBE, samplers={"cube": "color"}, uniforms={"stretch": (1.0, 1.0, 1.0)}
        )

    def rgba(self, geom: int) -> NDArray[Any]:
        own, material = self._model.geom_rgba[geom], self._model.geom_matid[geom]
        inherits = material >= 0 and (own == _UNSET_RGBA).all()
        return np.array(self._model.mat_rgba[material] if inherits else own, float).clip(0, 1)

    def mesh(self, geom: int) -> eg.Mesh:
        model, repeat = self._model, np.ones(2)
        size, material, kind = model.geom_size[geom], model.geom_matid[geom], self._kind(geom)
        if material >= 0:
            repeat = np.where(model.mat_texrepeat[material] > 0, model.mat_texrepeat[material], 1)
            if model.mat_texuniform[material]:
                halves = size[[0, 0] if kind in _ROUND else [0, 1]]
                repeat = repeat * np.where(halves > 0, halves, 1)
        key = kind, model.geom_dataid[geom], *size.round(12), *repeat
        if key not in self._meshes:
            self._meshes[key] = shape(model, geom, kind, repeat)
        return self._meshes[key]

    def material(self, geom: int, *, mapped: bool = True) -> eg.Material:
        """It is white: the colour is the entity's `Tint`. Unless `mapped`, it has no colour map."""
        model, kind, stretch = self._model, self._kind(geom), np.ones(3)
        number, image = int(model.geom_matid[geom]), -1
        if number >= 0 and mapped:
            image = max(self._image(number, "RGB"), self._image(number, "RGBA"))
        if self._is_cube(image) and not model.mat_texuniform[number]:
            sized = kind not in ("mjGEOM_MESH", "mjGEOM_SDF", "mjGEOM_PLANE", "mjGEOM_HFIELD")
            stretch = 1 / model.geom_aabb[geom, 3:] if sized else stretch
        glow = np.full(3, min(model.mat_emission[number], 1) if number >= 0 else 0.0)
        casts = kind != "mjGEOM_PLANE"  # Or a shadow map would be spread over the whole floor.
        return self._material(number, image, tuple(stretch), tuple(glow.clip(0)), casts)

    def pixels(self, image: int) -> NDArray[np.uint8]:
        model = self._model
        size = model.tex_height[image], model.tex_width[image], model.tex_nchannel[image]
        pixels: NDArray[np.uint8] = model.tex_data[model.tex_adr[image] :][: np.prod(size)]
        return pixels.reshape(size)

    def _kind(self, geom: int) -> str:
        return str(self._mujoco.mjtGeom(self._model.geom_type[geom]).name)

    def _image(self, material: int, role: str) -> int:
        place = getattr(self._mujoco.mjtTextureRole, f"mjTEXROLE_{role}")
        return int(self._model.mat_texid[material, place])

    def _is_cube(self, image: int) -> bool:
        flat = int(self._mujoco.mjtTexture.mjTEXTURE_2D)
        return image >= 0 and bool(self._model.tex_type[image] != flat)

    def _make_texture(self, image: int) -> eg.Texture:
        return eg.Texture(self.pixels(image), wrap="repeat")

    def _make_material(
        self, number: int, image: int, stretch: Any, glow: Any, casts: bool
    ) -> eg.Material:
        settings: dict[str, Any] = {"casts_shadows": casts, "emissive": glow if any(glow) else None}
        images = {"cube" if self._is_cube(image) else "color": image}
        if self._is_cube(image):
            settings |= {"shader": self._cube, "uniforms": {"stretch": stretch}}
        if number >= 0:
            packed, model = self._image(number, "ORM"), self._model
            images |= {name: self._image(number, name.upper()) for name in ("normal", "emissive")}
            images["occlusion"] = max(packed, self._image(number, "OCCLUSION"))
            images["metallic_roughness"], settings["name"] = packed, model.mat(number).name
            for name in ("metallic", "roughness"):
                if (value := getattr(model, f"mat_{name}")[number]) >= 0:
                    settings[name] = min(value, 1)
        textures = {name: self._texture(one) for name, one in images.items() if one >= 0}
        return eg.Material(textures=textures, **settings)
