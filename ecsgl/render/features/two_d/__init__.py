"""Sprites, text, shapes and tile maps."""
