"""Materials, textures and users' shaders."""
