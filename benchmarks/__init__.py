"""Time mapfold against its peers: python -m benchmarks --help."""
