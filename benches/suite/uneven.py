"""Large sets of short texts with many uneven classes, made from what a Debian machine can install.

They need the package wordnet-base (Princeton's WordNet 3.0) and apt's package lists.
"""

import re
import shutil
import subprocess
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from .cache import cached_bytes
from .corpora import Split

_WORDNET = Path("/usr/share/wordnet")
_HYPERNYM_DEPTH = 4

Record = tuple[str, str]


def _synsets(part_of_speech: str) -> Iterator[tuple[list[str], str]]:
    for line in (_WORDNET / f"data.{part_of_speech}").read_text().splitlines():
        if not line.startswith(" "):
            fields, _, gloss = line.partition(" | ")
            yield fields.split(), gloss.strip()


def _gloss_topics() -> Iterator[Record]:
    for part_of_speech in ("noun", "verb", "adj", "adv"):
        yield from ((fields[1], gloss) for fields, gloss in _synsets(part_of_speech))


def _gloss_hypernyms() -> Iterator[Record]:
    nouns = list(_synsets("noun"))
    parents = {
        fields[0]: fields[pointers[0] + 1]
        for fields, _ in nouns
        if (pointers := [at for at, field in enumerate(fields) if field in ("@", "@i")])
    }
    for fields, gloss in nouns:
        path = [fields[0]]
        while path[0] in parents:
            path.insert(0, parents[path[0]])
        if len(path) > _HYPERNYM_DEPTH:
            yield path[_HYPERNYM_DEPTH], gloss


def _package_sections() -> Iterator[Record]:
    packages = subprocess.check_output(["apt-cache", "dumpavail"], text=True)
    for package in packages.split("\n\n"):
        fields = dict(re.findall(r"^(Section|Description): (.+)", package, re.MULTILINE))
        if len(fields) == 2:
            yield fields["Section"], fields["Description"]


_SETS: dict[str, Callable[[], Iterator[Record]]] = {
    "gloss_topics": _gloss_topics,
    "gloss_hypernyms": _gloss_hypernyms,
    "package_sections": _package_sections,
}


def available() -> list[str]:
    """The sets, if this machine has their sources."""
    return list(_SETS) if _WORDNET.is_dir() and shutil.which("apt-cache") else []


def labelled(name: str, split: Split) -> Path:
    """One part of a set. A fifth of the texts, chosen by their checksums, are the test."""

    def lines() -> Iterator[bytes]:
        for label, text in _SETS[name]():
            if (zlib.crc32(text.encode()) % 5 == 0) == (split == "test"):
                yield f"__label__{label} {text}\n".encode()

    return cached_bytes(f"text/{name}/{split}.txt", lines)
