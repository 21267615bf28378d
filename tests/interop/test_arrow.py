"""Arrow files and streams keep their layout, and pyarrow, Polars and `datasets` read them."""

import gzip
import os
import subprocess
from pathlib import Path

import arrow_types
import polars as pl
import pyarrow as pa
import pytest
from layouts import SPORT, TEXTS, cycled, outputs
from polars.testing import assert_frame_equal

os.environ["HF_HUB_OFFLINE"] = "1"
import datasets


def write(table, layout, compression=None, rows=3):
    sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression=compression)
    with getattr(pa.ipc, f"new_{layout}")(sink, table.schema, options=options) as writer:
        writer.write_table(table, rows)
    return bytes(sink.getvalue())


def read(source, layout):
    return getattr(pa.ipc, f"open_{layout}")(source).read_all()


@pytest.mark.parametrize("compression", [None, "lz4", "zstd"])
@pytest.mark.parametrize("layout", ["file", "stream"])
def test_every_type_comes_back(sbfc, layout, compression):
    original = arrow_types.table(for_parquet=False)
    Path("in.arrow").write_bytes(write(original, layout, compression))
    magic = {"lz4": b"\x04\x22\x4d\x18", "zstd": b"\x28\xb5\x2f\xfd", None: b"a test"}[compression]
    for path, rows, labels in outputs(sbfc, "in.arrow"):
        result = read(path, layout)
        arrow_types.assert_rows_of(result, original, rows)
        assert [tag["label"] for tag in result["topic"].to_pylist()] == labels
        assert magic in Path(path).read_bytes()


@pytest.mark.parametrize("layout", ["file", "stream"])
def test_pipes_and_compression(sbfc, layout):
    stored = write(pa.table({"text": TEXTS}), layout)
    Path("in.arrow").write_bytes(stored)
    sbfc("tag", "-m", "topic.sbfc", "in.arrow", "-o", "out.arrow")
    command = [Path(os.environ["SBFC_BIN"]), "tag", "-q", "-m", "topic.sbfc", "--format", "arrow"]
    for piped in (stored, gzip.compress(stored)):
        assert subprocess.check_output(command, input=piped) == Path("out.arrow").read_bytes()


def test_dictionaries_that_change_along_a_stream(sbfc):
    kind = pa.dictionary(pa.int8(), pa.string())
    names = [[f"{batch}-{row}" for row in range(100)] for batch in range(3)]
    batches = [pa.table({"text": ["goal", "soup"] * 50, "x": pa.array(it, kind)}) for it in names]
    # Streams can be joined end to end.
    Path("in.arrow").write_bytes(write(pa.concat_tables(batches), "stream", rows=100) * 2)
    sbfc("tag", "-m", "topic.sbfc", "in.arrow", "-o", "out.arrow", "--keep", "topic==sport")
    result = read("out.arrow", "stream")
    assert result["x"].type == kind
    assert result["x"].to_pylist() == [name for batch in names for name in batch[::2]] * 2


def test_polars_views_hold_nothing_of_dropped_rows(sbfc):
    notes = [f"the note of row {row}, which is long" for row in range(len(TEXTS))]
    original = pl.DataFrame({"text": TEXTS, "notes": [[{"note": note}] for note in notes]})
    original = original.with_columns(level=pl.Series(cycled("b", "a"), dtype=pl.Enum(["b", "a"])))
    original.write_ipc("in.arrow")
    for path, rows, _ in outputs(sbfc, "in.arrow"):
        assert_frame_equal(pl.read_ipc(path).drop("topic"), original[rows])
        stored = Path(path).read_bytes()
        assert [stored.count(note.encode()) for note in notes] == [row in rows for row in range(7)]


@pytest.mark.parametrize("kind", ["arrow", "parquet"])
def test_a_saved_dataset(sbfc, kind):
    names = datasets.ClassLabel(names=["no", "yes"])
    features = {"text": datasets.Value("string"), "meta": {"z": names, "a": datasets.List(names)}}
    rows = {"text": TEXTS, "meta": cycled({"z": 1, "a": [0]}, {"z": 0, "a": []})}
    original = datasets.Dataset.from_dict(rows, datasets.Features(features))
    if kind == "arrow":
        original.save_to_disk("saved", num_shards=2)
    else:
        original.to_parquet("saved/all.parquet")
    sbfc("tag", "-m", "topic.sbfc", "saved", "-o", "out", "--keep", "topic==sport", "--all-scores")
    files = sorted(map(str, Path("out").glob(f"*.{kind}")))
    if kind == "arrow":
        result = datasets.concatenate_datasets([datasets.Dataset.from_file(it) for it in files])
    else:
        result = datasets.Dataset.from_parquet(files, cache_dir="cache")
    assert result.features["meta"] == original.features["meta"]
    assert result.features["topic"]["scores"]["food"] == datasets.Value("float64")
    assert result.remove_columns("topic").to_list() == original.select(SPORT).to_list()
