"""The binary that SBFC_BIN names, and a folder with a small model to run it in."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

_TRAINING = "__label__sport goal match team\n__label__food soup bread cheese\n" * 20


@pytest.fixture
def sbfc(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Callable[..., str]:
    """Runs a command and returns its stdout, in a new current folder that holds `topic.sbfc`."""
    if "SBFC_BIN" not in os.environ:
        pytest.exit("set SBFC_BIN to the sbfc binary")
    binary = Path(os.environ["SBFC_BIN"]).resolve()
    monkeypatch.setenv("SBFC_BIN", str(binary))
    monkeypatch.chdir(tmp_path)

    def run(*arguments: str) -> str:
        return subprocess.check_output([binary, *arguments, "--quiet"], encoding="utf-8")

    Path("topic.txt").write_text(_TRAINING)
    run("train", "topic.txt", "-o", "topic.sbfc")
    return run
