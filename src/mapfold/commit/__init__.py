"""Put an output in place, whole or not at all."""
