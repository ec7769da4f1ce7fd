"""Widgets as entities: menus for games, drawn with the 2D renderer's own quads."""
