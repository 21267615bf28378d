"""fastText, as the `fasttext-new` package and as the original command."""

import importlib.metadata
import shutil
import subprocess
from pathlib import Path

import fasttext_new

from .cache import cached_bytes
from .corpora import labelled
from .timing import Timer, process_seconds, seconds
from .tool import TRAINING_THREADS, Tool


def installed() -> list[Tool]:
    """The package, and the command if it is on PATH."""
    return [FastTextNew(), *([FastTextCommand()] if shutil.which("fasttext") else [])]


def _options(ngrams: int) -> dict[str, int]:
    return {"dim": 16, "epoch": 5, "wordNgrams": ngrams, "thread": TRAINING_THREADS, "verbose": 0}


class FastTextNew(Tool):
    """A Rust port of fastText, called in this process."""

    name = "fasttext-new"
    model_suffix = ".bin"

    def __init__(self, loss: str = "softmax") -> None:
        self._loss = loss
        if loss != "softmax":
            self.name += f"-{loss}"
            self.model_suffix = f".{loss}.bin"

    def version(self) -> str:
        return importlib.metadata.version(FastTextNew.name)

    def train(self, set_name: str, ngrams: int, model: Path) -> float:
        options = {"input": labelled(set_name, "train"), "loss": self._loss, **_options(ngrams)}
        return seconds(lambda: fasttext_new.train_supervised(**options).save_model(model))

    def predictor(self, model: Path, text: Path, labels: Path) -> Timer:
        # The native call: the public wrapper adds a Python loop over the probabilities.
        predict_batch = fasttext_new.load_model(model).f.predict_batch
        lines = text.read_bytes().decode(errors="replace").split("\n")[:-1]

        def predict() -> None:
            # Top 1, no threshold, one thread.
            found, _, _ = predict_batch(lines, 1, 0.0, 1, "strict")
            labels.write_text("\n".join(map("".join, found)) + "\n")

        return lambda: seconds(predict)


class FastTextCommand(Tool):
    """The `fasttext` command."""

    name = "fastText"
    model_suffix = FastTextNew.model_suffix

    def version(self) -> str:
        # The command cannot say, so ask the package manager.
        if not shutil.which("dpkg-query"):
            return "(unknown version)"
        query = ["dpkg-query", "--show", "--showformat=${Version}", "fasttext"]
        found = subprocess.run(query, capture_output=True, text=True, check=False)
        return found.stdout or "(unknown version)"

    def train(self, set_name: str, ngrams: int, model: Path) -> float:
        options = {"input": labelled(set_name, "train"), "output": model.with_suffix("")}
        flags = [
            word
            for key, value in (options | _options(ngrams)).items()
            for word in (f"-{key}", str(value))
        ]
        elapsed = process_seconds("fasttext", "supervised", *flags)
        model.with_suffix(".vec").unlink()
        return elapsed

    def predictor(self, model: Path, text: Path, labels: Path) -> Timer:
        def predict(source: Path) -> float:
            return process_seconds("fasttext", "predict", model, source, output=labels)

        # The least of two, so that one slow start cannot pass for fast classifying.
        empty = cached_bytes("workloads/empty.txt", list)
        loading = min(predict(empty), predict(empty))
        return lambda: predict(text) - loading

    def load_and_predict(self, model: Path, text: Path, labels: Path) -> float:
        return process_seconds("fasttext", "predict", model, text, output=labels)
