"""Runs a worker as a child process. Ray sends this module to nodes, so it imports no package."""

import io
import os
import subprocess
import sys
import tempfile
import threading
import zipfile
from contextlib import suppress
from typing import IO, cast


class WorkerProcess:
    """Runs a worker on this computer. Its methods block, and any thread may call them."""

    def __init__(self, folder: str | None = None) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-m", "llm_lab.study.workers.worker"],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._in = cast(IO[bytes], self._process.stdin)
        self._out = cast(IO[bytes], self._process.stdout)
        self._writing = threading.Lock()

    def has_started(self) -> bool:
        return True

    def read(self) -> bytes:
        """Gives whatever the worker has written, or nothing once it has ended."""
        return os.read(self._out.fileno(), 1 << 20)

    def write(self, data: bytes) -> None:
        # `read` reports a worker that has ended.
        with self._writing, suppress(OSError, ValueError):
            self._in.write(data)
            self._in.flush()

    def close(self) -> None:
        with self._writing, suppress(OSError):
            self._in.close()
        try:
            self._process.wait(10)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()


class ShippedWorker(WorkerProcess):
    """Runs a worker on a computer that does not have the project."""

    def __init__(self, project: bytes) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="llm-lab-", ignore_cleanup_errors=True)
        with zipfile.ZipFile(io.BytesIO(project)) as archive:
            archive.extractall(self._folder.name)
        super().__init__(self._folder.name)

    def close(self) -> None:
        super().close()
        self._folder.cleanup()
