"""Files, wherever they are: listing, opening, compression, and temporary folders."""
