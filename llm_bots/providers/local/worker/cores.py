"""Gives the model the cores that nothing else is using."""

import time

import psutil
import torch

_LOOK_SECONDS = 0.5
# A core that others use for less of the time than this counts as idle.
_SLIGHT_USE = 0.35


class Cores:
    """Threads wait for each other at every layer, so one that must share its core stalls all."""

    def __init__(self, fixed: int) -> None:
        self._fixed, self._most = fixed, torch.get_num_threads()
        self._since, self._ours_or_idle = time.monotonic(), _ours_or_idle_seconds()
        torch.set_num_threads(fixed or self._most)

    def adjust(self) -> None:
        if not self._fixed and (passed := time.monotonic() - self._since) > _LOOK_SECONDS:
            before, self._ours_or_idle = self._ours_or_idle, _ours_or_idle_seconds()
            self._since += passed
            cores = int((self._ours_or_idle - before) / passed + _SLIGHT_USE)
            torch.set_num_threads(max(1, min(cores, self._most)))


def _ours_or_idle_seconds() -> float:
    system = psutil.cpu_times()
    return float(system.idle + getattr(system, "iowait", 0) + time.process_time())
