"""Volumes, overlays, palettes and contours."""
