"""Volumes, slices and overlays."""
