"""What `sbfc` reads from the columns of Parquet and Arrow files, and how it lays Parquet out."""

import json
import uuid
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from pyroaring import BitMap

TEXTS = ["the team's goal", "soup and\nbread, café", None, "", "a match"]

each_format = pytest.mark.parametrize("kind", ["parquet", "arrow"])


def write(table, kind):
    (pq.write_table if kind == "parquet" else pa.feather.write_feather)(table, f"in.{kind}")
    return f"in.{kind}"


def tagged(sbfc, table, kind, *flags):
    sbfc("tag", "-m", "topic.sbfc", write(table, kind), "-o", f"out.{kind}", *flags)
    result = (pq if kind == "parquet" else pa.feather).read_table(f"out.{kind}")
    result.validate(full=True)
    return result


def as_jsonl(sbfc, texts, *flags):
    Path("in.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    lines = sbfc("tag", "-m", "topic.sbfc", "in.jsonl", *flags).splitlines()
    return [json.loads(line) for line in lines]


@each_format
@pytest.mark.parametrize(
    "text",
    [pa.string(), pa.large_string(), pa.string_view(), pa.dictionary(pa.int32(), pa.string())],
    ids=str,
)
def test_tags_are_those_of_jsonl(sbfc, kind, text):
    table = pa.table({"text": pa.array(TEXTS, text)})
    result = tagged(sbfc, table, kind, "--all-scores")
    assert result.schema.types[0] == text
    assert result.to_pylist() == as_jsonl(sbfc, TEXTS, "--all-scores")


@each_format
def test_text_inside_a_struct(sbfc, kind):
    pages = [{"rank": rank, "body": text} for rank, text in enumerate(TEXTS)]
    table = pa.table({"page": [*pages, None], "body": ["cheese"] * 6})
    result = tagged(sbfc, table, kind, "--text-field", "page.body")
    assert result["topic"].to_pylist() == [row["topic"] for row in as_jsonl(sbfc, [*TEXTS, None])]


@each_format
@pytest.mark.parametrize("rows", [0, 1])
def test_no_rows_are_a_table_still(sbfc, kind, rows):
    table = pa.table({"text": ["soup"], "n": [1]}).slice(0, rows)
    result = tagged(sbfc, table, kind, *["--keep", "topic==sport"] * rows)
    assert (result.num_rows, result.column_names) == (0, ["text", "n", "topic"])


@each_format
@pytest.mark.parametrize("flags", [[], ["--keep", "topic==sport"]], ids=["plain", "filtered"])
def test_a_replaced_column_keeps_its_place(sbfc, kind, flags):
    table = pa.table({"topic": [{"old": "a secret", "n": [1]}], "text": ["goal"], "n": [7]})
    [row] = tagged(sbfc, table, kind, "--replace", *flags).to_pylist()
    assert (list(row), row["topic"]["label"], row["n"]) == (["topic", "text", "n"], "sport", 7)
    assert b"secret" not in Path(f"out.{kind}").read_bytes()


@each_format
def test_lists_of_labels_and_decimal_weights_train(sbfc, kind):
    labels, weights = [["sport", "news"], ["food"], ["spam"]], ["1.5", "0.25", "0"]
    rows = {"text": ["goal", "soup", "soup"], "labels": labels, "w": list(map(Decimal, weights))}
    table = pa.concat_tables([pa.table(rows)] * 20)
    lines = (json.dumps({**row, "w": float(row["w"])}) + "\n" for row in table.to_pylist())
    Path("in.jsonl").write_text("".join(lines))
    for name in (write(table, kind), "in.jsonl"):
        sbfc("train", name, "--weight-field", "w", "-o", f"{name}.sbfc")
    assert Path(f"in.{kind}.sbfc").read_bytes() == Path("in.jsonl.sbfc").read_bytes()


@each_format
@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (pa.array([uuid.UUID(int=255).bytes], pa.uuid()), "00000000-0000-0000-0000-0000000000ff"),
        (pa.array([Decimal(-(10**60))], pa.decimal256(70, 0)), -(10**60)),
        (pa.array([Decimal("12.50")]), "12.50"),
        (pa.array([2**64 - 1], pa.uint64()), 2**64 - 1),
        (pa.array([b"\xff\x01"], pa.binary(2)), "ff01"),
        (pa.array([b"doc-7"]), "doc-7"),
        (pa.array([date(2020, 1, 2)]), "2020-01-02"),
        (pa.array([datetime(9999, 1, 2, 3, 4, 5, 600)]), "9999-01-02T03:04:05.0006"),
        (pa.array([[3, 4]]), "3,4"),
        (pa.array([7]).dictionary_encode(), 7),
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_a_sidecar_has_the_real_id(sbfc, kind, ids, expected):
    name = write(pa.table({"text": ["goal"], "id": ids}), kind)
    assert json.loads(sbfc("tag", "-m", "topic.sbfc", name, "--sidecar"))["id"] == expected


def test_dictionaries_that_change_between_row_groups(sbfc):
    kind = pa.dictionary(pa.int8(), pa.string())
    names = [[f"{group}-{row}" for row in range(100)] for group in range(3)]
    groups = [pa.table({"text": ["goal", "soup"] * 50, "x": pa.array(it, kind)}) for it in names]
    pq.write_table(pa.concat_tables(groups), "in.parquet", row_group_size=100)
    for step, flags in [(1, []), (2, ["--keep", "topic==sport"])]:
        sbfc("tag", "-m", "topic.sbfc", "in.parquet", "-o", "out.parquet", *flags)
        result = pq.read_table("out.parquet")["x"]
        assert result.type == pq.read_table("in.parquet")["x"].type
        assert result.to_pylist() == [name for group in names for name in group[::step]]


def test_chunks_are_copied_with_their_statistics_and_indexes(sbfc):
    table = pa.table({"n": range(6000), "text": ["goal", "soup"] * 3000})
    options = {"write_page_index": True, "sorting_columns": [pq.SortingColumn(0)]}
    pq.write_table(table, "in.parquet", row_group_size=2500, data_page_size=1, **options)
    sbfc("tag", "-m", "topic.sbfc", "in.parquet", "-o", "out.parquet")

    def layout(name):
        metadata, stored, found = pq.read_metadata(name), Path(name).read_bytes(), []
        for group in map(metadata.row_group, range(metadata.num_row_groups)):
            for chunk in map(group.column, range(2)):
                pages = stored[chunk.dictionary_page_offset :][: chunk.total_compressed_size]
                indexes = (chunk.has_column_index, chunk.has_offset_index)
                found.append((pages, chunk.statistics.to_dict(), indexes, group.sorting_columns))
        return found

    assert layout("out.parquet") == layout("in.parquet")


def test_kept_rows_are_gathered_and_dropped_text_is_gone(sbfc):
    text = pa.array(["goal", "a secret soup"] * 500).dictionary_encode()
    table = pa.table({"n": range(1000), "text": text})
    pq.write_table(table, "in.parquet", row_group_size=10, compression="none")
    sbfc("tag", "-m", "topic.sbfc", "in.parquet", "-o", "out.parquet", "--keep", "topic==sport")
    metadata = pq.read_metadata("out.parquet")
    statistics = metadata.row_group(0).column(0).statistics
    assert (metadata.num_row_groups, statistics.min, statistics.max) == (1, 0, 998)
    assert b"secret" not in Path("out.parquet").read_bytes()


def test_a_name_for_the_pages_codec_is_not_one_for_the_file(sbfc):
    Path("in").mkdir()
    pq.write_table(pa.table({"text": TEXTS}), "in/frame.parquet.gzip", compression="gzip")
    sbfc("tag", "-m", "topic.sbfc", "in", "-o", "out")
    sbfc("tag", "-m", "topic.sbfc", "in/frame.parquet.gzip", "-o", "one.parquet.gzip")
    for name in ("out/frame.parquet.gzip", "one.parquet.gzip"):
        assert pq.read_table(name)["text"].to_pylist() == TEXTS


@each_format
@pytest.mark.parametrize("text", [pa.string(), pa.string_view(), pa.large_binary()], ids=str)
def test_spans_are_those_of_jsonl(sbfc, kind, text):
    texts = ["goal 🏆\r\nsoup\n\nteam", None, "bread", "match"]
    flags = ("--spans", "line", "--drop-spans", "topic==food", "-k", "2", "--logits")
    page = pa.StructArray.from_arrays(
        [pa.array(texts).cast(text), pa.array(range(4))], ["body", "n"]
    )
    result = tagged(sbfc, pa.table({"page": page}), kind, "--text-field", "page.body", *flags)
    expected = as_jsonl(sbfc, texts, *flags)
    assert result.schema.types[0] == page.type
    assert result["topic"].to_pylist() == [row["topic"] for row in expected]
    [bodies, numbers] = result["page"].flatten()
    assert bodies.cast(pa.string()).to_pylist() == [row["text"] for row in expected]
    assert numbers.to_pylist() == [0, 1, 2, 3]


@each_format
def test_rules_test_other_columns(sbfc, kind):
    stars = [Decimal("4.5"), Decimal("2.0"), None, Decimal("5.0")]
    source = pa.array(["web", "web", "web", "news"]).dictionary_encode()
    table = pa.table({"text": ["goal"] * 4, "n": range(4), "stars": stars, "source": source})
    result = tagged(sbfc, table, kind, "--keep", "stars>4 and source==web")
    assert result["n"].to_pylist() == [0]


@each_format
def test_a_sample_of_several_shards_keeps_their_categories(sbfc, kind):
    Path("shards").mkdir()
    levels = pa.DictionaryArray.from_arrays(
        pa.array([2, 0] * 25, pa.int8()), list("zyx"), ordered=True
    )
    for shard in range(3):
        table = pa.table(
            {"text": ["goal"] * 50, "n": range(50 * shard, 50 * shard + 50), "x": levels}
        )
        Path(write(table, kind)).rename(f"shards/{shard}.{kind}")
    sbfc("sample", "shards", "-n", "30", "-o", f"out.{kind}")
    result = (pq if kind == "parquet" else pa.feather).read_table(f"out.{kind}")
    assert result.schema == table.schema
    assert {row["n"] // 50 for row in result.to_pylist()} == {0, 1, 2}
    assert [row["x"] for row in result.to_pylist()] == [
        "xz"[n % 2] for n in result["n"].to_pylist()
    ]
    assert [chunk.dictionary.to_pylist() for chunk in result["x"].chunks] == [list("zyx")]


@each_format
def test_bitmaps_are_libsvm_rows(sbfc, kind):
    rows = [("1", [0, 7, 2**32 - 1]), ("2", [5, *range(70_000, 70_300)]), ("2", [])] * 20
    lines = [" ".join([label, *(f"{bit}:1" for bit in bits)]) + "\n" for label, bits in rows]
    Path("in.svm").write_text("".join(lines))
    bitmaps = [BitMap(bits, optimize=True).serialize() for _, bits in rows]
    name = write(pa.table({"label": [label for label, _ in rows], "bits": bitmaps}), kind)
    sbfc("train", "in.svm", "-o", "svm.sbfc")
    sbfc("train", name, "--bitmap-field", "bits", "-o", "bits.sbfc")
    assert Path("bits.sbfc").read_bytes() == Path("svm.sbfc").read_bytes()
    expected = sbfc("predict", "svm.sbfc", "in.svm", "--scores")
    assert sbfc("predict", "svm.sbfc", name, "--bitmap-field", "bits", "--scores") == expected

    every_bit = BitMap()
    every_bit.add_range(0, 2**32)
    name = write(pa.table({"bits": [bitmaps[0], b"text", every_bit.serialize(), None]}), kind)
    answers = sbfc("predict", "svm.sbfc", name, "--bitmap-field", "bits", "--on-error", "skip")
    assert answers.splitlines() == ["1", "", "", ""]


@each_format
def test_a_struct_of_probabilities_is_a_soft_label(sbfc, kind):
    rows = [("goal", 0.75, 0.25), ("soup", 0.125, 0.875), ("team", 1.0, 0.0)] * 20
    records = [{"text": text, "label": {"a b": one, "c": other}} for text, one, other in rows]
    Path("in.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    for name in (write(pa.Table.from_pylist(records), kind), "in.jsonl"):
        sbfc("train", name, "-o", f"{name}.sbfc")
    assert Path(f"in.{kind}.sbfc").read_bytes() == Path("in.jsonl.sbfc").read_bytes()


@each_format
def test_mistakes_have_their_ids(sbfc, kind):
    rows = {"id": ["a", "b", "c"], "text": ["goal", "soup", "team"], "label": ["sport"] * 3}
    sbfc("eval", "topic.sbfc", write(pa.table(rows), kind), "--mistakes", "wrong.jsonl")
    assert json.loads(Path("wrong.jsonl").read_text())["id"] == "b"


@each_format
def test_a_number_is_a_value(sbfc, kind):
    table = pa.table({"text": ["goal", "soup", ""] * 20, "stars": [Decimal("4.5"), 1, 2] * 20})
    sbfc("train", write(table, kind), "--target-field", "stars", "-o", "topic.sbfc")
    texts = table["text"].to_pylist()
    assert tagged(sbfc, table.select([0]), kind).to_pylist() == as_jsonl(sbfc, texts)
