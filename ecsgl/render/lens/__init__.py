"""Lens distortion: the 3D scene is drawn through a pinhole, and then remapped."""
