"""The entities of views, which a world keeps alive whatever happens to the rest."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import esper

from ecsgl.components.spatial.camera import Camera
from ecsgl.components.spatial.hierarchy import Layers
from ecsgl.components.spatial.transform import Transform
from ecsgl.components.spatial.view_state import ViewState
from ecsgl.world.bridge import esper_bridge
from ecsgl.world.saving.states import States

REQUIRED = (Transform, Camera, ViewState)


class IsView:
    """Tags the entity of a view, and remembers the components that it cannot do without.

    A `vacant` one was loaded with its world, and goes to the next view that is opened.
    """

    _held: Mapping[type, Any] = MappingProxyType({})  # esper's own dict of its components.

    def __init__(self, entity: int = 0, *, vacant: bool = False) -> None:
        self.entity, self.vacant = entity, vacant
        self.loaded = False  # Whether it has taken the place of a vacant one.
        self.states = States()  # What a view saves besides its components.
        self.kept: dict[type, Any] = {cls: cls() for cls in REQUIRED}

    def is_whole(self) -> bool:
        held = esper_bridge.entities().get(self.entity, {})
        whole = Transform in held and Camera in held and ViewState in held
        return whole and held.get(IsView) is self and esper.entity_exists(self.entity)

    def restore(self) -> None:
        """Put back in esper's current world what plain calls have taken from the view."""
        held = esper_bridge.entities().get(self.entity, {})
        if held.get(IsView) is not self:  # After `clear_database` the number may be another's.
            self.remember(self._held)  # Plain calls may have changed it before it was dropped.
            self.entity = esper.create_entity(self, *self.kept.values())
            held = esper_bridge.entities()[self.entity]
        for cls in REQUIRED:
            if cls not in held:
                esper.add_component(self.entity, self.kept[cls])
        self.remember(held)

    def remember(self, held: Mapping[type, Any]) -> None:
        self._held = held
        if held:
            self.kept.pop(Layers, None)  # A view may do without them.
        self.kept |= {cls: held[cls] for cls in (*REQUIRED, Layers) if cls in held}
