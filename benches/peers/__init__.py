"""Side-by-side benchmarks of sbfc, fastText and Vowpal Wabbit. Run `benches/compare`."""
