"""The manual's Python examples run, each page as one script."""

import os
import re
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from conftest import write_jsonl

ROOT = Path(__file__).parents[2]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/scaling-out.md"])
def test_examples_run(page, corpus, model, tmp_path, monkeypatch, request):
    blocks = examples(page)
    if not blocks:
        pytest.skip("the page has no Python")
    monkeypatch.chdir(tmp_path)
    script = "\n".join(blocks)
    # The README's example has to stand by itself.
    if page != "README.md":
        write_jsonl(tmp_path / "corpus/shard.jsonl", corpus.texts, corpus.labels)
        model.save("topics.sbfc")
    if "SparkSession" in script:
        request.getfixturevalue("spark")
        # Java keeps the current folder that it started in, perhaps during another test.
        script = re.sub(r'\.(json|parquet)\("', lambda call: f"{call[0]}{tmp_path}/", script)
    exec(compile(script, page, "exec"), {"__name__": "example"})


@pytest.mark.skipif("SBFC_WHEEL" not in os.environ, reason="SBFC_WHEEL names no wheel")
def test_the_wheel_is_all_that_a_new_environment_needs(tmp_path):
    venv.create(tmp_path)
    python, wheel = tmp_path / "bin/python", os.environ["SBFC_WHEEL"]
    install = ["pip", "--python", python, "install", "--quiet", "--no-index", wheel]
    subprocess.run([sys.executable, "-m", *install], check=True)
    for script in (*examples("README.md"), examples("docs/python.md")[0]):
        subprocess.run([python, "-c", script], cwd=tmp_path, check=True)
    predict = [tmp_path / "bin/sbfc", "predict", tmp_path / "example.sbfc"]
    assert subprocess.check_output(predict, input=b"more rain\n") == b"weather\n"
