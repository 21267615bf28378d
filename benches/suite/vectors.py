"""A set's tokens and pairs as sparse vectors, so that two SVMs can be given the same ones."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix, diags

from .cache import cached_bytes
from .corpora import labelled, records

# Close to sbfc's tokens for English.
_TOKEN = re.compile(r"\w+|[^\w\s]")


def vectors(name: str) -> tuple[Path, Path]:
    """Two LIBSVM files: of binary features, and of the values that `svm` gives them."""

    def lines(valued: bool) -> Iterator[bytes]:
        labels, matrix = _present(name)
        if valued:
            matrix = matrix @ diags(_worth(matrix, labels) ** (3 / 8))
            lengths = np.sqrt(matrix.multiply(matrix).sum(axis=1)).A1
            matrix = csr_matrix(diags(1 / lengths) @ matrix).sorted_indices()
        for label, (start, end) in zip(labels, pairwise(matrix.indptr), strict=True):
            columns, values = matrix.indices[start:end] + 1, matrix.data[start:end]
            pairs = zip(columns.tolist(), values.tolist(), strict=True)
            yield b"%d%s\n" % (label, b"".join(b" %d:%.4g" % pair for pair in pairs))

    return (
        cached_bytes(f"workloads/{name}.libsvm", partial(lines, valued=False)),
        cached_bytes(f"workloads/{name}.valued.libsvm", partial(lines, valued=True)),
    )


def _features(text: bytes) -> list[object]:
    tokens = _TOKEN.findall(text.decode(errors="replace").lower())
    return list(dict.fromkeys([*tokens, *pairwise(tokens)]))


def _present(name: str) -> tuple[np.ndarray, csr_matrix]:
    ids: dict[object, int] = {}
    names, rows = [], []
    for label, text in records(labelled(name, "train")):
        names.append(label)
        rows.append(sorted(ids.setdefault(feature, len(ids)) for feature in _features(text)))
    ends = np.cumsum([0, *map(len, rows)])
    present = csr_matrix((np.ones(ends[-1]), np.concatenate(rows), ends))
    return np.unique(names, return_inverse=True)[1], present


def _worth(present: csr_matrix, labels: np.ndarray) -> np.ndarray:
    """Each feature's purity times its rarity, as docs/methods.md has them."""
    counts = (present.T @ csr_matrix(np.eye(labels.max() + 1)[labels])).toarray()
    masses = counts.sum(axis=0) + 1
    shares = counts * masses.mean() / masses + 1 / len(masses)
    shares /= shares.sum(axis=1, keepdims=True)
    purity = 1 + (shares * np.log(shares)).sum(axis=1) / np.log(len(masses))
    rarity = 1 - np.log(counts.sum(axis=1)) / np.log(len(labels))
    return np.asarray((purity + 0.01) * (rarity + 0.01))
