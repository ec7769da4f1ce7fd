"""Sprites, text, shapes and tile maps, and the spaces that they lie in."""
