"""A file system like a mounted object store, made by replacing some of the C library's calls."""

import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

_LIMITS = r"""
#define _GNU_SOURCE
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void *mmap64(void *at, size_t len, int protection, int flags, int file, off64_t offset) {
    if (file >= 0) return errno = ENODEV, MAP_FAILED;
    return (void *)syscall(SYS_mmap, at, len, protection, flags, file, offset);
}
ssize_t pwrite64(int file, const void *bytes, size_t len, off64_t at) { return errno = EINVAL, -1; }
int rename(const char *from, const char *to) { return errno = ENOSYS, -1; }
int flock(int file, int operation) { return errno = ENOSYS, -1; }
int fchmod(int file, mode_t mode) { return errno = EPERM, -1; }
"""


def _tree(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.mark.skipif(sys.platform != "linux", reason="it needs LD_PRELOAD")
def test_a_job_needs_no_map_no_rename_and_no_write_out_of_order(sbfc, monkeypatch):
    Path("limits.c").write_text(_LIMITS)
    subprocess.run(["cc", "-shared", "-fPIC", "limits.c", "-o", "limits.so"], check=True)
    Path("in").mkdir()
    texts = [f"{word} {number}" for number in range(100_000) for word in ("goal", "soup")]
    Path("in/a.txt").write_text("\n".join(texts))
    pq.write_table(pa.table({"text": texts}), "in/b.parquet")
    sbfc("tag", "-m", "topic.sbfc", "in", "-o", "disk")

    monkeypatch.setenv("LD_PRELOAD", str(Path("limits.so").resolve()))
    sbfc("train", "topic.txt", "-o", "again.sbfc")
    sbfc("tag", "-m", "topic=again.sbfc", "in", "-o", "mount")
    assert _tree("mount") == _tree("disk")
