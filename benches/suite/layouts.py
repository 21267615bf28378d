"""A plain-text workload laid out as corpora are: records with an id, a text and a source."""

# mypy: disable-error-code="import-not-found, import-untyped"

import csv
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import orjson
import pyarrow
import pyarrow.parquet
import zstandard

from .cache import cached, cached_bytes
from .workloads import count_lines

SHARDS = 32
FRAME_BYTES = 2 << 20
ROW_GROUP_RECORDS = 10_000

_FIELDS = ("id", "text", "source")


def as_jsonl(text: Path) -> Path:
    """An object on each line."""
    dump = partial(orjson.dumps, option=orjson.OPT_APPEND_NEWLINE)
    return cached_bytes(f"workloads/{text.stem}.jsonl", lambda: map(dump, _records(text)))


def as_table(text: Path, extension: str) -> Path:
    """CSV or TSV with a header, and cells quoted where they need it."""

    def write(out: Path) -> None:
        with out.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, _FIELDS, delimiter="," if extension == "csv" else "\t")
            writer.writeheader()
            writer.writerows(_records(text))

    return cached(f"workloads/{text.stem}.{extension}", write)


def as_parquet(text: Path) -> Path:
    """Snappy pages. The text gets no dictionary, which would store its repeats only once."""

    def write(out: Path) -> None:
        table = pyarrow.Table.from_pylist(list(_records(text)))
        pyarrow.parquet.write_table(
            table, out, ROW_GROUP_RECORDS, compression="snappy", use_dictionary=["source"]
        )

    return cached(f"workloads/{text.stem}.parquet", write)


def as_frames(text: Path) -> Path:
    """The JSONL as one zstd file of many frames, cut without regard to lines."""

    def frames() -> Iterator[bytes]:
        with as_jsonl(text).open("rb") as file:
            yield from map(zstandard.compress, iter(partial(file.read, FRAME_BYTES), b""))

    return cached_bytes(f"workloads/{text.stem}.frames.jsonl.zst", frames)


def as_shards(text: Path) -> Path:
    """The JSONL as a folder of zstd files, each of one frame."""

    def write(folder: Path) -> None:
        folder.mkdir()
        total = count_lines(text)
        with as_jsonl(text).open("rb") as file:
            for index in range(SHARDS):
                lines = b"".join(islice(file, (total + index) // SHARDS))
                (folder / f"{index:02}.jsonl.zst").write_bytes(zstandard.compress(lines))

    return cached(f"workloads/{text.stem}.shards", write)


def shards_in(folder: Path) -> list[Path]:
    """A folder's shards, in order."""
    return sorted(folder.glob("*.jsonl.zst"))


def shard_bytes(shard: Path) -> bytes:
    """A shard's contents, decompressed."""
    with zstandard.open(shard) as file:
        contents: bytes = file.read()
    return contents


def _records(text: Path) -> Iterator[dict[str, str]]:
    with text.open(encoding="utf-8", errors="replace", newline="\n") as file:
        for number, line in enumerate(file):
            values = (f"doc-{number}", line.removesuffix("\n"), "web")
            yield dict(zip(_FIELDS, values, strict=True))
