"""The tables of docs/word-senses.md."""
