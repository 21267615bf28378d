"""Every type that each program writes comes back equal when that program reads the tagged file.

Each reads its own, since one program can repair on reading what another would misread.
"""

import os
import sys
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import arrow_types
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from layouts import TEXTS, cycled, outputs
from polars.testing import assert_frame_equal
from pyspark.ml.linalg import Matrices, Vectors
from pyspark.sql import SparkSession

_ENCODINGS = {
    "text": "DELTA_BYTE_ARRAY",
    "string": "DELTA_LENGTH_BYTE_ARRAY",
    "int64": "DELTA_BINARY_PACKED",
    "double": "BYTE_STREAM_SPLIT",
    "fixed_binary": "BYTE_STREAM_SPLIT",
}


@pytest.mark.parametrize(
    "options",
    [
        *({"compression": codec} for codec in ["none", "snappy", "gzip", "zstd", "lz4", "brotli"]),
        {"compression": {"text": "zstd", "int8": "gzip", "bool": "snappy"}},
        {"row_group_size": 2, "write_page_checksum": True, "write_page_index": True},
        {"data_page_version": "2.0", "data_page_size": 1, "write_batch_size": 1},
        {"use_deprecated_int96_timestamps": True, "store_decimal_as_integer": True},
        {"use_dictionary": False, "column_encoding": _ENCODINGS},
        {"use_compliant_nested_type": False, "store_schema": False, "write_statistics": False},
    ],
    ids=lambda options: ",".join(f"{key}={str(value)[:8]}" for key, value in options.items()),
)
def test_pyarrow(sbfc, options):
    pq.write_table(arrow_types.table(for_parquet=True), "in.parquet", **options)
    original = pq.ParquetFile("in.parquet")
    for path, rows, labels in outputs(sbfc, "in.parquet"):
        result = pq.ParquetFile(path, page_checksum_verification=True)
        table = result.read()
        if options.get("use_dictionary", True):
            arrow_types.assert_rows_of(table, original.read(), rows)
        else:
            plain = list(_ENCODINGS)
            assert table.select(plain).equals(original.read(plain).take(rows))
        assert [tag["label"] for tag in table["topic"].to_pylist()] == labels
        for leaf in range(len(original.schema)):
            assert result.schema.column(leaf).equals(original.schema.column(leaf))
            ours, theirs = (it.metadata.row_group(0).column(leaf) for it in (result, original))
            assert ours.compression == theirs.compression


_DUCKDB = {
    "BOOLEAN": ("true", "false"),
    **{f"{size}INT": ("-128", "127") for size in ("TINY", "SMALL", "BIG", "HUGE")},
    **{f"U{size}INT": ("0", "255") for size in ("TINY", "SMALL", "HUGE")},
    "INTEGER": ("-2147483648", "2147483647"),
    "UINTEGER": ("4294967295", "1"),
    "UBIGINT": ("18446744073709551615", "1"),
    "BIGNUM": ("-123456789012345678901234567890123456789012345", "1"),
    "FLOAT": ("nan", "-0.0"),
    "DOUBLE": ("-inf", "nan"),
    **{f"DECIMAL({digits}, 2)": ("-" + "9" * (digits - 2), "0.5") for digits in (4, 9, 18, 38)},
    "VARCHAR": ("é", ""),
    "BLOB": (r"\xFF\x00", ""),
    "BIT": ("10101", "0"),
    "UUID": ("ffffffff-e29b-41d4-a716-446655440000", "00000000-0000-0000-0000-000000000001"),
    "JSON": ('{"a": [1]}', "null"),
    "DATE": ("0001-01-01", "infinity"),
    **dict.fromkeys(("TIME", "TIME_NS"), ("00:00:00", "23:59:59.999999")),
    "TIMETZ": ("12:00:00+02", "00:00:00+00"),
    **{f"TIMESTAMP{unit}": ("9999-12-31", "0001-01-01") for unit in ("", "_S", "_MS", "TZ")},
    "TIMESTAMP_NS": ("2262-01-01 00:00:00.123456789", "1700-01-01"),
    "INTERVAL": ("1 year 2 months 3 days", "4 hours 5 milliseconds"),
    "ENUM('low', 'high')": ("high", "low"),
    "INTEGER[]": ("[1, NULL]", "[]"),
    "FLOAT[2]": ("[1, 2]", "[NULL, 3]"),
    "INTERVAL[][]": ("[[1 month], NULL, []]", "[]"),
    "STRUCT(a UUID[], b DATE)": ("{a: [], b: 2020-01-01}", "{a: NULL, b: NULL}"),
    "MAP(VARCHAR, INTERVAL)": ("{a=1 year, b=NULL}", "{}"),
    "UNION(number INTEGER, word VARCHAR)": ("a", "b"),
    "VARIANT": ("a", "b"),
    "GEOMETRY": ("POINT (1 2)", "LINESTRING (0 0, 1 1)"),
}


