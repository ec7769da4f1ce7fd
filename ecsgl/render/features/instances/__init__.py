"""Hardware instancing: many copies of a mesh on one entity."""
