"""The grid: one axis is varied at a time, from `predict` on plain text with default features."""
