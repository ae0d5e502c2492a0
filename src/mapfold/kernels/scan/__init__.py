"""Cut blocks into rows and cells."""
