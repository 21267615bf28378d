"""The experiments with parallel text."""
