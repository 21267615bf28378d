"""The `buckets` section: tagging from a bucket to a bucket, with and without latency."""

import os
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from . import layouts, loopback, workloads
from .cache import work_path
from .options import Options
from .report import Table
from .sbfc import Sbfc
from .tag import CORPUS_SET, corpus_text
from .timing import best_times, peak_bytes, process_seconds
from .workloads import MB

_DELAY = 0.05
_SHARDS = 4
_THREADS = 2


def tables(options: Options) -> Table:
    """A row for each format of shard."""
    text, sbfc, faults = corpus_text(options), Sbfc(), loopback.Faults()
    model = sbfc.model(CORPUS_SET)
    table = Table(
        "Tagging a bucket",
        f"MB/s of text, in {_SHARDS} shards of {workloads.megabytes(text):,.0f} MB, best of "
        f"{options.runs}. MinIO and the proxy that adds the delay run on the same cores.",
        {"No delay": "{:,.0f}", f"{_DELAY * 1000:.0f} ms": "{:,.0f}", "Share": "{:.0%}"}
        | {"Peak MB": "{:.0f}"},
    )
    with tempfile.TemporaryDirectory(dir=work_path("scratch/bucket").parent) as scratch:
        # MinIO takes a folder of its data for a bucket.
        Path(scratch, "data/corpus").mkdir(parents=True)
        with (
            loopback.minio(os.environ["SBFC_MINIO"], Path(scratch)) as server,
            loopback.proxy(server, faults) as port,
        ):
            settings = [f"{name}={value}" for name, value in loopback.settings(port).items()]
            tag = ["env", *settings, *sbfc.command("tag", _THREADS), "--force"]

            def timed(delay: float, command: list[str]) -> float:
                faults.delay = delay
                return process_seconds(*command)

            for layout in (layouts.as_jsonl, layouts.as_frames, layouts.as_parquet):
                shard = layout(text)
                name, folder = shard.name.rpartition(".")[2], Path(scratch, "shards")
                folder.mkdir()
                for number in range(_SHARDS):
                    (folder / f"{number}-{shard.name}").symlink_to(shard.resolve())
                # Tagging under another name is a way to upload that needs no other client.
                upload = [*tag, "-m", f"old={model}", str(folder), "-o", f"s3://corpus/{name}"]
                subprocess.run(upload, check=True)
                shutil.rmtree(folder)

                job = [*tag, "-m", str(model), f"s3://corpus/{name}/", "-o", f"s3://corpus/{name}2"]
                timers = {delay: partial(timed, delay, job) for delay in (0, _DELAY)}
                took, size = best_times(timers, options.runs), _SHARDS * workloads.megabytes(text)
                rates = [size / seconds for seconds in took.values()]
                table.add(name, *rates, rates[1] / rates[0], peak_bytes(*job) / MB)
    return table
