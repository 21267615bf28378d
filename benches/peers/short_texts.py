"""Texts that make instances of about 30 features."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from .cache import cached_bytes
from .corpora import records
from .workloads import test_text

FEWEST, MOST = 22, 38

# Close to sbfc's tokens for English.
_TOKEN = re.compile(r"\w+|[^\w\s]")


def of_set(name: str) -> Path:
    """Those of a set's test texts that have from `FEWEST` to `MOST` features."""

    def lines() -> Iterator[bytes]:
        texts = (text for _, text in records(test_text(name)))
        return (text + b"\n" for text in texts if FEWEST <= len(features(text)) <= MOST)

    return cached_bytes(f"workloads/{name}.short.txt", lines)


def mean_features(path: Path) -> float:
    """The mean number of distinct tokens and pairs on a line."""
    return fmean(len(features(text)) for _, text in records(path))


def features(text: bytes) -> list[object]:
    """A text's distinct tokens and pairs."""
    tokens = _TOKEN.findall(text.decode(errors="replace").lower())
    return list(dict.fromkeys([*tokens, *pairwise(tokens)]))
