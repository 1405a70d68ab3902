"""A worker's disk, which can be made full."""

import os
import resource
import shutil
import subprocess
from contextlib import contextmanager, suppress

import psutil

_SIZE = "1g"
_ROOM_FOR_THE_LOG = 32 << 10


def disk_for(worker, may_mount):
    """A file system of its own where this process may mount one, and else a limit on the size of its files."""
    worker.data.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={_SIZE}", "tmpfs", worker.data]
    if may_mount and shutil.which("mount") and subprocess.run(mount, capture_output=True).returncode == 0:
        return SmallDisk(worker)
    return FileLimit(worker)


class SmallDisk:
    error = "ENOSPC"

    def __init__(self, worker):
        self._folder, self._ballast = worker.data, worker.data / "ballast"

    def fill(self):
        with self._ballast.open("ab") as ballast:
            while free := shutil.disk_usage(self._folder).free:
                with suppress(OSError):  # the worker took some of it meanwhile
                    os.posix_fallocate(ballast.fileno(), self._ballast.stat().st_size, free)

    def free(self):
        self._ballast.unlink()

    def close(self):
        subprocess.run(["umount", "--lazy", self._folder], check=True)


class FileLimit:
    """It needs no privilege. The limit belongs to the process, so a new one must be given it again."""

    error = "EFBIG"

    def __init__(self, worker):
        self._worker = worker

    def fill(self):
        self._limit(self._worker.log.stat().st_size + _ROOM_FOR_THE_LOG)

    def free(self):
        self._limit(resource.RLIM_INFINITY)

    def close(self):
        pass

    def _limit(self, size):
        process = self._worker.process
        if process and process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                psutil.Process(process.pid).rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


@contextmanager
def full(disk):
    disk.fill()
    try:
        yield
    finally:
        disk.free()
