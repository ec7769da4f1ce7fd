"""Billboards: meshes, instances and particles that the vertex stage turns to each view."""
