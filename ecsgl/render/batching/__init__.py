"""From visible entities to an ordered list of draws."""