@pytest.mark.parametrize(
    "options", ["", ", PARQUET_VERSION V2, COMPRESSION zstd, FIELD_IDS 'auto'"]
)
def test_duckdb(sbfc, options):
    database = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
    columns = [
        f"(CASE row % 3 WHEN 0 THEN '{one}' WHEN 1 THEN '{other}' END)::{kind} AS c{number}"
        for number, (kind, (one, other)) in enumerate(_DUCKDB.items())
    ]
    query = f"SELECT row, $1[row + 1] AS text, {', '.join(columns)} FROM range(7) AS rows(row)"
    database.execute(f"COPY ({query}) TO 'in.parquet' (FORMAT parquet{options})", [TEXTS])

    def fetch(query):
        return database.sql(query).fetchall()

    schema, types = fetch("FROM parquet_schema('in.parquet')"), fetch("DESCRIBE 'in.parquet'")
    original = fetch("SELECT COLUMNS(*)::VARCHAR FROM 'in.parquet'")
    for path, rows, labels in outputs(sbfc, "in.parquet"):
        assert fetch(f"DESCRIBE '{path}'")[:-1] == types
        elements = fetch(f"FROM parquet_schema('{path}')")
        assert [it[1:] for it in elements[1 : len(schema)]] == [it[1:] for it in schema[1:]]
        own = fetch(f"SELECT COLUMNS(* EXCLUDE topic)::VARCHAR FROM '{path}'")
        assert own == [original[row] for row in rows]
        assert fetch(f"SELECT topic.label FROM '{path}'") == [(label,) for label in labels]
        # A filter skips row groups by their statistics and Bloom filters.
        for number, (kind, (one, _)) in enumerate(_DUCKDB.items()):
            if not kind.startswith(("UNION", "VARIANT", "GEOMETRY")):
                query = (
                    f"SELECT row FROM '{{}}' WHERE c{number} = cast_to_type($1::{kind}, c{number})"
                )
                found, wanted = (
                    database.execute(query.format(file), [one]).fetchall()
                    for file in (path, "in.parquet")
                )
                assert found == [row for row in wanted if row[0] in rows], kind


def polars_frame():
    moment = datetime(9999, 12, 31)
    integers = (pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64)
    kinds = [
        *((kind, [0, 127]) for kind in integers),
        (pl.Int128, [-(2**127), 2**127 - 1]),
        (pl.UInt128, [2**128 - 1, 1]),
        *((kind, [float("nan"), -1.5]) for kind in (pl.Float16, pl.Float32, pl.Float64)),
        (pl.Decimal(38, 3), [Decimal("-1.125"), Decimal(10**30)]),
        (pl.Boolean, [True, False]),
        (pl.Binary, [b"\xff", b""]),
        (pl.Null, [None]),
        (pl.Date, [date(1, 1, 1), date(9999, 12, 31)]),
        (pl.Time, [time(23, 59, 59, 999_999)]),
        (pl.Datetime("ms"), [moment]),
        (pl.Datetime("us", "Asia/Tokyo"), [moment - timedelta(1)]),
        (pl.Datetime("ns"), [moment.replace(year=2200)]),
        *((pl.Duration(unit), [timedelta(-3, 5)]) for unit in ("ms", "us", "ns")),
        (pl.Categorical, ["b", "a"]),
        (pl.Enum(["low", "unused", "high"]), ["high", "low"]),
        (pl.List(pl.Enum(["x", "y"])), [["y", None], []]),
        (pl.List(pl.Int128), [[2**100, None], []]),
        (pl.Array(pl.Float32, (2, 2)), [[[1.0, 2.0], [3.0, None]]]),
        (pl.Struct({"a": pl.String, "b": pl.List(pl.Int8)}), [{"a": "é", "b": [1]}, {"b": None}]),
    ]
    columns = [
        pl.Series(f"c{number}", cycled(*values, None), kind)
        for number, (kind, values) in enumerate(kinds)
    ]
    return pl.DataFrame([pl.Series("text", TEXTS), *columns])


