"""What the cache holds: buffers, textures, samplers and programs."""
