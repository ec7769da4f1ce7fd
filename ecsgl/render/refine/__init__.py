"""Refined pictures: the mean of many drawings, each with its own pixels, lens and lights."""
