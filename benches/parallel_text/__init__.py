"""The experiments with parallel text. Run `benches/parallel`."""
