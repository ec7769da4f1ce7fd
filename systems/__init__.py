"""The steps of a frame, one to a file, and what they keep between frames."""
