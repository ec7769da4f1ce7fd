"""The bridge to esper: its worlds, its private names, and keeping the store its mirror."""
