"""Clips, animators, skins and morphs."""
