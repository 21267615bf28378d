"""The labelled sets: `text/NAME/{train,test}.txt.zst` under SBFC_DATA, in fastText's format."""

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from .cache import cached

Split = Literal["train", "test"]
SPLITS: tuple[Split, ...] = ("train", "test")

TEN_SETS = (
    "20news",
    "r8",
    "mr",
    "imdb",
    "agnews_part",
    "trec50",
    "banking77",
    "clinc150",
    "thucnews_titles",
    "tweet_emoji",
)
LANGUAGE_SET = "ntrex_langid"
SINGLE_LABEL_SETS = (*TEN_SETS, LANGUAGE_SET)
ALL_SETS = (*SINGLE_LABEL_SETS, "cooking", "goemotions")
EUROPARL = ("europarl-news.en", "europarl-news.es", "europarl-nouns20.en", "europarl-nouns20.fr")

_LABELS = re.compile(rb"(?:__label__\S+[ \t]*)*")


def labelled(name: str, split: Split) -> Path:
    """One half of a set, decompressed."""
    return _decompressed(f"text/{name}/{split}.txt")


def other_languages(unit: str) -> Path:
    """Sentences, pairs or words from another source, in some of the language set's languages."""
    return _decompressed(f"text/{LANGUAGE_SET}/other-{unit}.txt")


def europarl() -> list[Path]:
    """The Europarl files, decompressed."""
    return [_decompressed(f"parallel/{name}") for name in EUROPARL]


def web_pages() -> Path:
    """Documents of many kinds as JSONL, each with its `kind` under `metadata`."""
    return _decompressed("web/pages.jsonl")


def as_published(name: str) -> Path:
    """A file in its publisher's own format."""
    return Path(os.environ["SBFC_DATA"]) / "as-published" / name


def records(path: Path) -> Iterator[tuple[bytes, bytes]]:
    """Each line's labels (empty if it has none) and its text, without the newline."""
    with path.open("rb") as file:
        for line in file:
            labels = _LABELS.match(line)
            start = labels.end() if labels else 0
            yield line[:start].strip(), line[start:].removesuffix(b"\n")


def _decompressed(name: str) -> Path:
    source = Path(os.environ["SBFC_DATA"]) / f"{name}.zst"
    return cached(name, lambda out: subprocess.run(["zstd", "-dq", source, "-o", out], check=True))
