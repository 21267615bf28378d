"""The sbfc binary that SBFC_BIN names, always timed as a whole process."""

import json
import os
import re
import subprocess
from functools import partial
from pathlib import Path
from typing import TypedDict

from .cache import remove
from .corpora import labelled
from .timing import Timer, process_seconds
from .tool import TRAINING_THREADS, Tool

DEFAULT_NGRAMS = 2


class ProfileRun(TypedDict):
    """What `profile --json` says of one thread count."""

    threads: int
    seconds: float
    bytes_per_second: float
    serial_share: float
    stages: dict[str, float]
    thread_seconds: float
    processor_seconds: float
    peak_memory_bytes: int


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
        return self.train_on(labelled(set_name, "train"), model, *features)

    def train_on(self, records: Path, model: Path, *flags: str) -> float:
        """Train on any file. Returns the seconds taken."""
        return process_seconds(*self.train_command(), *flags, records, "-o", model)

    def train_command(self) -> list[str]:
        """The command that trains on stdin, less its output."""
        return self.command("train", TRAINING_THREADS) + self._method

    def inspect(self, model: Path) -> bytes:
        """What a model says of itself, as JSON."""
        return subprocess.check_output([self._binary, "inspect", "--json", model])

    def training_serial_share(self, records: Path) -> tuple[float, float]:
        """Train once, and return the seconds and the serial share that `--stats` reports."""
        command = [*self.command("train", TRAINING_THREADS), "--stats", str(records)]
        stats = subprocess.check_output(
            [*command, "-o", self.scratch_model()], stderr=subprocess.STDOUT, text=True
        )
        if not (found := re.search(r"for ([\d.]+) s, of which ([\d.]+)% of the work", stats)):
            raise SystemExit(f"benches: sbfc train --stats gave no serial share:\n{stats}")
        return float(found[1]), float(found[2]) / 100

    def model(self, set_name: str, ngrams: int = DEFAULT_NGRAMS) -> Path:
        """A model trained afresh, since the binary changes between runs. It replaces the last."""
        model = self.scratch_model()
        self.train(set_name, ngrams, model)
        return model

    def predictor(self, model: Path, text: Path, labels: Path, threads: int = 1) -> Timer:
        # To stdout, as the peers write: with `-o`, sbfc alone would wait for the disk.
        command = [*self.predict_command(model, threads), str(text)]
        return partial(process_seconds, *command, output=labels)

    def predict_command(self, model: Path, threads: int) -> list[str]:
        """The command that labels stdin on stdout."""
        return [*self.command("predict", threads), str(model)]

    def tagger(self, model: Path, source: Path, output: Path, threads: int, *flags: str) -> Timer:
        """A timer for tagging a file or a folder."""

        def run() -> float:
            remove(output)
            return process_seconds(*self.tag_command(model, source, output, threads), *flags)

        return run

    def tag_command(self, model: Path, source: Path, output: Path, threads: int) -> list[str]:
        """The command that tags every shard, finished or not."""
        paths = ["-m", str(model), str(source), "-o", str(output)]
        return [*self.command("tag", threads), *paths, "--force"]

    def pack(self, text: Path, packed: Path) -> None:
        """Write a text's instances, with default features."""
        process_seconds(*self.command("pack", TRAINING_THREADS), text, "-o", packed)

    def profile(self, model: Path, source: Path, threads: int, *flags: str) -> ProfileRun:
        """The profile's figures for `threads` threads."""
        command = [*self.command("profile", threads), "--repeats", "1", "--json", *flags]
        output = subprocess.check_output([*command, model, source])
        runs: list[ProfileRun] = json.loads(output)["runs"]
        return next(run for run in runs if run["threads"] == threads)

    def evaluate(self, set_name: str) -> dict[str, float]:
        """Train on a set and return what `eval --json` says of its test file."""
        return self.evaluate_on(labelled(set_name, "train"), labelled(set_name, "test"))

    def evaluate_on(self, training: Path, test: Path) -> dict[str, float]:
        """The same for any two files."""
        self.train_on(training, self.scratch_model())
        arguments = (self.scratch_model(), test, "--json", "--quiet")
        output = subprocess.check_output([self._binary, "eval", *arguments])
        scores: dict[str, float] = json.loads(output)
        return scores

    def command(self, subcommand: str, threads: int, *arguments: str | Path) -> list[str]:
        """A quiet command line."""
        return [
            self._binary,
            subcommand,
            "--threads",
            str(threads),
            "--quiet",
            *map(str, arguments),
        ]
