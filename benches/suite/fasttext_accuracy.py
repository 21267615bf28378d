"""fastText's test accuracy in five settings, kept on disk because it takes minutes to find."""

import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import fasttext_new

from .cache import cached, cached_bytes
from .corpora import SPLITS, Split, labelled, records

# Chinese and Japanese have no spaces, so each of their characters is a token.
_IDEOGRAPHS = r"\u3040-\u30ff\u3400-\u9fff"
# Python's \w leaves out combining marks, which would cut Indic words apart.
_MARKS = "".join(c for c in map(chr, range(0x10000)) if unicodedata.category(c).startswith("M"))
_WORD = rf"[{_IDEOGRAPHS}]|(?:[^\W{_IDEOGRAPHS}]+|[{_MARKS}])+"
_TOKENS = {"words": re.compile(_WORD), "punctuation": re.compile(rf"{_WORD}|[^\w\s]")}

_OPTIONS: dict[str, dict[str, float]] = {
    "25-epochs": {"epoch": 25, "lr": 0.5, "dim": 50},
    "50-epochs-pairs": {"epoch": 50, "lr": 1.0, "wordNgrams": 2, "dim": 50},
}


@dataclass(frozen=True)
class _Setting:
    name: str
    tokens: str | None
    options: Mapping[str, float]


_DEFAULTS = _Setting("defaults", None, {})
_SETTINGS = [_DEFAULTS] + [
    _Setting(f"{tokens}-{name}", tokens, options)
    for name, options in _OPTIONS.items()
    for tokens in _TOKENS
]


def with_defaults(name: str) -> float:
    """Accuracy on the text as it comes, with no options."""
    return _accuracy(name, _DEFAULTS)


def best_of_five(name: str) -> float:
    """The best setting's accuracy. Picking it on the test set favours fastText."""
    # Settings share their inputs, so make those before the threads could race to.
    for setting in _SETTINGS:
        for split in SPLITS:
            _input(name, split, setting.tokens)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return max(pool.map(partial(_accuracy, name), _SETTINGS))


def _accuracy(name: str, setting: _Setting) -> float:
    def measure(out: Path) -> None:
        train, test = (_input(name, split, setting.tokens) for split in SPLITS)
        # fastText's threads race on the weights; with one, the result repeats.
        model = fasttext_new.train_supervised(input=train, thread=1, verbose=0, **setting.options)
        _, precision, _ = model.test(test)
        out.write_text(f"{precision}\n")

    return float(cached(f"accuracy/{name}.{setting.name}", measure).read_text())


def _input(name: str, split: Split, tokens: str | None) -> Path:
    source = labelled(name, split)
    if tokens is None:
        return source

    def lines() -> Iterator[bytes]:
        for labels, text in records(source):
            found = _TOKENS[tokens].findall(text.decode(errors="replace").lower())
            yield b"%s %s\n" % (labels, " ".join(found).encode())

    return cached_bytes(f"tokenised/{name}.{split}.{tokens}.txt", lines)
