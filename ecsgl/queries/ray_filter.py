"""Ray filters: which of the entities in a ray's way it may hit."""

from __future__ import annotations

from typing import Any

import numpy as np

from ecsgl.core import checks
from ecsgl.core.errors import BadTypeError, brief
from ecsgl.maths.rows import Mask, Rows
from ecsgl.world import rules
from ecsgl.world.store import Store
from ecsgl.world.transforms.hierarchy import Hierarchy


class RayFilter:
    """The `layers`, `ignore` and `only` of a ray cast. All pass down the hierarchy."""

    def __init__(self, layers: Any, ignore: Any, only: Any) -> None:
        if layers is not None:
            layers = [layers] if type(layers) is str else layers
            layers = checks.several(checks.text)("layers", layers)
        self._layers, self._ignored = layers, rules.entity_list(ignore)
        self._only = None if only is None else _named(only)

    def allows(self, store: Store, hierarchy: Hierarchy, slots: Rows) -> Mask:
        links, (types, entities, names) = store.links, self._only or (set(), [], set())
        barred, named = np.zeros((2, len(slots)), bool)
        layers = np.zeros(len(slots), np.intp)  # Its own, or its nearest ancestor's.
        for rows, above in hierarchy.ancestry(slots):
            barred[rows] |= links["hidden"].of[above] != 0
            if self._ignored:
                barred[rows] |= _is_in(store.entity_at[above], self._ignored)
            if entities:
                named[rows] |= _is_in(store.entity_at[above], entities)
            if types:
                had = map(store.archetype_at.__getitem__, above.tolist())
                named[rows] |= [not types.isdisjoint(one.types) for one in had]
            if names or self._layers is not None:
                layers[rows] = np.where(layers[rows], layers[rows], links["layers"].of[above])
        barred |= links["billboard"].of[slots] != 0  # Only a view decides how they lie.
        if self._layers is not None:
            barred |= (layers != 0) & ~_in_layers(store, layers, self._layers)
        if names:
            named |= _in_layers(store, layers, names)
        return ~barred if self._only is None else named & ~barred


def _is_in(entities: Rows, named: list[int]) -> Mask:
    """Mostly one is named, and `isin` is slow to start."""
    found: Mask = entities == named[0] if len(named) == 1 else np.isin(entities, named)
    return found


def _in_layers(store: Store, links: Rows, names: Any) -> Mask:
    found, which = np.unique(links, return_inverse=True)
    layers = map(store.links["layers"].components.__getitem__, found.tolist())
    return np.array([one is not None and not one.names.isdisjoint(names) for one in layers])[which]


def _named(only: Any) -> tuple[set[type], list[int], set[str]]:
    """The component types, entities and names of layers."""
    if isinstance(only, np.ndarray) and only.dtype.kind in "iu":
        return set(), rules.entity_list(only), set()
    given = [only] if isinstance(only, type | str) or not np.iterable(only) else list(only)
    entities = [one for one in given if not isinstance(one, type | str)]
    for wrong in [one for one in entities if not isinstance(one, int | np.integer | np.bool_)]:
        raise BadTypeError(
            f"only takes component types, entities or names of layers, not {brief(wrong)}. "
            "Name a component by its class."
        )
    types = {one for one in given if isinstance(one, type)}
    return types, rules.entity_list(entities), {one for one in given if isinstance(one, str)}
