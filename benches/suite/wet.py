"""WET beside gzipped JSONL of the same pages."""

import gzip
import json
import uuid
from base64 import b32encode
from collections.abc import Iterator
from functools import partial
from hashlib import sha1
from pathlib import Path

from .cache import cached_bytes
from .corpora import web_pages
from .options import Options
from .report import Table
from .sbfc import Sbfc
from .timing import best_times, pinned, process_seconds

_DATE = "2024-05-18T01:58:10Z"
_COPIES = 2


def _pages() -> Iterator[dict[str, str]]:
    with web_pages().open("rb") as file:
        for number, line in enumerate(file):
            name, url = f"<urn:uuid:{uuid.uuid5(uuid.NAMESPACE_URL, str(number))}>", str(number)
            text = json.loads(line)["text"].encode(errors="replace").decode()
            yield {"text": text, "id": name, "url": f"https://site.example/{url}", "date": _DATE}


def _member(page: dict[str, str]) -> bytes:
    """A page as Common Crawl writes it: with all of its headers, in a gzip member of its own."""
    text = page["text"].encode()
    digest = f"sha1:{b32encode(sha1(text, usedforsecurity=False).digest()).decode()}"
    headers = {
        "WARC-Type": "conversion",
        "WARC-Target-URI": page["url"],
        "WARC-Date": page["date"],
        "WARC-Record-ID": page["id"],
        "WARC-Refers-To": f"<urn:uuid:{uuid.uuid5(uuid.NAMESPACE_URL, page['url'])}>",
        "WARC-Block-Digest": digest,
        "WARC-Identified-Content-Language": "eng",
        "Content-Type": "text/plain",
        "Content-Length": len(text),
        "WARC-Payload-Digest": digest,
    }
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return gzip.compress(f"WARC/1.0\r\n{head}\r\n".encode() + text + b"\r\n\r\n", 6)


def _jsonl() -> bytes:
    lines = (json.dumps(page, ensure_ascii=False) + "\n" for page in _pages())
    return gzip.compress("".join(lines).encode(), 6)


def files() -> dict[str, Path]:
    """The web pages in each of the two formats."""
    wet = cached_bytes("workloads/pages.wet.gz", lambda: _COPIES * list(map(_member, _pages())))
    return {
        "WET": wet,
        "JSONL": cached_bytes("workloads/pages.jsonl.gz", lambda: _COPIES * [_jsonl()]),
    }


def tables(options: Options) -> Table:
    """The speed of `predict` on each."""
    note = "MB/s of page text, with the default 20news model."
    table = Table("WET", note, {"`.wet.gz`": "{:.0f}", "`.jsonl.gz`": "{:.0f}", "Ratio": "{:.2f}"})
    size = _COPIES * sum(len(page["text"].encode()) for page in _pages()) / 1e6
    model = Sbfc().model("20news")
    for cores in (1, 2):
        predict = partial(process_seconds, *Sbfc().command("predict", cores), model)
        with pinned(cores):
            times = best_times(
                {it: partial(predict, file) for it, file in files().items()}, options.runs
            )
        speeds = [size / seconds for seconds in times.values()]
        table.add(f"Cores: {cores}", *speeds, speeds[0] / speeds[1])
    return table
