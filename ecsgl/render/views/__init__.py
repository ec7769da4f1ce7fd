"""Render views: cameras, shadow maps and 2D views, and what each can see."""
