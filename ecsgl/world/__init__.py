"""The World, its queries and its events. No GL."""

from ecsgl.core import lazy

lazy.defer(__name__, "asset_batch", "edits", "holding")
