"""Meshes, and the drawables that are made of them."""
