"""The pool of a world's particles, which are simulated for all emitters at once."""
