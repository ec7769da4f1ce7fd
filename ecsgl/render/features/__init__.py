"""The kinds of thing that can be drawn, a folder for each."""
