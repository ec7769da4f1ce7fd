"""The render passes, and the list of their order."""
