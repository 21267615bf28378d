"""`sbfc.train` and `sbfc.count`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Unpack

from . import _native
from ._native import Counts, Error, Model
from ._signatures import with_options

if TYPE_CHECKING:
    from ._native import _Column, _CountOptions, _Records, _TrainOptions


def _answers(labels: _Column | None, targets: _Column | None, options: Any) -> _Column | None:
    """The labels or the targets. Targets are labels that the options say are numbers."""
    if targets is None:
        return labels
    if labels is not None:
        raise TypeError("give labels or targets, and not both")
    options["target_field"] = "targets"
    return targets


@with_options("train")
def train(
    data: _Records,
    labels: _Column | None = None,
    *,
    targets: _Column | None = None,
    sample_weight: Iterable[float] | None = None,
    **options: Unpack[_TrainOptions],
) -> Model:
    """Train a model on texts and their labels, or on a data frame, files, folders or counts.

    With `targets` or `target_field` in place of labels, the model predicts a number. A dict of
    probabilities in place of a label is a soft label.
    """
    answers = _answers(labels, targets, options)
    try:
        return _native.train(data, answers, sample_weight=sample_weight, **options)
    except Error as error:
        if labels is not None and "--target-field" in str(error):
            error.add_note("Numbers in memory are given as targets=, in place of labels.")
        raise


@with_options("count")
def count(
    data: _Records,
    labels: _Column | None = None,
    *,
    targets: _Column | None = None,
    sample_weight: Iterable[float] | None = None,
    **options: Unpack[_CountOptions],
) -> Counts:
    """Count what `train` takes, to be added to other counts and trained on later."""
    answers = _answers(labels, targets, options)
    return _native.count(data, answers, sample_weight=sample_weight, **options)
