"""Serialised roaring bitmaps as records."""

from typing import Any

from ._tables import Table, is_table, items

# How far to look for an item that is not null.
_HEAD = 1000


def _is_bitmap(item: object) -> bool:
    """Whether it is pyroaring's, or starts with one of the portable format's two cookies."""
    if isinstance(item, bytes | bytearray):
        return item.startswith(b":0\0\0") or (item.startswith(b";0") and b"\0" in item[:8])
    return hasattr(item, "serialize")


def bitmaps(data: Any, field: str | None) -> list[bytes | None] | None:
    """The bitmaps in a table's column `field`, or in a column whose first item is one."""
    if is_table(data):
        if field is None:
            return None
        data = Table(data).column(field, "bitmap")
    if field is None:
        head = items(data[:_HEAD]) if hasattr(data, "__getitem__") else []
        if not _is_bitmap(next((item for item in head if item is not None), None)):
            return None
    return [_serialised(item) for item in items(data)]


def _serialised(item: Any) -> bytes | None:
    if item is None or isinstance(item, bytes):
        return item
    if isinstance(item, bytearray | memoryview):
        return bytes(item)
    if not hasattr(item, "serialize"):
        raise TypeError(f"a bitmap is bytes or a pyroaring.BitMap, not {type(item).__name__}")
    return bytes(item.serialize())
