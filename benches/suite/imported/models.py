"""One published model, and stand-ins with the options of others that are too large to keep."""

import os
import random
import subprocess
from collections.abc import Iterator
from pathlib import Path

import orjson

from ..cache import cached, cached_bytes, work_path
from ..corpora import LANGUAGE_SET, labelled
from ..layouts import shard_bytes

LID, QUALITY, LARGE, MANY_LABELS = "lid.176.ftz", "quality", "large", "many-labels"

_OPTIONS = {
    QUALITY: "-dim 100 -wordNgrams 2 -lr 0.5",
    LARGE: "-dim 256 -minn 2 -maxn 5 -bucket 1000000 -minCount 100 -epoch 2 -lr 0.8",
    MANY_LABELS: "-dim 256 -minn 2 -maxn 5 -bucket 1000000 -minCount 100 -epoch 1 -lr 0.8",
}


def pages() -> list[bytes]:
    """The lines of the JSONL pages."""
    return shard_bytes(Path(os.environ["SBFC_DATA"], "web/pages.jsonl.zst")).splitlines(True)


def pages_text() -> Path:
    """The pages as fastText takes them: one to a line, up to any token that would end it."""

    def lines() -> Iterator[bytes]:
        for page in pages():
            yield orjson.loads(page)["text"].replace("\n", " ").split("</s>")[0].encode() + b"\n"

    return cached_bytes("workloads/pages.txt", lines)


def _many_labels() -> Iterator[bytes]:
    """Some of the language set, with each label split at random to make about 2,000."""
    choose = random.Random(1)
    for line in labelled(LANGUAGE_SET, "train").read_bytes().splitlines(True)[::13]:
        yield line.replace(b"__label__", b"__label__%d-" % choose.randrange(17), 1)


def original(name: str) -> Path:
    """fastText's own file."""
    if name == LID:
        return Path(os.environ["SBFC_DATA"], "models", LID)

    def train(model: Path) -> None:
        if name == MANY_LABELS:
            text = cached_bytes("text/many-labels.txt", _many_labels)
        else:
            text = labelled("imdb" if name == QUALITY else LANGUAGE_SET, "train")
        paths = ["-input", str(text), "-output", str(model.with_suffix(""))]
        options = ["-thread", "1", "-verbose", "0", *_OPTIONS[name].split()]
        subprocess.run(["fasttext", "supervised", *paths, *options], check=True)
        model.with_suffix(".vec").unlink()

    return cached(f"models/{name}.bin", train)


def import_command(name: str) -> list[str | Path]:
    """The command that imports a model. Its last word is the result."""
    output = work_path(f"scratch/{name}.sbfc")
    return [os.environ["SBFC_BIN"], "import", "--quiet", original(name), "-o", output]


def imported(name: str) -> Path:
    """The model imported afresh, since the binary changes between runs."""
    command = import_command(name)
    subprocess.run(command, check=True)
    return Path(command[-1])
