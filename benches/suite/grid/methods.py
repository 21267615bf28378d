"""The axis of methods, features and outputs."""

from collections.abc import Iterator
from functools import partial

from .. import workloads
from ..corpora import labelled
from ..options import Options
from ..report import Table
from ..sbfc import Sbfc
from ..timing import process_seconds
from . import race

_METHODS = ("tuned", "svm", "nb", "sbfc", "sbfc1", "sbfc2", "baseline", "knn")
_FEATURES = ("--ngrams 1", "--ngrams 3", "--chars 4")
_OUTPUTS = ("--scores", "-k 5 --scores", "--threshold 0.5")


def tables(options: Options) -> Iterator[Table]:
    """The base cell, with one option changed."""
    note = "The peers have words and pairs. Other features, and `knn`, are other jobs."
    rates = race.table("Methods, features and outputs", note)
    training = Table(
        "Their training", f"Seconds for {race.BASE_SET}, on two cores.", {"s": "{:.2f}"}
    )
    sbfc, text, peers = Sbfc(), race.base_text(options), race.base_peers()
    model = sbfc.scratch_model()
    for option in (*(f"--method {method}" for method in _METHODS), *_FEATURES):
        train = partial(sbfc.train_on, labelled(race.BASE_SET, "train"), model, *option.split())
        training.add(f"`{option}`", min(train() for _ in range(options.runs)))
        is_knn = option.endswith("knn")
        job = race.ours(model, workloads.sample(text, 1) if is_knn else text)
        race.add(
            rates,
            {f"`{option}`": job},
            peers if option.startswith("--method") and not is_knn else [],
            options,
        )

    predict = sbfc.command("predict", 1, sbfc.model(race.BASE_SET), text)
    labels, size = race.labels_of(Sbfc.name), workloads.megabytes(text)
    jobs: dict[str, race.Job] = {
        f"`{option}`": (partial(process_seconds, *predict, *option.split(), output=labels), size)
        for option in _OUTPUTS
    }
    race.add(rates, jobs, peers, options)
    yield rates
    yield training
