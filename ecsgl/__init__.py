"""ecsgl: entities in, pictures out. Importing it makes no context and opens no window."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from ecsgl.core import collector

# In a checkout, `components` and `systems` lie beside this folder. It has links to them, but Git
# for Windows writes those as text files.
if not Path(__path__[0], "components").is_dir():
    __path__.append(str(Path(__path__[0]).parent))

with collector.paused():  # This loads nearly all the rest.
    from ecsgl.app import App

from ecsgl.components.animator import Animator
from ecsgl.components.arrays import Arrays
from ecsgl.components.camera import Camera
from ecsgl.components.class_label import ClassLabel
from ecsgl.components.clips import Clip, Track
from ecsgl.components.color_bar import ColorBar
from ecsgl.components.compounds import Painted, Slice
from ecsgl.components.deformers import Morph, MorphWeight, Skin
from ecsgl.components.drawable import Compound, Drawable
from ecsgl.components.effects import FXAA, Effect, ToneMap
from ecsgl.components.environment import Environment, Fog
from ecsgl.components.hierarchy import Hidden, Layers, Name, Parent, Tint
from ecsgl.components.instances import Instances
from ecsgl.components.lights import (
    AmbientLight,
    Beam,
    DirectionalLight,
    HemisphereLight,
    Light,
    PointLight,
    SpotLight,
)
from ecsgl.components.lod import Lod
from ecsgl.components.material import Material
from ecsgl.components.material_table import MaterialTable
from ecsgl.components.mesh import Mesh
from ecsgl.components.overlays import Overlay, Overlays
from ecsgl.components.palette import Palette
from ecsgl.components.shader import Shader, ShaderWarning
from ecsgl.components.shapes import Circle, Polygon, Polyline, Rectangle
from ecsgl.components.spaces import Camera2D, Hud, Label
from ecsgl.components.sprite import Flipbook, Sprite
from ecsgl.components.text import Text
from ecsgl.components.texture import Texture
from ecsgl.components.tile_map import TileMap
from ecsgl.components.transform import Transform
from ecsgl.components.uv_mapping import UVMapping
from ecsgl.components.view_state import ViewState
from ecsgl.components.volume import Volume
from ecsgl.core.cache import ResourceCache
from ecsgl.core.colors import Color
from ecsgl.core.columns import component
from ecsgl.core.errors import EcsglError
from ecsgl.core.fonts import Font
from ecsgl.core.vectors import Quat, Vec2, Vec3, Vec4
from ecsgl.kit.cameras import Fly, Follow, Orbit
from ecsgl.kit.motion import FaceVelocity, Lifetime, Velocity
from ecsgl.kit.particles import Emitter
from ecsgl.windows.input import FilesDropped
from ecsgl.windows.picking import Clicked, Hit
from ecsgl.windows.sensors import Sensors
from ecsgl.windows.view import View
from ecsgl.windows.window import Window
from ecsgl.world.events import Changed, MaterialChanged, MaterialReplaced
from ecsgl.world.world import World

if TYPE_CHECKING:
    from ecsgl.farm.mapping import render_map
    from ecsgl.formats.gifti import load_values
    from ecsgl.formats.load import load
    from ecsgl.formats.model import Model
    from ecsgl.formats.nifti import load_volume
    from ecsgl.formats.tiled.level import Level, load_map
    from ecsgl.kit.lines import DebugLines
    from ecsgl.kit.neighbors import Neighbors
    from ecsgl.kit.rays import RayHit, raycast
    from ecsgl.windows.recording import Recording
else:
    # Imported on first use, since together they would add a third to every program's start.
    _HOMES = {
        "render_map": "farm.mapping",
        "load": "formats.load",
        "Model": "formats.model",
        "load_values": "formats.gifti",
        "load_volume": "formats.nifti",
        "Level": "formats.tiled.level",
        "load_map": "formats.tiled.level",
        "DebugLines": "kit.lines",
        "Neighbors": "kit.neighbors",
        "RayHit": "kit.rays",
        "raycast": "kit.rays",
        "Recording": "windows.recording",
    }

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'ecsgl' has no attribute {name!r}", name=name)
        return getattr(import_module(f"ecsgl.{_HOMES[name]}"), name)

    def __dir__():
        return [*globals(), *_HOMES]


__version__ = "0.2.0.dev0"

__all__ = [
    "FXAA",
    "AmbientLight",
    "Animator",
    "App",
    "Arrays",
    "Beam",
    "Camera",
    "Camera2D",
    "Changed",
    "Circle",
    "ClassLabel",
    "Clicked",
    "Clip",
    "Color",
    "ColorBar",
    "Compound",
    "DebugLines",
    "DirectionalLight",
    "Drawable",
    "EcsglError",
    "Effect",
    "Emitter",
    "Environment",
    "FaceVelocity",
    "FilesDropped",
    "Flipbook",
    "Fly",
    "Fog",
    "Follow",
    "Font",
    "HemisphereLight",
    "Hidden",
    "Hit",
    "Hud",
    "Instances",
    "Label",
    "Layers",
    "Level",
    "Lifetime",
    "Light",
    "Lod",
    "Material",
    "MaterialChanged",
    "MaterialReplaced",
    "MaterialTable",
    "Mesh",
    "Model",
    "Morph",
    "MorphWeight",
    "Name",
    "Neighbors",
    "Orbit",
    "Overlay",
    "Overlays",
    "Painted",
    "Palette",
    "Parent",
    "PointLight",
    "Polygon",
    "Polyline",
    "Quat",
    "RayHit",
    "Recording",
    "Rectangle",
    "ResourceCache",
    "Sensors",
    "Shader",
    "ShaderWarning",
    "Skin",
    "Slice",
    "SpotLight",
    "Sprite",
    "Text",
    "Texture",
    "TileMap",
    "Tint",
    "ToneMap",
    "Track",
    "Transform",
    "UVMapping",
    "Vec2",
    "Vec3",
    "Vec4",
    "Velocity",
    "View",
    "ViewState",
    "Volume",
    "Window",
    "World",
    "component",
    "load",
    "load_map",
    "load_values",
    "load_volume",
    "raycast",
    "render_map",
]
