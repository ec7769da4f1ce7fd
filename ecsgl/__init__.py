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

from ecsgl.components.animation.animator import Animator
from ecsgl.components.animation.clips import Clip, Track
from ecsgl.components.animation.deformers import Morph, MorphWeight, Skin
from ecsgl.components.animation.particles import Emitter
from ecsgl.components.light.environment import Environment, Fog
from ecsgl.components.light.lights import (
    AmbientLight,
    Beam,
    DirectionalLight,
    HemisphereLight,
    Light,
    PointLight,
    SpotLight,
)
from ecsgl.components.material.material import Material
from ecsgl.components.material.material_table import MaterialTable
from ecsgl.components.material.shader import Shader, ShaderWarning
from ecsgl.components.material.texture import Texture
from ecsgl.components.material.uv_mapping import UVMapping
from ecsgl.components.mesh.arrays import Arrays
from ecsgl.components.mesh.compounds import Painted, Slice
from ecsgl.components.mesh.drawable import Compound, Drawable
from ecsgl.components.mesh.gl_drawable import GLDrawable
from ecsgl.components.mesh.instances import Instances
from ecsgl.components.mesh.lod import Lod
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.scientific.color_bar import ColorBar
from ecsgl.components.scientific.overlays import Overlay, Overlays
from ecsgl.components.scientific.palette import Palette
from ecsgl.components.scientific.volume import Volume
from ecsgl.components.spatial.camera import Camera
from ecsgl.components.spatial.camera_rigs import Fly, Follow, Orbit
from ecsgl.components.spatial.class_label import ClassLabel
from ecsgl.components.spatial.hierarchy import Hidden, Layers, Name, Parent, Tint
from ecsgl.components.spatial.motion import FaceVelocity, Lifetime, Velocity
from ecsgl.components.spatial.transform import Transform
from ecsgl.components.spatial.view_state import ViewState
from ecsgl.components.two_d.shapes import Circle, Polygon, Polyline, Rectangle
from ecsgl.components.two_d.spaces import Camera2D, Hud, Label
from ecsgl.components.two_d.sprite import Flipbook, Sprite
from ecsgl.components.two_d.text import Text
from ecsgl.components.two_d.tile_map import TileMap
from ecsgl.core.cache import ResourceCache
from ecsgl.core.errors import EcsglError
from ecsgl.ecs.component import component
from ecsgl.imaging.colors import Color
from ecsgl.maths.vectors import Quat, Vec2, Vec3, Vec4
from ecsgl.render.passes.bloom import Bloom
from ecsgl.render.passes.effects import FXAA, Effect, ToneMap
from ecsgl.render.passes.render_pass import Pass
from ecsgl.text.fonts import Font
from ecsgl.windows.input import Clicked, FilesDropped
from ecsgl.windows.sensors import Sensors
from ecsgl.windows.window import Hit, View, Window
from ecsgl.world.events import Changed, MaterialChanged, MaterialReplaced
from ecsgl.world.world import World

if TYPE_CHECKING:
    from ecsgl.debug.lines import DebugLines
    from ecsgl.distributed.mapping import render_map
    from ecsgl.formats.load import load
    from ecsgl.formats.model import Model
    from ecsgl.formats.neuro.gifti import load_values
    from ecsgl.formats.neuro.nifti import load_volume
    from ecsgl.formats.tiled.level import Level, load_map
    from ecsgl.queries.neighbors import Neighbors
    from ecsgl.queries.rays import RayHit, raycast
    from ecsgl.windows.recording import Recording
else:
    # Imported on first use, since together they would add a third to every program's start.
    _HOMES = {
        "render_map": "distributed.mapping",
        "load": "formats.load",
        "Model": "formats.model",
        "load_values": "formats.neuro.gifti",
        "load_volume": "formats.neuro.nifti",
        "Level": "formats.tiled.level",
        "load_map": "formats.tiled.level",
        "DebugLines": "debug.lines",
        "Neighbors": "queries.neighbors",
        "RayHit": "queries.rays",
        "raycast": "queries.rays",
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
    "Bloom",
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
    "GLDrawable",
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
    "Pass",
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
