"""Which extensions are read, and which of a file's others would have changed its picture."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ecsgl.components.material.channels import CHANNELS
from ecsgl.formats.gltf.compression import DRACO, MESHOPT

IMAGES = ("EXT_texture_webp", "KHR_texture_basisu")
READ = (
    *(one.gltf.split(".")[1] for one in CHANNELS.values() if one.gltf.startswith("extensions.")),
    *(DRACO, *MESHOPT, *IMAGES),
    "EXT_mesh_gpu_instancing",
    "KHR_animation_pointer",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_transform",
)
# Other codings of what the file also has plainly. Where it has not, that is reported.
_ALTERNATIVES = (
    *("EXT_texture_avif", "MSFT_texture_dds"),
    *("MSFT_lod", "MSFT_packing_normalRoughnessMetallic"),
    "MSFT_packing_occlusionRoughnessMetallic",
)
_METADATA = (
    *("KHR_xmp", "KHR_xmp_json_ld", "KHR_node_hoverability", "KHR_node_selectability"),
    *("EXT_structural_metadata", "EXT_mesh_features", "EXT_instance_features", "EXT_mesh_manifold"),
)
# Exporters write these for every material. At this value, each does nothing.
_NEUTRAL = {
    "KHR_materials_diffuse_transmission": ("diffuseTransmissionFactor", 0),
    "KHR_materials_dispersion": ("dispersion", 0),
}


def ignored(document: dict[str, Any]) -> list[str]:
    """Those that are declared or just used, are not read, and may show."""
    declared = document.get("extensionsUsed")
    acts: dict[str, bool] = {}
    for name, body in uses(document):
        key, neutral = _NEUTRAL.get(name, ("", ...))
        acts[name] = acts.get(name) or not (isinstance(body, dict) and body.get(key) == neutral)
    names = {*map(str, declared if isinstance(declared, list) else ()), *acts}
    unread = names.difference(READ, _ALTERNATIVES, _METADATA)
    return sorted(name for name in unread if acts.get(name, True))


def uses(document: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    waiting: list[Any] = [document]
    while waiting:
        if isinstance(value := waiting.pop(), dict):
            if isinstance(extensions := value.get("extensions"), dict):
                yield from extensions.items()
            value = [member for key, member in value.items() if key != "extras"]
        waiting += [one for one in value if isinstance(one, (dict, list))]
