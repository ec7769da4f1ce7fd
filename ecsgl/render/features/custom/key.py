"""The program of a `GLDrawable`: the user's two shaders, after what ties them to a pass."""

from __future__ import annotations

import re
from typing import NamedTuple

from ecsgl.components.material.snippets import Code
from ecsgl.shaders import source
from ecsgl.shaders.key import PassKey
from ecsgl.shaders.program_key import peeled
from ecsgl.shaders.quoting import Quoter
from ecsgl.shaders.source import Source, assemble, template

_SECONDS = "uniform float seconds_;\nfloat seconds() { return seconds_; }\n"


class CustomKey(NamedTuple):
    code: Code  # Its `vertex` and `fragment` are whole shaders.
    writes: PassKey
    blended: bool
    tint_fades: bool = False  # Whether the tint's alpha is the only one that counts.

    def canonical(self) -> CustomKey:
        return self

    def source(self) -> Source:
        # The block has a name here, so that its members cannot clash with the user's.
        (block,) = re.findall(r"layout.*?}", template(source.__file__, "view"), re.DOTALL)[:1]
        quote, writes = Quoter(), self.writes
        inserts = {name: template(__file__, name) for name in ("vertex", "fragment")} | {
            "view_block": f"{block} view_;\n{_SECONDS}",
            "own_vertex": quote(self.code.vertex),
            "own_fragment": quote(self.code.fragment),
        }
        defines = {f"{name.upper()}_": value for name, value in writes._asdict().items()}
        defines |= {"BLENDED_": self.blended, "TINT_FADES_": self.tint_fades}
        return peeled(assemble(["vertex", "fragment"], defines, inserts, quote), writes, "ids_")
