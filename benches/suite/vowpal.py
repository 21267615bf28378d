"""Vowpal Wabbit, through the native driver in its Python package."""

import importlib.metadata
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import pylibvw

from .cache import cached_bytes
from .corpora import labelled, records
from .timing import Timer, seconds
from .tool import Tool

# Colons and bars are syntax in its input.
_ESCAPES = bytes.maketrans(b":|", b";/")


class VowpalWabbit(Tool):
    """One pass over 2^22 weights; one against all beyond two classes."""

    name = "vowpalwabbit"
    model_suffix = ".vw"

    def version(self) -> str:
        return importlib.metadata.version(self.name)

    def train(self, set_name: str, ngrams: int, model: Path) -> float:
        classes = len(_class_ids(set_name))
        # The default loss and model format: logistic loss and --predict_only_model train slower.
        options = ["-b", "22"]
        options += ["--binary"] if classes == 2 else ["--oaa", str(classes)]
        options += ["--ngram", str(ngrams)] if ngrams > 1 else []
        return _run("-d", training_input(set_name), "-f", model, *options)

    def predictor(self, model: Path, text: Path, labels: Path) -> Timer:
        # The model carries its n-gram length.
        return partial(_run, "-t", "-i", model, "-d", converted(text), "-p", labels)


def converted(text: Path) -> Path:
    """A text's lines as examples."""
    return cached_bytes(
        f"vowpal/{text.stem}.vw", lambda: (_example(b"", line) for _, line in records(text))
    )


def _run(*arguments: str | Path) -> float:
    # The bare binding, unlike `Workspace`, lets the clock start after the model is loaded.
    workspace = pylibvw.vw(["--quiet", *map(str, arguments)])
    return seconds(workspace.run_parser) + seconds(workspace.finish)


@cache
def _class_ids(set_name: str) -> dict[bytes, int]:
    labels = sorted({label for label, _ in records(labelled(set_name, "train"))})
    ids = (-1, 1) if len(labels) == 2 else range(1, len(labels) + 1)
    return dict(zip(labels, ids, strict=True))


def training_input(set_name: str) -> Path:
    """A set's training file as examples."""

    def examples() -> Iterator[bytes]:
        ids = _class_ids(set_name)
        for label, text in records(labelled(set_name, "train")):
            yield _example(b"%d " % ids[label], text)

    return cached_bytes(f"vowpal/{set_name}.train.vw", examples)


def _example(label: bytes, text: bytes) -> bytes:
    return b"%s| %s\n" % (label, text.translate(_ESCAPES))
