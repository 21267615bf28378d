"""Models that the real `fasttext` command trains, scored by it and by sbfc on real pages."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import zstandard

_DATA = Path(os.environ.get("SBFC_DATA", "missing"))
_TABLE_STEP = 1 / 128

pytestmark = pytest.mark.skipif(
    not (_DATA.is_dir() and shutil.which("fasttext")), reason="needs SBFC_DATA and fasttext"
)

# The set to train on, the options of `supervised`, and those of `quantize`.
_SUBWORDS = "-minn 2 -maxn 4 -wordNgrams 2"
_MODELS = {
    "two labels": ("mr", "-dim 50 -wordNgrams 2", None),
    "softmax": ("banking77", "-dim 100 -wordNgrams 3 -minn 1 -maxn 2", None),
    "hs": ("banking77", "-loss hs -dim 24 -minn 3 -maxn 5", None),
    "ova": ("banking77", "-loss ova -dim 10 -wordNgrams 2", None),
    "ns": ("trec50", "-loss ns -dim 16", None),
    "quantised": ("trec50", f"-dim 10 {_SUBWORDS}", "-dsub 4"),
    "norms": ("trec50", f"-loss hs -dim 8 {_SUBWORDS}", "-qnorm"),
    "pruned": ("trec50", f"-dim 8 {_SUBWORDS}", "-cutoff 2000 -retrain -epoch 2"),
    "quantised output": ("cooking", "-loss hs -dim 8 -wordNgrams 2", "-qout -qnorm -cutoff 3000"),
    "version 11": ("trec50", f"-dim 8 {_SUBWORDS}", None),
}


def _read(name: str) -> bytes:
    with zstandard.open(_DATA / name) as file:
        return file.read()


@pytest.fixture(scope="module")
def pages(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A folder with the pages, and with every eighth of them and their first words."""
    folder = tmp_path_factory.mktemp("pages")
    texts = [json.loads(line)["text"] for line in _read("web/pages.jsonl.zst").splitlines()]
    some = texts[::8] + [text[:20] for text in texts[::8]]
    for name, chosen in (("all", texts), ("some", some)):
        # The command would give a second answer after a literal </s>.
        lines = (text.replace("\n", " ").split("</s>")[0] + "\n" for text in chosen)
        (folder / f"{name}.txt").write_bytes("".join(lines).encode())
        records = (json.dumps({"text": text.split("</s>")[0]}) + "\n" for text in chosen)
        (folder / f"{name}.jsonl").write_text("".join(records))
    return folder


def _scores(line: str) -> dict[str, float]:
    fields = line.replace("__label__", "").split()
    return dict(zip(fields[::2], map(float, fields[1::2]), strict=True))


def _compare(sbfc, model: str, pages: Path, margin: float) -> None:
    command = ["fasttext", "predict-prob", model, pages.with_suffix(".txt"), "5"]
    theirs = subprocess.check_output(command, encoding="utf-8").splitlines()
    ours = sbfc("predict", model, str(pages.with_suffix(".jsonl")), "-k", "5", "--scores")
    worst = 0.0
    pairs = zip(map(_scores, ours.splitlines()), map(_scores, theirs), strict=True)
    for found, expected in pairs:
        assert bool(found) == bool(expected)
        # A label that one side lacks must be level with that side's last.
        for label in found.keys() | expected.keys():
            scores = [side.get(label, min(side.values())) for side in (found, expected)]
            if label in expected or len(expected) == 5:
                worst = max(worst, abs(scores[0] - scores[1]))
    print(f"largest difference: {worst:.6f}")
    assert worst <= margin


def test_the_published_language_model(sbfc, pages):
    _compare(sbfc, str(_DATA / "models/lid.176.ftz"), pages / "all", 0.001)


@pytest.mark.parametrize("kind", _MODELS)
def test_each_loss_and_quantiser_option(sbfc, pages, kind):
    name, training, quantising = _MODELS[kind]
    Path("train.txt").write_bytes(_read(f"text/{name}/train.txt.zst"))
    common = ["-input", "train.txt", "-output", "model", "-thread", "1", "-verbose", "0"]
    options = ["-bucket", "20000", "-epoch", "10", "-lr", "0.7", *training.split()]
    subprocess.run(["fasttext", "supervised", *common, *options], check=True)
    model = Path("model.ftz" if quantising else "model.bin")
    if quantising:
        subprocess.run(["fasttext", "quantize", *common, *quantising.split()], check=True)
    if kind == "version 11":
        with model.open("r+b") as file:
            file.seek(4)
            file.write(b"\x0b")
    # fastText adds 0.00001 to each probability.
    margin = _TABLE_STEP + 2e-5 if kind in ("ova", "ns") else 0.001
    _compare(sbfc, str(model), pages / os.environ.get("SBFC_PAGES", "some"), margin)
