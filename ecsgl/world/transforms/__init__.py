"""World matrices: the hierarchy, propagation down it, and interpolation between ticks."""
