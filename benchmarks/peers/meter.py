"""The CPU and memory of some processes and all their descendants. Linux only."""

import threading
from contextlib import suppress

import psutil


class Meter:
    """Counts from the start of the `with` block.

    Memory is the proportional set size, so what several browsers share counts once. A process
    that ends between two samples loses its last moments of CPU, which favours the browsers.
    """

    def __init__(self, pid):
        self.peak_megabytes = 0
        self._roots = [psutil.Process(pid)]
        self._cpu = {}
        self._stopped = threading.Event()
        self._sampler = threading.Thread(target=self._keep_sampling)

    def add(self, pid):
        self._roots.append(psutil.Process(pid))

    def __enter__(self):
        self._sample()
        self._cpu_at_start = sum(self._cpu.values())
        self._sampler.start()
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self._sampler.join()
        self._sample()
        self.cpu_seconds = sum(self._cpu.values()) - self._cpu_at_start

    def _keep_sampling(self):
        while not self._stopped.wait(0.5):
            self._sample()

    def _sample(self):
        family, size = [], 0
        for root in self._roots:
            with suppress(psutil.Error):
                family += [root, *root.children(recursive=True)]
        for member in family:
            with suppress(psutil.Error):
                self._cpu[member] = sum(member.cpu_times()[:2])
                size += member.memory_full_info().pss
        self.peak_megabytes = max(self.peak_megabytes, size / 1e6)
