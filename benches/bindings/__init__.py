"""Benchmarks of the Python package. They share the data and the clocks of `peers`."""
