"""Particles: those of all emitters with one mesh and material, in one draw."""
