"""The renderer: from changes in a world to pixels."""
