"""Other libraries' containers, to and from what the native module reads.

None of those libraries is imported unless one of its objects has been passed.
"""

import os
import re
import sys
from collections.abc import Iterable, Mapping, Set
from types import SimpleNamespace
from typing import Any

from ._native import Counts, Predictions

_URL = re.compile(r"\w+://.+")


def _is(data: object, library: str, *kinds: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and isinstance(data, tuple(getattr(module, kind) for kind in kinds))


def _is_arrow(data: Any) -> bool:
    if _is(data, "pandas", "Series"):
        # Other series would be copied into Arrow, by a library that may not be there.
        return _is(data.array, "pandas.arrays", "ArrowExtensionArray")
    if _is(data, "polars", "Series") and _is(data.dtype, "polars", "Null"):
        # Polars exports this type with a buffer that Arrow's rules forbid.
        return False
    return hasattr(data, "__arrow_c_array__") or hasattr(data, "__arrow_c_stream__")


def _sparse_rows(matrix: Any) -> SimpleNamespace:
    if matrix.ndim != 2:
        raise TypeError("a sparse matrix needs two dimensions, with a row for each record")
    rows = matrix.tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return SimpleNamespace(
        indptr=rows.indptr.astype("uintp"),
        indices=rows.indices.astype("uintp"),
        data=rows.data.astype("float64"),
    )


def plain(data: Any) -> object:
    """A list, an Arrow column or sparse rows."""
    kind = type(data).__name__
    if hasattr(data, "tocsr"):
        return _sparse_rows(data)
    if hasattr(data, "columns") or isinstance(data, Mapping):
        raise TypeError(f'one column is needed, such as table["text"], and not a whole {kind}')
    if _is_arrow(data):
        return data
    if getattr(data, "ndim", None) == 1:
        return data.tolist()
    if getattr(data, "ndim", 1) != 1:
        raise TypeError(f"one column is needed, and this {kind} has {data.ndim} dimensions")
    if isinstance(data, str | bytes | Set) or not isinstance(data, Iterable):
        raise TypeError(f"a list or a column is needed, with an item for each record, not {kind}")
    return list(data)


def sources(data: Any) -> list[Counts | str | os.PathLike[str]]:
    """The files, folders and counts that `data` names."""
    found = list(data) if isinstance(data, Iterable) and not isinstance(data, str) else [data]
    if not all(isinstance(source, Counts | str | os.PathLike) for source in found):
        raise TypeError("texts need labels, as the second argument. Without them, give files")
    for source in found:
        if isinstance(source, str) and not _URL.fullmatch(source):
            try:
                os.stat(source)  # noqa: PTH116
            except OSError as error:
                error.add_note("Without labels as the second argument, a string is a file's path.")
                raise
    return found


def like(data: Any, predictions: Predictions) -> object:
    """The predictions for `data` in a column of its kind, or else in a list."""
    if _is(data, "pandas", "Series"):
        import pandas as pd

        if predictions.is_flat and _is_arrow(data):
            import pyarrow as pa

            return pa.array(predictions).to_pandas().set_axis(data.index)
        return pd.Series(predictions.to_list(), index=data.index, dtype=object)
    if _is(data, "polars", "Series"):
        return type(data)(predictions)
    if _is(data, "pyarrow", "Array", "ChunkedArray"):
        import pyarrow as pa

        return pa.array(predictions)
    return predictions.to_list()
