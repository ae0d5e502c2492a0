"""The engine that uses every core of this machine."""
