"""Render views: cameras, shadow maps and 2D views, and what each can see."""

from ecsgl.core import lazy

lazy.defer(__name__, "pick_region", "shadow_cameras", "shadow_cascades", "view_2d")
