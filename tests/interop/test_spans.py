"""Spans, rules and samples in the Parquet and Arrow files of pyarrow agree with those in JSONL."""

import json
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

Sbfc = Callable[..., str]

TEXTS = ["soup 🍞\r\ngoal team\r\n\r\nbread é", "goal", "", "cheese\nzzz\nmatch\n", "soup"]
ROWS = [{"id": n, "stars": n % 7 / 2, "page": {"text": TEXTS[n % 5]}} for n in range(300)]
TEXT_TYPES = {
    "string": pa.string(),
    "large": pa.large_string(),
    "view": pa.string_view(),
    "categorical": pa.dictionary(pa.int8(), pa.string()),
}
FORMATS: dict[str, tuple[Callable[..., None], Callable[..., pa.Table]]] = {
    "parquet": (lambda table, path: pq.write_table(table, path, row_group_size=70), pq.read_table),
    "arrow": (
        lambda table, path: feather.write_feather(table, path, chunksize=70),
        feather.read_table,
    ),
}


@pytest.mark.parametrize(
    ("extension", "text_type"),
    [("parquet", "string"), ("parquet", "categorical"), ("arrow", "large"), ("arrow", "view")],
)
def test_columns_hold_what_json_does(sbfc: Sbfc, extension: str, text_type: str) -> None:
    write, read = FORMATS[extension]
    page = pa.struct({"text": TEXT_TYPES[text_type]})
    schema = pa.schema({"id": pa.int64(), "stars": pa.float32(), "page": page})
    write(pa.Table.from_pylist(ROWS, schema), f"in.{extension}")
    Path("in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    numbers = [{"text": "soup bread", "y": 4}, {"text": "goal team", "y": 1}] * 20
    Path("numbers.jsonl").write_text("".join(json.dumps(row) + "\n" for row in numbers))
    sbfc("train", "numbers.jsonl", "--target-field", "y", "-o", "edu.sbfc")

    tag = ["tag", "-m", "topic.sbfc", "-m", "edu.sbfc"]
    for command in (
        [*tag, "--spans", "paragraph", "-k", "2", "--score", "topic.food", "--logits"],
        [*tag, "--spans", "line", "--drop-spans", "topic==sport", "--keep", "stars>=p50"],
        ["sample", "-n", "40"],
    ):
        sbfc(*command, "--text-field", "page.text", f"in.{extension}", "-o", f"out.{extension}")
        lines = sbfc(*command, "--text-field", "page.text", "in.jsonl").splitlines()
        table = read(f"out.{extension}")
        assert table.to_pylist() == [json.loads(line) for line in lines]
        assert table.schema.field("page") == read(f"in.{extension}").schema.field("page")
