"""Keys, values and pairs as bytes, and the sinks that take them."""
