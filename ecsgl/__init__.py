"""ecsgl: entities in, pictures out. Importing it makes no context and opens no window."""

from ecsgl.app import App
from ecsgl.components.camera import Camera
from ecsgl.components.hierarchy import Hidden, Parent, Tint
from ecsgl.components.lights import AmbientLight, DirectionalLight, HemisphereLight
from ecsgl.components.material import Material
from ecsgl.components.mesh import Mesh
from ecsgl.components.texture import Texture
from ecsgl.components.transform import Transform
from ecsgl.components.view_state import ViewState
from ecsgl.core.cache import ResourceCache
from ecsgl.core.colors import Color
from ecsgl.core.columns import component
from ecsgl.core.errors import EcsglError
from ecsgl.core.vectors import Quat, Vec2, Vec3, Vec4
from ecsgl.formats.load import load
from ecsgl.formats.model import Model
from ecsgl.windows.view import View
from ecsgl.windows.window import Hit, Window
from ecsgl.world.events import Changed, MaterialChanged, MaterialReplaced
from ecsgl.world.world import World

__version__ = "0.1.0"

__all__ = [
    "AmbientLight",
    "App",
    "Camera",
    "Changed",
    "Color",
    "DirectionalLight",
    "EcsglError",
    "HemisphereLight",
    "Hidden",
    "Hit",
    "Material",
    "MaterialChanged",
    "MaterialReplaced",
    "Mesh",
    "Model",
    "Parent",
    "Quat",
    "ResourceCache",
    "Texture",
    "Tint",
    "Transform",
    "Vec2",
    "Vec3",
    "Vec4",
    "View",
    "ViewState",
    "Window",
    "World",
    "component",
    "load",
]
