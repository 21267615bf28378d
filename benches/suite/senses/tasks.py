"""The public tasks, and the commands that are run on them."""

import json
import os
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

SPACY_SCRIPT = Path(__file__).resolve().parents[3] / "examples" / "spacy_conllu.py"


@dataclass(frozen=True)
class Task:
    """Files under the data folder's `wsd`."""

    name: str
    train: str
    test: str
    key: str
    sensemap: str = ""


SEMCOR = "all-words/semcor3.0.tar.zst"
SENSEVAL_3 = Task(
    "Senseval-3",
    "senseval3/EnglishLS.train.zst",
    "senseval3/EnglishLS.test.zst",
    "senseval3/EnglishLS.test.key",
    "senseval3/EnglishLS.sensemap",
)
SENSEVAL_2 = Task(
    "Senseval-2",
    "senseval2/eng-lex-sample.training.xml.zst",
    "senseval2/eng-lex-sample.evaluation.xml.zst",
    "senseval2/key",
    "senseval2/sensemap",
)
ALL_WORDS = [
    Task(
        f"Senseval-{number}",
        SEMCOR,
        f"all-words/senseval{number}/senseval{number}.data.xml",
        f"all-words/senseval{number}/senseval{number}.gold.key.txt",
    )
    for number in (2, 3)
]


def data(name: str) -> Path:
    """A file of a task."""
    return Path(os.environ["SBFC_DATA"]) / "wsd" / name


def texts(*sets: str) -> list[Path]:
    """The training files of some document sets."""
    return [Path(os.environ["SBFC_DATA"]) / "text" / name / "train.txt.zst" for name in sets]


def scratch(name: str) -> Path:
    """A file that may be kept between runs."""
    folder = Path(os.environ["SBFC_BENCH_DIR"])
    folder.mkdir(parents=True, exist_ok=True)
    return folder / name


def command(*arguments: str | Path) -> list[str | Path]:
    """A command line of `sbfc wsd`."""
    return [os.environ["SBFC_BIN"], "wsd", *arguments]


def figures(*arguments: str | Path) -> dict[str, float]:
    """What a command prints as JSON, times 100."""
    printed = json.loads(subprocess.check_output(command(*arguments, "--json")))
    return {name: 100 * value for name, value in printed.items()}


def run(*arguments: str | Path) -> None:
    """Runs a command that writes a file."""
    subprocess.run(command(*arguments, "--quiet"), check=True)


@cache
def semcor_model(method: str) -> Path:
    """An all-words model."""
    model = scratch(f"semcor-{method}.senses")
    run("train", data(SEMCOR), "--method", method, "-o", model)
    return model


def parses(name: str) -> Path:
    """spaCy's parses of a sample, which take minutes and so are kept."""
    parsed, contexts = scratch(Path(name).name + ".conllu"), scratch("contexts.txt")
    if not parsed.exists():
        run("contexts", data(name), "-o", contexts)
        with contexts.open("rb") as lines:
            conllu = subprocess.check_output([os.environ["SBFC_SPACY"], SPACY_SCRIPT], stdin=lines)
        parsed.write_bytes(conllu)
    return parsed
