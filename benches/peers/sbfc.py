"""The sbfc binary that SBFC_BIN names, always timed as a whole process."""

import json
import os
import subprocess
from pathlib import Path

from .corpora import labelled
from .timing import Timer, process_seconds
from .tool import TRAINING_THREADS, Tool

DEFAULT_NGRAMS = 2


class Sbfc(Tool):
    """sbfc with its default method, or with `method`."""

    name = "sbfc"
    model_suffix = ".sbfc"

    def __init__(self, method: str | None = None) -> None:
        self._binary = os.environ["SBFC_BIN"]
        self._method = ["--method", method] if method else []

    def version(self) -> str:
        return subprocess.check_output([self._binary, "--version"], text=True).split()[-1]

    def train(self, set_name: str, ngrams: int, model: Path) -> float:
        features = [] if ngrams == DEFAULT_NGRAMS else ["--ngrams", str(ngrams)]
        command = self._command("train", TRAINING_THREADS) + features + self._method
        return process_seconds(*command, labelled(set_name, "train"), "-o", model)

    def model(self, set_name: str, ngrams: int = DEFAULT_NGRAMS) -> Path:
        """A model trained afresh, since the binary changes between runs. It replaces the last."""
        model = self.scratch_model()
        self.train(set_name, ngrams, model)
        return model

    def predictor(self, model: Path, text: Path, labels: Path, threads: int = 1) -> Timer:
        def run() -> float:
            # Freeing the last run's labels is no part of this one.
            labels.unlink(missing_ok=True)
            return process_seconds(*self.predict_command(model, threads), text, "-o", labels)

        return run

    def predict_command(self, model: Path, threads: int) -> list[str]:
        """The command that labels stdin on stdout."""
        return [*self._command("predict", threads), str(model)]

    def evaluate(self, set_name: str) -> dict[str, float]:
        """Train on a set and return what `eval --json` says of its test file."""
        arguments = (self.model(set_name), labelled(set_name, "test"), "--json", "--quiet")
        output = subprocess.check_output([self._binary, "eval", *arguments])
        scores: dict[str, float] = json.loads(output)
        return scores

    def _command(self, subcommand: str, threads: int) -> list[str]:
        return [self._binary, subcommand, "--threads", str(threads), "--quiet"]
