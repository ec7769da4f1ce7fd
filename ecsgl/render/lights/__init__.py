"""Lights: their table, the cells of a view that they are binned into, and what a view binds."""
