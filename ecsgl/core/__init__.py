"""Errors, checks, signals and the resource cache, on which all else stands. No GL."""
