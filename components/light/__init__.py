"""Lights, environments and fog."""
