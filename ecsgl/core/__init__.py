"""Errors, maths, colours, change tracking, columns and the resource cache. No GL."""
