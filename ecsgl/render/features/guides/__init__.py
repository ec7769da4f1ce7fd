"""Guides: axes, scale bars, orientation letters and titles; and the ink of legends."""
