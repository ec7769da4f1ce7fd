"""Times ecsgl beside hand-written OpenGL and other libraries: `python -m benchmarks --help`."""
