"""How many senses are right."""

import os
from collections.abc import Iterator
from pathlib import Path

from ..options import Options
from ..report import Table
from ..word_vectors import english_vectors
from .tasks import (
    ALL_WORDS,
    SENSEVAL_2,
    SENSEVAL_3,
    Task,
    data,
    figures,
    parses,
    run,
    scratch,
    semcor_model,
    texts,
)

_RUNS = [
    "",
    "--vectors",
    "--parses",
    "--vectors --parses",
    "--method svm --features umd",
    "--method svm --features umd-gram --parses",
    "--method svm --features umd-docexp --collection",
    "--features paper --parses",
    *(f"--method {name}" for name in ("svm", "nb", "knn", "sbfc", "sbfc1", "sbfc2", "baseline")),
]


def _context(option: str, sample: str) -> list[str | Path]:
    """The files that go with `--parses` or `--collection`."""
    files = [parses(sample)] if option == "--parses" else texts("agnews_part", "r8", "20news")
    return [argument for file in files for argument in (option, file)]


def _recalls(task: Task, given: list[str]) -> list[float]:
    """Fine and coarse."""
    model, answers = scratch("sample.senses"), scratch("answers.txt")
    train: list[str | Path] = []
    test: list[str | Path] = []
    options = [option for option in given if option != "--vectors"]
    if options and options[-1].startswith("--"):
        *options, last = options
        train, test = _context(last, task.train), _context(last, task.test)
    if "--vectors" in given:
        train += ["--vectors", english_vectors()]
    run("train", data(task.train), *options, *train, "-o", model)
    run("tag", model, data(task.test), *test, "-o", answers)
    score: list[str | Path] = ["score", answers, data(task.key), "--sensemap", data(task.sensemap)]
    return [figures(*score, "--measure", measure)["recall"] for measure in ("fine", "coarse")]


def tables(_: Options) -> Iterator[Table]:
    """The lexical samples, Catalan and all words."""
    tasks, has_spacy = (SENSEVAL_3, SENSEVAL_2), "SBFC_SPACY" in os.environ
    columns = {f"{task.name} {grain}": "{:.1f}" for task in tasks for grain in ("fine", "coarse")}
    lack = "" if has_spacy else " Rows with parses or vectors need micromamba, or SBFC_SPACY."
    table = Table("English lexical samples", "Recall on the test sets." + lack, columns)
    for options in _RUNS:
        if has_spacy or not {"--parses", "--vectors"} & {*options.split()}:
            recalls = [recall for task in tasks for recall in _recalls(task, options.split())]
            table.add(f"`{options}`" if options else "The default", *recalls)
    yield table

    columns = {"The default": "{:.1f}", "Most frequent sense": "{:.1f}"}
    table = Table("Catalan", "Recall in ten folds.", columns)
    catalan = [data(f"senseval3/Catalan-dev.{kind}") for kind in ("xml.zst", "key")]
    found = figures("validate", *catalan, "--quiet")
    table.add("Senseval-3", found["recall"], found["most_frequent"])
    yield table

    table = Table("All words", "F1, trained on SemCor.", columns)
    for task in ALL_WORDS:
        row, answers = [], scratch("answers.txt")
        for method in ("tuned", "baseline"):
            run("tag", semcor_model(method), data(task.test), "-o", answers)
            row.append(figures("score", answers, data(task.key))["f1"])
        table.add(task.name, *row)
    yield table
