"""GIFTI and NIfTI."""
