"""Material tables: several materials on one mesh."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from ecsgl.components.material.material import Material
from ecsgl.components.material.material_key import MaterialKey
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, NotFoundError, suggest
from ecsgl.ecs.tracked import Setting, Tracked


def _as_materials(label: str, value: Any) -> tuple[Material, ...]:
    materials = checks.several(checks.instance(Material))(label, value)
    if not materials:
        raise BadValueError(f"{label} needs at least one Material.")
    return materials


class MaterialTable(Tracked):
    """A material for each number in a mesh's `face_materials`, in place of the entity's own.

    It takes item assignment, and an edit of one of its materials reaches every table that has it.
    `materials` lists them. The table takes a number or a name as an index.
    """

    role = "table"
    materials = Setting(_as_materials, (), "material")

    def __init__(self, materials: Iterable[Material]) -> None:
        self.materials = materials

    @property
    def batch_key(self) -> tuple[tuple[Material, MaterialKey], ...]:
        return tuple((material, material.batch_key) for material in self.materials)

    def __len__(self) -> int:
        return len(self.materials)

    def __iter__(self) -> Iterator[Material]:
        return iter(self.materials)

    def __getitem__(self, key: int | str) -> Material:
        """By number, or by name."""
        return self.materials[self._index(key)]

    def __setitem__(self, key: int | str, material: Material) -> None:
        materials = list(self.materials)
        materials[self._index(key)] = material
        self.materials = materials

    def _index(self, key: int | str) -> int:
        if not isinstance(key, str):
            return checks.whole(-len(self), len(self) - 1)("The index in a MaterialTable", key)
        names = [material.name for material in self.materials]
        if key not in names:
            raise NotFoundError(f"This MaterialTable has no {key!r}.{suggest(key, names)}")
        return names.index(key)
