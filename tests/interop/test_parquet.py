"""pyarrow reads what `sbfc tag` makes of its files, and finds everything else as it was."""

# mypy: disable-error-code="import-not-found, import-untyped"

import json
from collections.abc import Callable
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

Sbfc = Callable[..., str]

TEXTS = ["the team's goal", "soup and\nbread, café", None, "", "a match"]


def tagged(sbfc: Sbfc, table: pa.Table, *flags: str, **write_options: object) -> pa.Table:
    pq.write_table(table, "in.parquet", **write_options)
    sbfc("tag", "-m", "topic.sbfc", "in.parquet", "-o", "out.parquet", *flags)
    result = pq.read_table("out.parquet")
    result.validate(full=True)
    return result


def assert_only_tags_added(sbfc: Sbfc, result: pa.Table, texts: list[str | None]) -> None:
    """The other columns are the input's, and the tags are those that JSONL gets."""
    original = pq.read_table("in.parquet")
    assert result.column_names == [*original.column_names, "topic"]
    rest = result.drop_columns("topic")
    assert rest.schema == original.schema
    assert rest.schema.metadata == original.schema.metadata
    assert rest.to_pylist() == original.to_pylist()

    Path("in.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    lines = sbfc("tag", "-m", "topic.sbfc", "in.jsonl").splitlines()
    expected = [pytest.approx(json.loads(line)["topic"], abs=1e-5) for line in lines]
    assert result["topic"].to_pylist() == expected


def varied_table() -> pa.Table:
    moment = datetime(2020, 1, 2, 3, 4, 5, tzinfo=UTC)
    columns = {
        "text": (TEXTS, pa.string()),
        "labels": ([["sport"], ["food", "sport"], None, [], [None]], pa.list_(pa.string())),
        "source": (["web", "news", None, "web", "web"], pa.dictionary(pa.int8(), pa.string())),
        "note": (["a", None, "", "é", "z"], pa.large_string()),
        "count": ([0, 2**64 - 1, None, 1, 2], pa.uint64()),
        "weight": ([0.5, float("inf"), None, -1.0, 2.0], pa.float32()),
        "price": ([Decimal("1.25"), None, None, None, Decimal("-3.50")], pa.decimal128(9, 2)),
        "seen": ([moment, None, moment, None, moment], pa.timestamp("ns", "Europe/Paris")),
        "day": ([date(1969, 12, 31), None, None, None, None], pa.date32()),
        "raw": ([b"\xff\x00", b"", None, b"a", b"b"], pa.binary()),
        "extra": ([[("k", 1)], [], None, [("k", None)], []], pa.map_(pa.string(), pa.int32())),
        "nothing": ([None] * 5, pa.null()),
    }
    arrays = {name: pa.array(values, kind) for name, (values, kind) in columns.items()}
    return pa.table(arrays, metadata={"origin": "a test"})


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "zstd", "lz4", "brotli"])
def test_other_columns_survive(sbfc: Sbfc, codec: str) -> None:
    result = tagged(sbfc, varied_table(), compression=codec, row_group_size=2)
    assert_only_tags_added(sbfc, result, TEXTS)
    assert result["topic"][0]["label"].as_py() == "sport"
    assert result["topic"][1]["label"].as_py() == "food"


@pytest.mark.parametrize(
    "options",
    [{"data_page_version": "2.0"}, {"write_page_index": True}, {"store_schema": False}],
    ids=str,
)
def test_writer_options(sbfc: Sbfc, options: dict[str, object]) -> None:
    assert_only_tags_added(sbfc, tagged(sbfc, varied_table(), **options), TEXTS)


@pytest.mark.parametrize(
    "kind", [pa.large_string(), pa.string_view(), pa.dictionary(pa.int32(), pa.string())], ids=str
)
def test_text_column_types(sbfc: Sbfc, kind: pa.DataType) -> None:
    table = pa.table({"text": pa.array(TEXTS, kind)})
    assert_only_tags_added(sbfc, tagged(sbfc, table), TEXTS)


@pytest.mark.parametrize("kind", [pa.date64(), pa.timestamp("s", "Europe/Paris")], ids=str)
def test_types_that_pyarrow_stores_in_another_unit(sbfc: Sbfc, kind: pa.DataType) -> None:
    table = pa.table({"text": TEXTS, "when": pa.array([86_400_000] * len(TEXTS), kind)})
    assert_only_tags_added(sbfc, tagged(sbfc, table), TEXTS)


def test_text_inside_a_struct(sbfc: Sbfc) -> None:
    pages = [{"rank": rank, "body": text} for rank, text in enumerate(TEXTS)]
    table = pa.table({"page": [*pages, None], "body": ["cheese"] * 6})
    result = tagged(sbfc, table, "--text-field", "page.body")
    assert_only_tags_added(sbfc, result, [*TEXTS, None])


def test_empty_table(sbfc: Sbfc) -> None:
    assert_only_tags_added(sbfc, tagged(sbfc, varied_table().slice(0, 0)), [])


def test_kept_rows_are_whole(sbfc: Sbfc) -> None:
    result = tagged(sbfc, varied_table(), "--keep", "topic.sport>0.6", row_group_size=2)
    original = pq.read_table("in.parquet")
    assert result.drop_columns("topic").schema == original.schema
    assert result.drop_columns("topic").to_pylist() == original.take([0, 4]).to_pylist()


def test_lists_of_labels_train(sbfc: Sbfc) -> None:
    table = pa.table({"text": ["goal", "soup"], "labels": [["sport", "news"], ["food"]]})
    pq.write_table(pa.concat_tables([table] * 20), "in.parquet")
    sbfc("train", "in.parquet", "-o", "topic.sbfc")
    result = tagged(sbfc, table, "--all-scores")
    assert result["topic"][1]["label"].as_py() == "food"
    assert set(result["topic"][0]["scores"].as_py()) == {"sport", "news", "food"}
