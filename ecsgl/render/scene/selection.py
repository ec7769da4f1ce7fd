"""Sets of entities, filtered by a view's `Layers`. A change reaches only the views that show it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, repeat

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.spatial.hierarchy import Layers
from ecsgl.core.membership import among
from ecsgl.core.signals import RowSignal, Signal
from ecsgl.maths.rows import NO_ROWS, Rows, grown, ranges
from ecsgl.world.asset_index import AssetIndex


class LayerIndex:
    """The links of the `Layers` components that have each name."""

    def __init__(self, index: AssetIndex) -> None:
        self._index = index
        self._names: dict[int, frozenset[str]] = {}  # By link.
        self._links: dict[str, set[int]] = defaultdict(set)
        self._signals: dict[str, Signal] = defaultdict(Signal)

    def update(self, links: Rows) -> None:
        for link in links.tolist():
            layers, old = self._index.components[link], self._names.pop(link, frozenset())
            if layers is not None:
                self._names[link] = layers.names
            for name in old ^ self._names.get(link, frozenset()):
                self._links[name] ^= {link}
                if not self._links[name]:
                    del self._links[name]
                if name in self._signals:
                    self._signals.pop(name).notify()

    def shown(self, layers: Layers) -> Rows:
        """The links that a view with these layers shows. 0, for no layers, is one."""
        for name in layers.names:
            self._signals[name].track()
        return np.array([0, *chain(*map(self._links.get, layers.names, repeat(())))])


class Selection:
    """The slots that have something in common, such as a light."""

    def __init__(self, layers: LayerIndex) -> None:
        self._layers = layers
        self._group = np.zeros(0, np.int32)  # By slot: 1 + the link of its layers. 0: no member.
        self._members: Rows | None = NO_ROWS
        self._groups, self._any = RowSignal(), Signal()

    def update(self, slots: Rows, members: NDArray[np.bool_], layers: NDArray[np.int32]) -> None:
        """Say for some ascending slots whether they are members. `layers` is by slot."""
        if not (len(self._group) or members.any()):
            return
        self._group = grown(self._group, len(layers))
        old, new = self._group[slots], (layers[slots] + 1) * members
        if (changed := old != new).any():
            self._group[slots], self._members = new, None
            self._groups.notify_rows(np.concatenate([old[changed], new[changed]]))
            self._any.notify()

    def within_each(self, shown: Sequence[Rows | None], most: int) -> tuple[Rows, Rows] | None:
        """Pairs of a view and a member that it shows, in order, unless they are over `most`.

        Each view gives the links of `LayerIndex.shown`, or None for all.
        """
        members = self.within(None)
        by_group = members[self._group[members].argsort(kind="stable")]
        every = np.array([-1])
        links = [every if own is None else own for own in shown]
        views = np.arange(len(links)).repeat(list(map(len, links)))
        groups, sorted_groups = np.concatenate(links) + 1, self._group[by_group]
        starts = sorted_groups.searchsorted(groups)
        counts = np.where(
            groups, sorted_groups.searchsorted(groups, "right") - starts, len(members)
        )
        if counts.sum() > most:
            return None
        places, owners = ranges(starts, counts)
        pairs = np.unique(views[owners] << 32 | by_group[places])
        return pairs >> 32, pairs & 0xFFFFFFFF

    def within(self, layers: Layers | None) -> Rows:
        """The members that a view with these layers shows, ascending."""
        if self._members is None:
            self._members = (self._group != 0).nonzero()[0]
        if layers is None:
            self._any.track()
            return self._members
        groups = self._layers.shown(layers) + 1
        self._groups.track_rows(groups)
        return self._members.compress(among(self._group[self._members], groups))
