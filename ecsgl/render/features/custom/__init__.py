"""Drawables that make their own moderngl calls."""
