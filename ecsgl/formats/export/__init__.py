"""Writing a world as binary glTF."""
