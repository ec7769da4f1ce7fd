"""The render world: the renderer's copy of the scene, shared by all views."""
