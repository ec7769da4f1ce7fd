"""What users hold: windows, views, input and the cache."""
