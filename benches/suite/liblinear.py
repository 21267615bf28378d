"""LIBLINEAR: its commands, which read only LIBSVM files, and its Python package."""

import shutil
from functools import partial
from pathlib import Path

from liblinear import liblinearutil

from .cache import cached
from .timing import Timer, process_seconds, seconds

PREDICT = "liblinear-predict"
_SETTINGS = "-s 1 -B 1 -q"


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


def trainer(training: Path, model: Path) -> Timer:
    """A timer for the whole process, with the default solver and a bias."""
    return partial(process_seconds, "liblinear-train", *_SETTINGS.split(), training, model)


def solver(training: Path) -> Timer:
    """A timer for the same solver alone."""
    labels, values = liblinearutil.svm_read_problem(str(training), return_scipy=True)
    problem, settings = liblinearutil.problem(labels, values), liblinearutil.parameter(_SETTINGS)
    problem.set_bias(1)
    return partial(seconds, partial(liblinearutil.train, problem, settings))