@pytest.mark.parametrize("row_group_size", [None, 2])
def test_polars(sbfc, row_group_size):
    original = polars_frame()
    original.write_parquet("in.parquet", row_group_size=row_group_size, metadata={"by": "a test"})
    for path, rows, labels in outputs(sbfc, "in.parquet", "--all-scores"):
        result = pl.read_parquet(path)
        assert_frame_equal(result.drop("topic"), original[rows], check_exact=True)
        assert result["topic"].struct["label"].to_list() == labels
        assert pl.read_parquet_metadata(path)["by"] == "a test"
        assert pl.scan_parquet(path).filter(pl.col("c8") > 0).collect().height == sum(
            row % 3 == 1 for row in rows
        )


def pandas_frame():
    levels = ["low", "unused", "mid", "high"]
    masked = ["Int8", "Int64", "UInt16", "UInt64", "Float32", "Float64", "boolean"]
    plain = ["int8", "int64", "uint8", "uint64", "float16", "float32", "float64", "bool"]
    frame = pd.DataFrame(
        {
            "text": TEXTS,
            **{kind: pd.array(cycled(1, 0, None), kind) for kind in masked},
            **{kind: np.array(cycled(1, 0), kind) for kind in plain},
            **{kind: pd.array(cycled("é", None), kind) for kind in ("string", "string[pyarrow]")},
            "arrow": pd.array(cycled(1, None), pd.ArrowDtype(pa.int16())),
            "ordered": pd.Categorical(cycled("high", "low", None, "mid"), levels, ordered=True),
            "category": pd.Categorical(cycled("mid", "low"), levels),
            "boolean_category": pd.Categorical(cycled(True, False)),
            "number_category": pd.Categorical(cycled(3, 1, 2)),
            "moment": np.array(cycled("9999-12-31", "NaT"), "datetime64[us]"),
            "zoned": pd.date_range("2020-03-28", periods=7, tz="Europe/Paris", unit="ns"),
            "elapsed": pd.to_timedelta(cycled("1 days", "-5ns", None)),
            "period": pd.period_range("2020-01", periods=7, freq="M"),
            "interval": pd.interval_range(0, 7),
            "date": cycled(date(1, 1, 1), None),
            "time": cycled(time(1, 2, 3), None),
            "decimal": cycled(Decimal("1.50"), None),
            "bytes": cycled(b"\xff", None),
            "list": cycled([1, 2], None, []),
            "dict": cycled({"a": 1}, None),
        }
    )
    frame.attrs = {"by": "a test", "missing": float("inf")}
    return frame


_INDEXES = {
    "none": None,
    "named range": pd.RangeIndex(100, 121, 3, name="id"),
    "strings": pd.Index(list("gfedcba")),
    "levels": pd.MultiIndex.from_arrays([list("aabbccd"), range(7)], names=["key", None]),
}


@pytest.mark.parametrize("index", _INDEXES)
@pytest.mark.parametrize("kind", ["parquet", "feather"])
def test_pandas(sbfc, index, kind):
    frame = pandas_frame() if index == "none" else pandas_frame().set_axis(_INDEXES[index])
    getattr(frame, f"to_{kind}")(f"in.{kind}")
    read = getattr(pd, f"read_{kind}")
    original = read(f"in.{kind}")
    for path, rows, labels in outputs(sbfc, f"in.{kind}"):
        result, expected = read(path), original.iloc[rows]
        assert [tag["label"] for tag in result.pop("topic")] == labels
        expected = expected.reset_index(drop=True) if index == "none" else expected
        pd.testing.assert_frame_equal(result, expected, check_exact=True)
        assert result.attrs == original.attrs


