"""The parallel texts under SBFC_DATA, and what translators and parsers make of them."""

import hashlib
import os
import subprocess
from pathlib import Path

from ..cache import cached_bytes

LANGUAGES = {"fr": "fra", "es": "spa", "it": "ita", "de": "deu", "nl": "nld"}

# A blank line after each sentence keeps Apertium from moving words into the next one.
APERTIUM = "sed G | apertium -u eng-spa | sed -n 'p;n'"


def parallel(name: str) -> Path:
    """A file as it is stored."""
    return Path(os.environ["SBFC_DATA"]) / "parallel" / name


def ntrex(language: str) -> Path:
    """The news text that is in all six languages."""
    name = "src.eng" if language == "en" else f"ref.{LANGUAGES[language]}"
    return parallel(f"ntrex/newstest2019-{name}.txt")


def largest_pair(language: str) -> tuple[Path, Path]:
    """The longest English text that has a translation into `language`, and that translation."""
    if name := {"fr": "europarl-nouns20", "es": "europarl-news"}.get(language):
        return parallel(f"{name}.en.zst"), parallel(f"{name}.{language}.zst")
    return ntrex("en"), ntrex(language)


def contents(path: Path) -> bytes:
    """A file, decompressed if need be."""
    return subprocess.check_output(["zstd", "-dcfq", path])


def filtered(command: str, text: bytes) -> Path:
    """What a shell command makes of `text`. That can take minutes, so it is kept."""
    name = hashlib.sha256(command.encode() + b"\n" + text).hexdigest()[:16]
    run = ["bash", "-o", "pipefail", "-c", command]
    return cached_bytes(f"filtered/{name}", lambda: [subprocess.check_output(run, input=text)])
