"""Render jobs on many processes and machines."""
