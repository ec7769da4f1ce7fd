"""Saved worlds: snapshots, their file, and restoring in place."""
