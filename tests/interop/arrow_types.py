"""A column of each of pyarrow's types, with nulls and extreme values."""

import uuid
from datetime import date
from decimal import Decimal

import pyarrow as pa
from layouts import TEXTS, cycled

_LONG = "a string too long to lie within its view"
_POINT = pa.struct([("x", pa.float64()), ("tags", pa.list_(pa.string()))])


def _of(kind: pa.DataType, *values: object) -> pa.Array:
    return pa.array(cycled(*values, None), kind)


def _categories(keys: pa.DataType, ordered: bool) -> pa.Array:
    indices = _of(keys, 2, 0, 3)
    return pa.DictionaryArray.from_arrays(
        indices, ["low", "unused", "mid", "high"], ordered=ordered
    )


def _numbers() -> dict[str, pa.Array]:
    columns = {}
    for bits in (8, 16, 32, 64):
        half = 2 ** (bits - 1)
        columns[f"int{bits}"] = _of(pa.type_for_alias(f"int{bits}"), -half, half - 1)
        columns[f"uint{bits}"] = _of(pa.type_for_alias(f"uint{bits}"), 0, 2 * half - 1)
    for kind in (pa.float16(), pa.float32(), pa.float64()):
        columns[str(kind)] = _of(kind, 1.5, -0.0, float("inf"), -2.25)
    for kind in (
        pa.decimal32(9, 2),
        pa.decimal64(18, 2),
        pa.decimal128(38, 2),
        pa.decimal256(76, 2),
    ):
        widest = Decimal("-" + "9" * (kind.precision - 2) + ".99")
        columns[str(kind)] = _of(kind, Decimal("1.25"), widest)
    return columns


def _times() -> dict[str, pa.Array]:
    columns = {
        "date32": _of(pa.date32(), date(1, 1, 1), date(9999, 12, 31)),
        "date64": _of(pa.date64(), date(1969, 12, 31), date(9999, 12, 31)),
    }
    for unit in ("s", "ms", "us", "ns"):
        clock = pa.time32(unit) if unit in ("s", "ms") else pa.time64(unit)
        for kind in (pa.timestamp(unit), pa.timestamp(unit, "Europe/Paris"), pa.duration(unit)):
            columns[str(kind)] = _of(kind, -1000, 253_402_300_799)
        columns[str(clock)] = _of(clock, 0, 86_399)
    return columns


def _nested() -> dict[str, pa.Array]:
    point = {"x": 1.5, "tags": ["a", None]}
    lists = (pa.list_, pa.large_list, pa.list_view, pa.large_list_view)
    return {
        **{kind.__name__: _of(kind(pa.int32()), [1, None], [], [7]) for kind in lists},
        "fixed_list": pa.array(cycled([1, 2], [None, 4]), pa.list_(pa.int8(), 2)),
        "lists": _of(pa.list_(pa.list_(pa.string())), [["a"], [], None], [], [[None, "b"]]),
        "views": _of(pa.list_(pa.string_view()), [_LONG, None], ["b"]),
        "struct": _of(_POINT, point, {"x": None, "tags": None}),
        "structs": _of(pa.list_(_POINT), [point, None], []),
        "map": _of(pa.map_(pa.string(), _POINT), [("k", point), ("l", None)], []),
        "category": _categories(pa.int32(), ordered=False),
        "ordered": _categories(pa.int8(), ordered=True),
        "inner_ordered": pa.StructArray.from_arrays([_categories(pa.int8(), True)], ["level"]),
        "listed_ordered": pa.ListArray.from_arrays(
            [0, 2, 2, 3, 5, 6, 6, 7], _categories(pa.int8(), True)
        ),
    }


def _extensions() -> dict[str, pa.Array]:
    tensor, opaque = pa.fixed_shape_tensor(pa.float32(), [2, 1]), pa.opaque(pa.binary(), "a", "b")
    storage = [
        (pa.uuid(), _of(pa.binary(16), uuid.UUID(int=2**127 + 5).bytes, bytes(16))),
        (pa.json_(), _of(pa.string(), '{"a": 1}', "[]")),
        (pa.bool8(), _of(pa.int8(), 0, 1)),
        (tensor, pa.array(cycled([1, 2], [3, 4]), tensor.storage_type)),
        (opaque, _of(pa.binary(), b"\xff", b"")),
    ]
    return {kind.extension_name: kind.wrap_array(array) for kind, array in storage}


def table(*, for_parquet: bool) -> pa.Table:
    """`TEXTS`, beside every type that the format can hold."""
    strings = (pa.string(), pa.large_string(), pa.string_view())
    binaries = (pa.binary(), pa.large_binary(), pa.binary_view())
    columns = {
        "row": pa.array(range(len(TEXTS))),
        "text": pa.array(TEXTS),
        "null": pa.nulls(len(TEXTS)),
        "bool": _of(pa.bool_(), True, False),
        **{str(kind): _of(kind, "é", "", _LONG) for kind in strings},
        **{str(kind): _of(kind, b"\xff\x00", b"", _LONG.encode()) for kind in binaries},
        "fixed_binary": _of(pa.binary(3), b"\x00\x01\xff", b"abc"),
        **_numbers(),
        **_times(),
        **_nested(),
        **_extensions(),
    }
    if not for_parquet:
        choices = pa.array(cycled(0, 1), pa.int8())
        members = [columns["int8"], columns["string"]]
        columns |= {
            "interval": _of(pa.month_day_nano_interval(), (14, 3, 5)),
            "sparse_union": pa.UnionArray.from_sparse(choices, members),
            "dense_union": pa.UnionArray.from_dense(
                choices, pa.array(range(7), pa.int32()), members
            ),
            "runs": pa.RunEndEncodedArray.from_arrays([2, 3, 7], ["a", None, "b"]),
        }
    fields = [
        pa.field(name, array.type, name != "row", {"PARQUET:field_id": str(number), "note": name})
        for number, (name, array) in enumerate(columns.items(), 1)
    ]
    return pa.table(list(columns.values()), schema=pa.schema(fields, {"origin": "a test"}))


def assert_rows_of(result: pa.Table, original: pa.Table, rows: list[int]) -> None:
    """The result has the original's types and metadata, those of its rows, and then `topic`."""
    result.validate(full=True)
    assert result.column_names == [*original.column_names, "topic"]
    assert result.schema.metadata == original.schema.metadata
    assert result.num_rows == len(rows)
    for field in original.schema:
        assert result.schema.field(field.name).equals(field, check_metadata=True)
        for place, row in enumerate(rows):
            # Dictionary arrays are equal only if their dictionaries are.
            [ours], [theirs] = (
                [chunk for chunk in column.slice(at, 1).chunks if len(chunk)]
                for column, at in ((result[field.name], place), (original[field.name], row))
            )
            assert ours.equals(theirs), f"{field.name} in row {row}"
