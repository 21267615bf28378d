"""Labelled text of any size, made from the sets, in which records and vocabulary keep changing."""

import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from string import ascii_lowercase

from .cache import cached_bytes
from .corpora import LANGUAGE_SET, SPLITS, labelled, records
from .workloads import MB

SETS = ("imdb", "20news", "r8", "agnews_part", "tweet_emoji", LANGUAGE_SET)


def labelled_text(size_mb: int) -> Path:
    """Each record joins halves of two with the same label; each pass also swaps two letters."""

    def lines() -> Iterator[bytes]:
        left = size_mb * MB
        for line in _endless():
            yield line
            if (left := left - len(line)) <= 0:
                return

    return cached_bytes(f"workloads/varied-{size_mb}.txt", lines)


def _endless() -> Iterator[bytes]:
    chance = random.Random(0)
    heads: list[tuple[bytes, bytes]] = []
    tails: dict[bytes, list[bytes]] = defaultdict(list)
    for label, text in _sources():
        middle = text.find(b" ", len(text) // 2) + 1 or len(text)
        heads.append((label, text[:middle]))
        tails[label].append(text[middle:])
    while True:
        letters = bytes(chance.sample(ascii_lowercase.encode(), 2))
        swap = bytes.maketrans(letters, letters[::-1])
        chance.shuffle(heads)
        for label, head in heads:
            yield b"%b %b\n" % (label, (head + chance.choice(tails[label])).translate(swap))


def _sources() -> Iterator[tuple[bytes, bytes]]:
    for name in SETS:
        suffix = f"-{name}".encode()
        for split in SPLITS:
            yield from ((label + suffix, text) for label, text in records(labelled(name, split)))
