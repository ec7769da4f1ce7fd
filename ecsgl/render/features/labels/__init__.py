"""Labels that the 3D scene hides, or that fade with distance."""
