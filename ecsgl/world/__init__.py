"""The World, its queries and its events. No GL."""
