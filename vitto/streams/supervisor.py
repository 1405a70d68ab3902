"""Runs one command for as long as the process that started this one lives.

usage: supervisor.py LOG LOCK_FD COMMAND...

Standard input is a pipe from the parent. It closes however the parent ends, `kill -9` included, and
that or any byte on it stops the command. The command inherits LOCK_FD, so the lock lasts until both
processes are gone. Its output goes to LOG, and older output to LOG.1. The exit status is the command's.

This file runs as a script without site-packages: it may import only the standard library.
"""

import ctypes
import os
import select
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

LOG_LIMIT_BYTES = 4 << 20
GRACE_SECONDS = 20
PR_SET_PDEATHSIG = 1


def supervise(command: list[str], log: Path, lock: int) -> int:
    asked_to_stop: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda received, _frame: asked_to_stop.append(received))
    _rotate(log)
    try:
        child = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[lock],
            preexec_fn=_end_with_supervisor,
        )
    except OSError as error:
        log.write_text(f"Cannot run {command[0]}: {error}\n", errors="backslashreplace")
        return 127
    assert child.stdout is not None
    recorder = threading.Thread(target=record, args=(child.stdout.fileno(), log), daemon=True)
    recorder.start()

    while child.poll() is None and not asked_to_stop:
        if select.select([sys.stdin], [], [], 0.1)[0]:
            break
    child.terminate()
    try:
        child.wait(GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        child.kill()
    status = child.wait()
    recorder.join(1)
    return status if status >= 0 else 128 - status


def record(source: int, log: Path, limit: int = LOG_LIMIT_BYTES) -> None:
    """Copies `source` to `log` until it ends, in at most two files of about `limit` bytes."""
    while chunk := os.read(source, 1 << 16):
        # Keep reading on a full disk: a pipe that nobody drains would freeze the command.
        with suppress(OSError):
            if log.exists() and log.stat().st_size >= limit:
                _rotate(log)
            with log.open("ab") as stream:
                stream.write(chunk)


def _rotate(log: Path) -> None:
    with suppress(OSError):
        if log.exists():
            log.replace(f"{log}.1")
        log.touch()


def _end_with_supervisor() -> None:
    # Covers a `kill -9` that hits the supervisor too. Only Linux offers this.
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


if __name__ == "__main__":
    sys.exit(supervise(sys.argv[3:], Path(sys.argv[1]), int(sys.argv[2])))
