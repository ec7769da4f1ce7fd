"""Peeling by object: a drawing keeps, at each pixel, the next object after the last drawing's.

An object's key takes the place of its depth, so the drawings find every object at every pixel,
hidden or not, and there are only as many of them as objects lie over one another.
"""

from ecsgl.shaders.source import Source

_MAIN = """
#undef main
uniform usampler2D peeled_;  // The ids that the last drawing left.
uniform usamplerBuffer peel_keys_;  // By slot: its first key, and whether each row has its own.

uint peel_key_(uvec4 ids) {
    uvec4 own = texelFetch(peel_keys_, int(ids.z));
    return ids.x == 0u ? 0u : own.x + own.y * (ids.w - 1u);
}

void main() {
    unpeeled_main_();
    uint key = peel_key_(IDS_OUT);
    if (key >= peel_key_(texelFetch(peeled_, ivec2(gl_FragCoord.xy), 0))) discard;
    gl_FragDepth = float(key) / 16777216.0;
}
"""


def peeling(source: Source, ids: str) -> Source:
    """From a program of the id pass, whose output has the name `ids`."""
    version, _, rest = source.fragment.partition("\n")
    main = _MAIN.replace("IDS_OUT", ids)
    return source._replace(fragment=f"{version}\n#define main unpeeled_main_\n{rest}{main}")
