"""Rigid bodies, colliders, joints and characters, on Rapier."""
