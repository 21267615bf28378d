"""Parquet that is damaged, or whose shape could take any amount of memory."""

import os
import random
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

TAG = ("tag", "-m", "topic.sbfc", "in.parquet", "-o", "out.parquet")
FILTER = ("--keep", "topic==sport")

pytestmark = pytest.mark.usefixtures("sbfc")


# A child's peak starts from its parent's memory, so a small process stands between.
_LAUNCHER = """
import resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
print(subprocess.call(sys.argv[1:]), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)
"""


def limited(*arguments):
    """Runs with 2 GB of address space and 256 files. Gives the status, the message and peak MB."""
    command = [
        sys.executable,
        "-c",
        _LAUNCHER,
        os.environ["SBFC_BIN"],
        *arguments,
        "-q",
        "--threads=2",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    status, peak = map(int, done.stdout.split())
    return status, done.stderr, peak


@pytest.mark.parametrize("flags", [(), FILTER], ids=["plain", "filtered"])
@pytest.mark.parametrize("column", ["text", "note"])
def test_a_page_that_fails_its_checksum_is_an_error(column, flags):
    table = pa.table({"text": ["a goal", "text to spoil"], "note": ["", "note to spoil"]})
    options = {"compression": "none", "write_page_checksum": True, "write_statistics": False}
    pq.write_table(table, "in.parquet", **options)
    stored = Path("in.parquet").read_bytes()
    Path("in.parquet").write_bytes(stored.replace(f"{column} to".encode(), b"damaged"))
    status, message, _ = limited(*TAG, *flags)
    assert (status, Path("out.parquet").exists()) == (1, False)
    assert "fails its checksum" in message


def test_long_text_after_short_and_from_a_dictionary():
    keys = pa.array([0] * 50_000 + [1] * 2000, pa.int32())
    text = pa.DictionaryArray.from_arrays(keys, ["soup", "goal" + " " * 150_000])
    pq.write_table(pa.table({"text": text}), "in.parquet", store_schema=False)
    # A sample reads all 300 MB as tagging would, and spends no time on scores.
    status, message, peak = limited("sample", "in.parquet", "-n", "9", "-o", "out.parquet")
    assert (status, message) == (0, "")
    assert peak < 150
    assert pq.read_metadata("out.parquet").num_rows == 9


@pytest.mark.parametrize("flags", [(), FILTER], ids=["plain", "filtered"])
def test_thousands_of_columns(flags):
    numbers = pa.array(range(200))
    table = pa.table({"text": ["goal", "soup"] * 100, **{f"c{it}": numbers for it in range(4000)}})
    pq.write_table(table, "in.parquet", compression="zstd", store_schema=False)
    status, message, peak = limited(*TAG, *flags)
    assert (status, message) == (0, "")
    assert peak < 200
    last = pq.ParquetFile("out.parquet").read(["c3999"])["c3999"]
    assert last.to_pylist() == list(range(0, 200, 2 if flags else 1))


def test_a_page_past_the_limit_is_refused_before_it_is_decompressed():
    def varint(size):
        return bytes((2 * size >> 7 * at) & 0x7F | (0x80 if at < 4 else 0) for at in range(5))

    # The page holds the string and its length. Its header is changed to claim more.
    size, schema = 1 << 27, pa.schema([pa.field("text", pa.string(), nullable=False)])
    table = pa.table([["a" * (size - 4)]], schema=schema)
    pq.write_table(table, "in.parquet", compression="zstd", write_statistics=False)
    stored = Path("in.parquet").read_bytes()
    assert varint(size) in stored
    Path("in.parquet").write_bytes(stored.replace(varint(size), varint(1500 << 20), 1))
    status, message, peak = limited(*TAG)
    assert status == 1
    assert "has a page of 1500 MiB" in message
    assert peak < 100


@pytest.mark.parametrize("kind", ["parquet", "arrow"])
def test_rows_stay_whole_across_pages_and_threads(sbfc, kind):
    chance = random.Random(1)

    def nested(depth):
        if chance.random() < 0.1:
            return None
        if depth == 0:
            return "x" * chance.choice([0, 3, 40, 900])
        return [nested(depth - 1) for _ in range(chance.choice([0, 1, 2, 5]))]

    rows = range(6000)
    table = pa.table(
        {
            "text": [chance.choice(["goal ", "soup "]) * chance.choice([1, 200]) for _ in rows],
            "lists": pa.array([nested(2) for _ in rows], pa.list_(pa.list_(pa.string()))),
            "flag": [chance.choice([True, False, None]) for _ in rows],
        }
    )
    if kind == "parquet":
        pq.write_table(table, "in", row_group_size=2500, data_page_size=5000, write_batch_size=7)
    else:
        pa.feather.write_feather(table, "in", chunksize=2500)
    for threads in "14":
        sbfc("tag", "-m", "topic.sbfc", "in", "-o", threads, "--threads", threads, *FILTER)
    assert Path("1").read_bytes() == Path("4").read_bytes()
    result = (pq if kind == "parquet" else pa.feather).read_table("1").drop_columns("topic")
    assert result.to_pylist() == [row for row in table.to_pylist() if "goal" in row["text"]]