@pytest.mark.parametrize(
    "headings",
    [[0, 1], pd.MultiIndex.from_tuples([("a", "x"), ("a", "y")])],
    ids=["numbers", "levels"],
)
def test_pandas_headings_that_are_not_strings(sbfc, headings):
    pd.DataFrame(zip(range(7), TEXTS, strict=True), columns=headings).to_parquet("in.parquet")
    for path, rows, labels in outputs(sbfc, "in.parquet", "--text-field", "2"):
        result = pd.read_parquet(path)
        assert result.iloc[:, 0].tolist() == rows
        assert [tag["label"] for tag in result.iloc[:, 2]] == labels


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.master": "local[1]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.sql.timeType.enabled": "true",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("spark")),
    }
    session = SparkSession.builder.config(map=settings).getOrCreate()
    yield session
    session.stop()


_SPARK = [
    *(f"CAST(-row AS {kind})" for kind in ("TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT")),
    *(f"CAST(row - 2.5 AS DECIMAL({digits}, 2))" for digits in (9, 18, 38)),
    "row > 2",
    "CAST('NaN' AS DOUBLE)",
    "X'FF00'",
    "CAST(row AS VARCHAR(5))",
    "CAST(row AS CHAR(3))",
    "text COLLATE UTF8_LCASE",
    "date_add(DATE'0001-01-01', INT(row))",
    "TIMESTAMP'9999-12-31 23:59:59.999999'",
    "TIMESTAMP'0001-01-01' + make_dt_interval(INT(row))",
    "TIMESTAMP_NTZ'1582-10-10 01:02:03'",
    "TIME'23:59:59.999999'",
    "INTERVAL '1-2' YEAR TO MONTH * row",
    "INTERVAL '3' DAY",
    "INTERVAL '3 04:05:06.7' DAY TO SECOND * row",
    "array(TIMESTAMP'9999-01-01', NULL)",
    "array_repeat(array(row), INT(row))",
    "map(text, named_struct('a', array(row), 'b', INTERVAL '1' MONTH))",
    "named_struct('inner', named_struct('when', TIMESTAMP'2020-01-01'))",
    'parse_json(format_string(\'{"a": [%d, "b"]}\', row))',
]


@pytest.mark.parametrize("is_legacy", [False, True], ids=["today's", "legacy"])
def test_spark(sbfc, spark, is_legacy):
    # The old calendar is noted only in the footer's metadata, and shifts early dates by days.
    for setting in ("datetimeRebaseModeInWrite", "int96RebaseModeInWrite"):
        spark.conf.set(f"spark.sql.parquet.{setting}", "LEGACY" if is_legacy else "CORRECTED")
    spark.conf.set("spark.sql.parquet.writeLegacyFormat", is_legacy)
    vectors = cycled(Vectors.dense(1, 2), Vectors.sparse(9, {3: 1.5}), None)
    matrices = cycled(Matrices.dense(1, 2, [1, 2]))
    rows = list(zip(range(7), TEXTS, vectors, matrices, strict=True))
    columns = [f"IF(row = 3, NULL, {it}) AS c{number}" for number, it in enumerate(_SPARK)]
    frame = spark.createDataFrame(rows, ["row", "text", "vector", "matrix"]).selectExpr(
        "*", *columns
    )
    writer = frame.withMetadata("text", {"by": "a test"}).coalesce(1).write
    writer.option("parquet.bloom.filter.enabled#text", "true").parquet(str(Path("in").absolute()))
    [shard] = Path("in").glob("*.parquet")

    def read(path):
        frame = spark.read.parquet(str(Path(path).absolute()))
        shown = [f"CAST({name} AS STRING)" for name in frame.columns if name != "topic"]
        shown += ["topic.label"] * ("topic" in frame.columns)
        # This filter goes through the Bloom filter and the page indexes, where there are any.
        found = frame.where("text = 'the team' AND row > 0").selectExpr("row", shown[-1]).collect()
        values = [list(row) for row in frame.selectExpr(*shown).collect()]
        return list(frame.schema), values, [row[0] for row in found]

    fields, original, _ = read(shard)
    for path, kept, labels in outputs(sbfc, str(shard), "--score", "food"):
        own_fields, values, found = read(path)
        assert own_fields[:-1] == fields
        assert values == [[*original[row], label] for row, label in zip(kept, labels, strict=True)]
        assert found == [row for row in kept if row == 2]
