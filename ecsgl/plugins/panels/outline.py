"""The pass that outlines the inspector's selection, from a view's ids."""

from __future__ import annotations

from typing import Any

import numpy as np

from ecsgl import Pass, Shader, Texture
from ecsgl.toolkit import Setting, checks

_ROW = 1024
_MASK = Shader(
    uniforms={"count": 1},
    samplers={"chosen": "isampler2D"},
    fragment=f"""
        int id = int(ids(uv).x), low = 0, high = count - 1;
        int top = textureSize(chosen, 0).y - 1;
        while (low < high) {{
            int middle = (low + high) / 2;
            if (texelFetch(chosen, ivec2(middle % {_ROW}, top - middle / {_ROW}), 0).x < id)
                low = middle + 1;
            else high = middle;
        }}
        color = vec4(texelFetch(chosen, ivec2(low % {_ROW}, top - low / {_ROW}), 0).x == id);
    """,
)
_EDGE = Shader(
    uniforms={"width": 2.0, "ink": "#ffb52e"},
    fragment="""
        float near = 0.0;
        for (int i = 0; i < 8; i++)
            near += mask(uv + vec2(cos(i * 0.785398), sin(i * 0.785398)) * width / mask_size).r;
        color = ink * min(near, 1.0) * (1.0 - mask(uv).r);
    """,
)


class Outline(Pass):
    name, reads, modifies = "selection", ("ids",), ("color",)
    chosen = Setting(checks.instance(Texture), None, "selection")
    count = Setting(checks.count, 0, "selection")
    width = Setting(checks.positive, 2.0, "selection")  # In pixels.
    _entities: Any = None

    def choose(self, entities: Any) -> None:
        """They must ascend."""
        if entities is not self._entities and not np.array_equal(entities, self._entities):
            rows = np.pad(entities.astype(np.int32), (0, -len(entities) % _ROW)).reshape(-1, _ROW)
            self.chosen, self.count = Texture(rows), len(entities)
        self._entities = entities

    def draw(self, frame: Any) -> None:
        mask = frame.image(format="r8")
        inputs = {"ids": frame.read("ids"), "chosen": self.chosen, "count": self.count}
        frame.shade(_MASK, mask, inputs)
        frame.shade(_EDGE, frame.modify("color"), {"mask": mask, "width": self.width}, blend=True)
