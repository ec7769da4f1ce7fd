"""The passes that go in `view.effects`."""
