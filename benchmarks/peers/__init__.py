"""One module for each library that is timed. `benchmarks.routes` lists their classes."""
