"""Views as users see them, and what moves their cameras."""

from ecsgl.core import lazy

lazy.defer(__name__, "framing", "linking", "orbit", "pan_zoom", "picking", "render_texture")
