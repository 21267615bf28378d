"""LIBLINEAR's commands, which read only LIBSVM files."""

import shutil
from functools import partial
from pathlib import Path

from .cache import cached
from .timing import Timer, process_seconds

PREDICT = "liblinear-predict"


def is_installed() -> bool:
    """Whether the commands are on PATH, under Debian's names."""
    return shutil.which(PREDICT) is not None


def predictor(training: Path, instances: Path, labels: Path) -> Timer:
    """A timer for the whole process, with a model trained by the default solver."""
    model = cached(
        f"models/{training.name}.liblinear",
        partial(process_seconds, "liblinear-train", "-q", training),
    )
    return partial(process_seconds, PREDICT, "-q", instances, model, labels)
