"""Multiview: many equal tiles of a window, culled together and drawn as instances."""
