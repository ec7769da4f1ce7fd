"""Ready parts: components with built-in systems, and queries, all on whole arrays."""
