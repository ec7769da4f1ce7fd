"""What a file holds, ready to be spawned."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from ecsgl.components.animation.animator import Animator
from ecsgl.components.animation.clips import Clip
from ecsgl.components.animation.deformers import Morph, MorphWeight, Referring, Skin
from ecsgl.components.animation.rigging import posed_positions
from ecsgl.components.light.lights import Light
from ecsgl.components.material.material import Material
from ecsgl.components.material.material_table import MaterialTable
from ecsgl.components.mesh.compounds import Painted
from ecsgl.components.mesh.drawable import Compound, Drawable, resolve
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.spatial.hierarchy import Hidden, InstanceRoot, Name, Parent
from ecsgl.components.spatial.transform import Transform, basis_of
from ecsgl.components.spatial.view_state import State
from ecsgl.components.two_d.sprite import Sprite
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.ecs.columns import Column
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats
from ecsgl.world.world import World

T = TypeVar("T")
FILL_NAME = Name("fill light")
_MOST_MEASURED = 50_000_000  # Vertices times copies of one mesh. Beyond, boxes are measured.


@dataclass(frozen=True, eq=False)
class Node:
    """The components of one entity, and its children."""

    components: tuple[Any, ...] = ()
    children: tuple[Node, ...] = ()
    number: int | None = None  # What skins, morphs and animators know it by.
    # A root's, by name or None: for each mesh that varies, a drawable and perhaps a material.
    variants: Mapping[str | None, list[tuple[Any, ...]]] = field(default_factory=dict)
    animated: tuple[Any, ...] = ()  # A root's: the materials, lights and cameras that clips move.

    def get(self, cls: type[T]) -> T | None:
        return next((one for one in self.components if isinstance(one, cls)), None)


@dataclass(frozen=True)
class Model:
    """A tree of components. Every spawned copy shares its meshes, textures, materials and clips.

    A loaded one has its file's `name`, less the suffix.
    """

    _instead_of_spawning = "Call model.spawn(world, *components)."
    name: str
    root: Node

    @property
    def clips(self) -> tuple[Clip, ...]:
        """Its animations, which all spawned copies share."""
        animator = self.root.get(Animator)
        return animator.clips if animator else ()

    @property
    def animations(self) -> tuple[str, ...]:
        """The names of its clips."""
        return tuple(clip.name for clip in self.clips)

    @property
    def variants(self) -> tuple[str, ...]:
        """The names of its other sets of materials, for `spawn` and `set_variant`."""
        return tuple(name for name in self.root.variants if name is not None)

    @property
    def drawables(self) -> list[Drawable]:
        """One for each node that draws, so a shared one is listed again."""
        return self._all(Drawable)

    @property
    def meshes(self) -> list[Mesh]:
        """Each once."""
        return list(dict.fromkeys(m for one in self._distinct for m in _meshes(one)))

    @property
    def materials(self) -> list[Material]:
        """Each once."""
        tabled = [material for table in self._all(MaterialTable) for material in table]
        painted = [p.walk.material for one in self._distinct for p in resolve(one, State())[0]]
        return [m for m in dict.fromkeys([*self._all(Material), *tabled, *painted]) if m]

    @property
    def triangles(self) -> int:
        """How many are drawn, over all its nodes."""
        return sum(n * mesh.faces * max(0, mesh.corners - 2) for mesh, n in self._geometries())

    @property
    def points(self) -> int:
        """How many are drawn as points, over all its nodes."""
        return sum(n * mesh.faces for mesh, n in self._geometries() if mesh.corners == 1)

    @property
    def bounds(self) -> linalg.Box | None:
        """The low and the high corner of the box around it at rest; None if it is empty."""
        boxes = []
        for points, matrices in self._shapes():
            if (box := linalg.box_of(points)) is None:
                continue
            turned = (np.count_nonzero(matrices[..., :3], axis=-1) > 1).any()
            if not turned or len(points) * len(matrices) > max(_MOST_MEASURED, len(points)):
                points = linalg.box_corners(box)
            for some in np.array_split(matrices, 1 + len(points) * (len(matrices) - 1) // 2**20):
                boxes.append(linalg.box_of(linalg.transform_points(some, points).reshape(-1, 3)))
        return linalg.union(boxes)

    def placed(self, cls: type[T]) -> list[tuple[T, Floats]]:
        """Its components of a type, unless hidden, each with its (3, 4) matrix in the model."""
        found = [(one, node) for node in self._shown if (one := node.get(cls)) is not None]
        return [(one, self._matrices[node]) for one, node in found]

    def points_drawn(self, about: int) -> Floats:
        """A sample of its vertices at rest, with some of every mesh."""
        shapes = list(self._shapes())
        samples: list[Floats] = [np.empty((0, 3))]
        for points, matrices in shapes:
            picks = np.arange(max(8, about // len(shapes)) if len(points) else 0)
            own = points[picks * len(points) // max(1, len(picks)), None]
            samples.append(linalg.transform_points(matrices[picks % len(matrices)], own)[:, 0])
        return np.concatenate(samples)

    def spawn(
        self, world: World, *components: Any, lights: bool = True, variant: str | None = None
    ) -> int:
        """Make its entities, and return the root. That gets `components`, in place of its own.

        Without `lights`, the file's own are left out. `variant` is one of its `variants`.
        """
        checks.instance(World)("The world to spawn in", world)
        later = Referring if checks.flag("lights", lights) else Referring | Light
        swaps = self._swaps(variant)
        twins = {} if swaps else self._twins()  # `set_variant` knows only the model's own.
        given = set(map(type, components))
        entities: dict[Node | None, int] = {}
        try:
            for node, parent in self._parents.items():
                own = [_fresh(one) for one in node.components if not isinstance(one, later)]
                if swaps:
                    own = _by_type(*own, *swaps.get(node.get(Drawable), ()))
                if twins:
                    own = [twins.get(id(one), one) for one in own]
                if parent is None:
                    own = _by_type(Transform(), InstanceRoot(), *own, *components)
                elif parent is self.root and node.get(Name) == FILL_NAME:
                    turn = world.get(entities[parent], Transform).rotation
                    own = _by_type(Transform(rotation=turn.inverse()), *own)  # Still from above.
                entities[node] = world.spawn(*own, *([Parent(entities[parent])] if parent else []))
            numbers = {number: entities[node] for number, node in self._numbered.items()}
            for node in self._parents:
                for one in node.components:
                    if isinstance(one, Referring) and not (
                        node is self.root and type(one) in given
                    ):
                        world.add(entities[node], one.renumbered(numbers))
        except BaseException:
            world.despawn(list(entities.values()))
            raise
        return entities[self.root]

    def set_variant(self, world: World, root: int, variant: str | None) -> None:
        """Give a spawned copy the materials of one of its `variants`, or for None its own."""
        swaps, found = self._swaps(variant), False
        checks.instance(World)("The world", world).get(root, Transform)
        store, family = world.store, world.transforms().hierarchy.with_descendants
        for entity in store.entity_at[family(np.array([store.slot_of[root]], np.intp))].tolist():
            drawable = world.get(entity, Mesh, None) or world.get(entity, Compound, None)
            if drawable in swaps:
                world.add(entity, *swaps[drawable])
                found = True
        if swaps and not found:
            raise BadValueError(
                f"Entity {root} has no mesh of {self} under it. Pass what its `spawn` returned."
            )

    def _twins(self) -> dict[int, Any]:
        """By id, one copy's own versions of what clips move, since it plays them on its own."""
        twins = {id(one): one._copy_with() for one in self.root.animated}
        for drawable in self._distinct if twins else ():
            parts: Any = drawable.children if isinstance(drawable, Compound) else ()
            if any(id(part.material) in twins for part in parts):
                own = (Painted(x.source, twins.get(id(x.material), x.material)) for x in parts)
                twins[id(drawable)] = Compound(*own)
        return twins

    def _swaps(self, variant: str | None) -> dict[Drawable | None, tuple[Any, ...]]:
        """What takes the place of each drawable, whichever variant that is of."""
        if variant is not None:
            checks.choice(*self.variants)(f"The variant of {self}", variant)
        wanted = self.root.variants.get(variant, [])
        rows = (zip(own, wanted, strict=True) for own in self.root.variants.values())
        return {old[0]: new for row in rows for old, new in row}

    def copy(self) -> Model:
        """A model with its own materials, textures, meshes and clips, to be edited on its own.

        Their arrays are shared until one is written.
        """
        copies: dict[int, Any] = {}
        for node in reversed(self._parents):  # Children first, so that no depth is too great.
            deepcopy(node, copies)
        return Model(self.name, copies[id(self.root)])

    def __repr__(self) -> str:
        return f"<Model {self.name!r} of {len(self._parents):,} nodes>"

    @cached_property
    def _parents(self) -> dict[Node, Node | None]:
        """Parents come before their children."""
        pairs: list[tuple[Node, Node | None]] = [(self.root, None)]
        for node, _ in pairs:
            pairs += [(child, node) for child in node.children]
        return dict(pairs)

    @cached_property
    def _numbered(self) -> dict[int, Node]:
        return {node.number: node for node in self._parents if node.number is not None}

    @cached_property
    def _matrices(self) -> dict[Node, Floats]:
        unmoved = Transform()
        places = [node.get(Transform) or unmoved for node in self._parents]
        position, rotation, scale = (
            np.array([getattr(t, f) for t in places]) for f in unmoved.fields
        )
        local = np.concatenate([basis_of(rotation, scale), position[..., None]], axis=2)
        matrices: dict[Node, Floats] = {}
        for (node, parent), own in zip(self._parents.items(), local, strict=True):
            matrices[node] = linalg.compose(matrices[parent], own) if parent else own
        return matrices

    @cached_property
    def _shown(self) -> dict[Node, Floats]:
        """The matrices of the nodes that are not hidden."""
        shown: dict[Node, Floats] = {}
        for node, parent in self._parents.items():
            if node.get(Hidden) is None and (parent is None or parent in shown):
                shown[node] = self._matrices[node]
        return shown

    @property
    def _distinct(self) -> list[Drawable]:
        return list(dict.fromkeys(self.drawables))

    def _all(self, cls: type[T]) -> list[T]:
        return [one for node in self._parents for one in node.components if isinstance(one, cls)]

    def _geometries(self) -> Iterator[tuple[Any, int]]:
        shown = (one for node in self._shown for one in node.components)
        for drawable, copies in Counter(one for one in shown if isinstance(one, Drawable)).items():
            yield from ((m.meshes()[0].geometry, copies) for m in _meshes(drawable))

    def _shapes(self) -> Iterator[tuple[Floats, Floats]]:
        """Points, and the matrices of all the nodes that draw them."""
        alike = defaultdict(list)
        for node, matrix in self._shown.items():
            if (sprite := node.get(Sprite)) is not None:
                size = np.array(sprite.size if all(sprite.size) else sprite.texture.size)
                corners = (np.array([(0, 0), (1, 1)]) - sprite.anchor) * size
                yield linalg.box_corners(np.pad(corners, ((0, 0), (0, 1)))), matrix[None]
            if (drawable := node.get(Drawable)) is not None:
                alike[drawable, node.get(Skin), node.get(Morph)].append(matrix)
        for (drawable, skin, morph), matrices in alike.items():
            meshes, palette, weights = _meshes(drawable), None, None
            if not meshes or meshes[0].steps:
                if (box := drawable.bounds) is not None:
                    yield linalg.box_corners(box), np.array(matrices)
                continue
            if morph is not None:
                targets = [self._numbered[number].get(MorphWeight) for number in morph.targets]
                weights = np.array([target.value if target else 0 for target in targets])
            if skin is not None:
                joints = [self._matrices[self._numbered[number]] for number in skin.joints]
                palette = linalg.compose(np.array(joints), skin.binds)
            for mesh in meshes:
                skinned = skin is not None and mesh.joints is not None
                own = [linalg.IDENTITY] if skinned else matrices
                yield posed_positions(mesh, palette, weights), np.array(own)


def _meshes(drawable: Drawable) -> list[Mesh]:
    """None for a volume or a tile map, whose mesh only stands for it."""
    if isinstance(drawable, Mesh):
        return [drawable]
    pieces = resolve(drawable, State())[0]
    return [p.mesh for p in pieces if p.walk.volume is None and p.walk.subject is None]


def _by_type(*components: Any) -> list[Any]:
    """The last of each type."""
    return list({type(one): one for one in components}.values())


def _fresh(component: Any) -> Any:
    return component.copy() if isinstance(component, Column) else component
