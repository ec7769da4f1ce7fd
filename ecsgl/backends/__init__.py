"""OpenGL contexts, in windows and headless, and raw input. The only importer of glfw."""
