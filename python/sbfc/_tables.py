"""Data frames, Arrow tables and the like, whose columns are chosen by the options for fields."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from ._native import Error

# What is looked for, in any letter case, where no option names a column.
_USUAL = {
    "text": ("text",),
    "label": ("label", "labels"),
}


def is_instance(data: object, library: str, *kinds: str) -> bool:
    """`isinstance`, for a library that may not have been imported."""
    module = sys.modules.get(library)
    return module is not None and isinstance(data, tuple(getattr(module, kind) for kind in kinds))


def is_table(data: object) -> bool:
    """Whether it has named columns, as data frames and dicts of lists do."""
    # Asking an object for its columns can start a query, so its class is asked.
    kind = type(data)
    return isinstance(data, Mapping) or hasattr(kind, "columns") or hasattr(kind, "column_names")


class Table:
    """The columns of a table, by name or by number from 1."""

    def __init__(self, data: Any) -> None:
        if is_instance(data, "datasets", "Dataset"):
            # Slicing applies its shuffles and selections, and otherwise copies nothing.
            data = data.with_format("arrow")[:]
        elif is_instance(data, "duckdb", "DuckDBPyRelation"):
            import pyarrow as pa

            data = pa.table(data)
        if isinstance(data, Mapping):
            self.keys = list(data)
        elif hasattr(type(data), "__len__"):
            is_arrow = hasattr(type(data), "column_names")
            self.keys = list(data.column_names if is_arrow else data.columns)
        else:
            raise TypeError(f"a {type(data).__name__} is not in memory. Collect it first")
        self.data = data
        self.names = [str(key) for key in self.keys]

    def _place(self, name: str) -> int | None:
        folded = [own.strip().casefold() for own in self.names]
        if name in self.names:
            return self.names.index(name)
        if name.casefold() in folded:
            return folded.index(name.casefold())
        return int(name) - 1 if name.isdecimal() and 1 <= int(name) <= len(self.keys) else None

    def has(self, name: str) -> bool:
        return self._place(name) is not None

    def column(self, name: str | None, role: str) -> Any:
        """The column of that name, or else the usual one for a role such as `text`."""
        for wanted in _USUAL[role] if name is None else (name,):
            if (place := self._place(wanted)) is not None:
                return self.data[self.keys[place]]
        problem = f"no {role} column was found" if name is None else f"there is no column {name!r}"
        raise Error(f"{problem}. Name one with {role}_field; the columns are {self.names}")


def items(column: Any) -> list[Any]:
    """A column's values as Python's own objects, with `None` for each gap."""
    if is_instance(column, "pandas", "Series"):
        return list(column.astype(object).where(column.notna(), None))
    for name in ("to_pylist", "to_list", "tolist"):
        if hasattr(column, name):
            return list(getattr(column, name)())
    return list(column)


def text_column(table: Table, fields: Sequence[str]) -> Any:
    """The one text column, or several joined as they are in a file."""
    if len(fields) <= 1:
        return table.column(fields[0] if fields else None, "text")
    rows = zip(*(items(table.column(field, "text")) for field in fields), strict=True)
    return [
        None if all(part is None for part in row) else " ".join(part or "" for part in row)
        for row in rows
    ]


def label_column(table: Table, field: str | None, role: str) -> Any:
    """The one label column or, for several that are each 0 or 1, a dict for each record."""
    if field is None or table.has(field) or "," not in field:
        return table.column(field, role)
    return indicator_rows(table, field.split(","))


def indicator_rows(table: Table, names: Sequence[str] = ()) -> Any:
    """A dict for each record, of these columns or of all. A lone column holds the labels."""
    names = names or table.names
    if len(names) == 1:
        return table.column(names[0], "label")
    rows = zip(*(items(table.column(name, "label")) for name in names), strict=True)
    return [dict(zip(names, row, strict=True)) for row in rows]
