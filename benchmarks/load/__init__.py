"""`python -m benchmarks.load`: the service against the plain design and against the floor."""
