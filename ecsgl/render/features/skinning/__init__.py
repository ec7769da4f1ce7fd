"""Skinning and morph targets."""
