"""Meshes with materials."""
