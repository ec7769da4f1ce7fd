"""The `ecsgl` command."""
