"""Vectors, matrices, boxes and trees, and helpers for arrays of rows."""
