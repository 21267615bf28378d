"""Plain text to classify, one record a line."""

from collections.abc import Iterator
from functools import partial
from itertools import repeat
from math import ceil
from pathlib import Path

from .cache import cached_bytes
from .corpora import ALL_SETS, LANGUAGE_SET, SPLITS, europarl, labelled, records

MB = 1_000_000
WORKLOAD_SETS = ("imdb", "20news", "agnews_part", LANGUAGE_SET)

# Single lines picked far apart would lose the cache hits that neighbours share.
_SAMPLE_RUN_BYTES = 250_000


def megabytes(path: Path) -> float:
    """A file's size."""
    return path.stat().st_size / MB


def count_lines(path: Path) -> int:
    """How many lines a file has."""
    return path.read_bytes().count(b"\n")


def lines_of(path: Path) -> list[str]:
    """New strings each time, since Python keeps the UTF-8 of one that has been asked for it."""
    return path.read_bytes().decode().split("\n")[:-1]


def check_lines(tool: str, output: Path, expected: int) -> None:
    """Stop unless a tool wrote a line for each record: one that gave up early would look fast."""
    if (found := count_lines(output)) != expected:
        raise SystemExit(f"benches: {tool} labelled {found:,} records of {expected:,}")


def test_text(name: str) -> Path:
    """A set's test file without its labels."""
    return cached_bytes(f"workloads/{name}.txt", lambda: _plain(labelled(name, "test")))


def enlarged(text: Path, at_least_mb: int) -> Path:
    """Whole copies of a text."""
    name = f"workloads/{text.stem}.copied-{at_least_mb}.txt"
    return cached_bytes(name, lambda: copies(text, at_least_mb))


def copies(text: Path, at_least_mb: int) -> Iterator[bytes]:
    """A text's bytes, as many times as it takes to reach a size."""
    return repeat(text.read_bytes(), ceil(at_least_mb / megabytes(text)))


def repeated(name: str, at_least_mb: int = 100) -> Path:
    """Whole copies of a set's test text."""
    return enlarged(test_text(name), at_least_mb)


def unrepeated(name: str) -> Path:
    """Every other set's text, then Europarl."""

    def lines() -> Iterator[bytes]:
        others = [labelled(other, split) for other in ALL_SETS if other != name for split in SPLITS]
        for path in others + europarl():
            yield from _plain(path)

    return cached_bytes(f"workloads/{name}.unrepeated.txt", lines)


def sample(workload: Path, about_mb: int) -> Path:
    """Runs of whole lines, evenly spaced through a workload."""
    share = about_mb / megabytes(workload)

    def lines() -> Iterator[bytes]:
        with workload.open("rb") as file:
            for index, run in enumerate(iter(partial(file.readlines, _SAMPLE_RUN_BYTES), [])):
                if int(index * share + 0.5) < int((index + 1) * share + 0.5):
                    yield from run

    return cached_bytes(f"workloads/{workload.stem}.sample-{about_mb}.txt", lines)


def resized(text: Path, about_mb: int) -> Path:
    """Copies of a text, or a sample of it if it is too large already."""
    return enlarged(text, about_mb) if megabytes(text) <= about_mb else sample(text, about_mb)


def _plain(path: Path) -> Iterator[bytes]:
    return (text + b"\n" for _, text in records(path))
