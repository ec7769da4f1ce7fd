"""Aids to see what a program is doing."""
