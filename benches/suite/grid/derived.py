"""Sets and texts that are made from the public ones, to vary one thing at a time."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from ..cache import cached_bytes
from ..corpora import LANGUAGE_SET, SPLITS, Split, labelled, records

_Records = Iterable[tuple[bytes, bytes]]
_REVIEWS = 10_000
_PIECE_WORDS = 30


def _set(name: str, make: Callable[[Split], _Records]) -> str:
    """Puts a set where `labelled` finds it."""

    def lines(split: Split) -> Iterator[bytes]:
        return (b"%b %b\n" % record for record in make(split))

    for split in SPLITS:
        cached_bytes(f"text/{name}/{split}.txt", partial(lines, split))
    return name


def languages(name: str, codes: str) -> str:
    """Some languages of the language set."""
    wanted = {f"__label__{code}".encode() for code in codes.split()}
    return _set(
        name, lambda split: (it for it in records(labelled(LANGUAGE_SET, split)) if it[0] in wanted)
    )


def spaced(name: str) -> str:
    """A set with spaces around all but ASCII, without which the peers see one word in a line."""

    def make(split: Split) -> _Records:
        for label, text in records(labelled(name, split)):
            yield label, " ".join(re.findall(r"[!-~]+|\S", text.decode())).encode()

    return _set(f"{name}_spaced", make)


def with_labels(count: int) -> str:
    """Pieces of reviews, labelled by their review's number. Three train and the fourth tests."""

    def make(split: Split) -> _Records:
        reviews = (text.split() for _, text in records(labelled("imdb", "train")))
        long_enough = (words for words in reviews if len(words) >= 4 * _PIECE_WORDS)
        for number, words in enumerate(islice(long_enough, _REVIEWS)):
            for piece in range(3) if split == "train" else [3]:
                text = b" ".join(words[piece * _PIECE_WORDS :][:_PIECE_WORDS])
                yield b"__label__%d" % (number % count), text

    return _set(f"labels_{count}", make)


def reflowed(text: Path, record_bytes: int) -> Path:
    """The same words, in lines of about this length."""

    def lines() -> Iterator[bytes]:
        joined, start = text.read_bytes().replace(b"\n", b" "), 0
        # Words end about three bytes on from where the search starts.
        while (end := joined.find(b" ", start + record_bytes - 4)) > 0:
            yield joined[start:end] + b"\n"
            start = end + 1

    return cached_bytes(f"workloads/{text.stem}.lines-{record_bytes}.txt", lines)
