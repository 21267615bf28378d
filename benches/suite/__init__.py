"""Benchmarks of sbfc beside its peers. Run `benches/run`."""
