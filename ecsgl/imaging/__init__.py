"""Colours, pixels and image files."""
