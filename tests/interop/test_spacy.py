"""A lexical sample goes out to spaCy and comes back. SBFC_SPACY names a Python that has spaCy."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "fixtures" / "wsd"


@pytest.mark.skipif("SBFC_SPACY" not in os.environ, reason="needs SBFC_SPACY")
def test_a_sample_goes_to_spacy_and_back(sbfc: Callable[..., str]) -> None:
    train, test = (str(SAMPLES / name) for name in ("train.xml", "test.xml"))
    parser = [os.environ["SBFC_SPACY"], ROOT / "examples" / "spacy_conllu.py"]
    for sample, parses in ((train, "train.conllu"), (test, "test.conllu")):
        contexts = sbfc("wsd", "contexts", sample).encode()
        Path(parses).write_bytes(subprocess.check_output(parser, input=contexts))
    sbfc("wsd", "train", train, "--parses", "train.conllu", "--features", "umd-gram", "-o", "m")
    answers = sbfc("wsd", "tag", "m", test, "--parses", "test.conllu")
    assert answers == (SAMPLES / "test.key").read_text()
    assert sbfc("wsd", "tag", "m", "test.conllu").count("Sense=") >= 5
