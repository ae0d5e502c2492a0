"""The machine that runs compiled functions on bytes. `compiler/` writes its programs."""
