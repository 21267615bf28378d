"""Other libraries' containers, to and from what the native module reads.

None of those libraries is imported unless one of its objects has been passed.
"""

import json
import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence, Set
from types import SimpleNamespace
from typing import Any

from ._native import Counts, Predictions
from ._tables import Table, indicator_rows, is_instance, is_table, items, label_column, text_column

_ARROW = ("Array", "ChunkedArray", "Table", "RecordBatch")
_URL = re.compile(r"\w+://.+")


def _is_arrow(data: Any) -> bool:
    if is_instance(data, "pandas", "Series"):
        # Other series would be copied into Arrow, by a library that may not be there.
        return is_instance(data.array, "pandas.arrays", "ArrowExtensionArray")
    if is_instance(data, "polars", "Series") and is_instance(data.dtype, "polars", "Null"):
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
    if is_table(data):
        raise TypeError(f'one column is needed, such as table["label"], and not a whole {kind}')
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


def texts(data: Any, fields: Sequence[str]) -> object:
    """The texts of a column or of a table, as `plain` gives them."""
    return plain(text_column(Table(data), fields) if is_table(data) else data)


def labels_and_weights(
    data: Any, labels: Any, weights: Any, fields: tuple[str | None, str | None, str | None]
) -> tuple[Any, Any]:
    """Those that were given, or else a table's own."""
    label_field, target_field, weight_field = fields
    if is_table(labels):
        labels = indicator_rows(Table(labels))
    elif getattr(labels, "ndim", None) == 2 and not hasattr(labels, "tocsr"):
        labels = labels.tolist()
    if not is_table(data):
        if weight_field is not None and labels is not None:
            raise TypeError("weight_field is for tables and files. Texts take sample_weight")
        return labels, None if weights is None else items(weights)
    table = Table(data)
    if weight_field is not None:
        if weights is not None:
            raise TypeError("give sample_weight or weight_field, and not both")
        weights = table.column(weight_field, "weight")
    if labels is None:
        role = "label" if target_field is None else "target"
        labels = label_column(table, target_field or label_field, role)
    return labels, None if weights is None else items(weights)


def as_dicts(column: Any) -> list[dict[Any, Any] | None]:
    """The rows of a column of structs or maps."""
    if is_instance(column, "polars", "Series") and is_instance(column.dtype, "polars", "List"):
        return [row and {it["key"]: it["value"] for it in row} for row in items(column)]
    return [None if row is None else dict(row) for row in items(column)]


def soft_labels(probabilities: Mapping[Any, Any]) -> str:
    """A dict of probabilities, as it would be in a file."""
    try:
        members = {str(label): float(value or 0) for label, value in probabilities.items()}
    except (TypeError, ValueError):
        problem = f"a dict of labels holds their probabilities, and not {probabilities!r:.80}"
        raise TypeError(problem) from None
    return json.dumps(members) if members else ""


def like(data: Any, predictions: Predictions) -> object:
    """The predictions for `data` in a column of its library, or else in a list."""
    if is_instance(data, "pandas", "Series", "DataFrame"):
        import pandas as pd

        if predictions.is_numeric:
            return pd.Series(predictions.to_list(), index=data.index, dtype=float)
        if predictions.is_flat and data.ndim == 1 and _is_arrow(data):
            import pyarrow as pa

            return pa.array(predictions).to_pandas().set_axis(data.index)
        return pd.Series(predictions.to_list(), index=data.index, dtype=object)
    if is_instance(data, "polars", "Series", "DataFrame"):
        return sys.modules["polars"].Series(predictions)
    if is_instance(data, "pyarrow", *_ARROW):
        import pyarrow as pa

        return pa.array(predictions)
    return predictions.to_list()


def named_columns(data: Any, scores: Any, labels: list[str]) -> object:
    """An array of scores as a table of the library that `data` is of, or else as a dict."""
    if scores.ndim == 1:
        return dict(zip(labels, scores.tolist(), strict=True))
    if is_instance(data, "pandas", "Series", "DataFrame"):
        return sys.modules["pandas"].DataFrame(scores, index=data.index, columns=labels)
    columns = dict(zip(labels, scores.T.copy(), strict=True))
    if is_instance(data, "polars", "Series", "DataFrame"):
        return sys.modules["polars"].DataFrame(columns, nan_to_null=True)
    if is_instance(data, "pyarrow", *_ARROW):
        import pyarrow as pa

        return pa.table({name: pa.array(it, from_pandas=True) for name, it in columns.items()})
    return columns


def with_ids(mistakes: list[dict[str, Any]], data: Any, id_field: str | None) -> object:
    """Mistakes in memory, each with its id column, its pandas index or its place from 0."""
    ids: Sequence[Any] = range(sys.maxsize)
    table = Table(data) if is_table(data) else None
    if table is not None and (id_field is not None or table.has("id")):
        ids = items(table.column(id_field or "id", "id"))
    elif id_field is not None:
        raise TypeError("id_field is for tables and files")
    elif is_instance(data, "pandas", "Series", "DataFrame"):
        ids = data.index.tolist()
    return [mistake | {"id": ids[mistake["line"] - 1]} for mistake in mistakes]
