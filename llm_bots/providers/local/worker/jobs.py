"""Works on all open calls together, a step at a time, and ends each as soon as it can."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from .cores import Cores
from .pieces import Text
from .readers import reader_for
from .replies import ReplyWriter, Work
from .vocabulary import Failure, Vocabulary


@dataclass
class _Job:
    work: Work[None]
    result: dict[str, Any]
    #: Its deadline, which only its own share of each step uses up.
    allowed_seconds: float
    seconds: float = 0.0
    wanted: Sequence[Text] = ()
    logits: dict[bytes, Any] | None = None


class Jobs:
    def __init__(self, folder: Path, bits: int, threads: int, scratch: Path) -> None:
        self._cores = Cores(threads)
        torch.set_grad_enabled(False)
        self._reader = reader_for(folder, bits, scratch)
        ends = self._reader.model.generation_config.eos_token_id
        self._writer = ReplyWriter(
            Vocabulary(folder, self._reader.vocabulary, ends), self._reader.window
        )
        self.open: dict[int, _Job] = {}
        #: All the tokens that the model has been run on.
        self.tokens_done = 0

    def add(self, request: dict[str, Any]) -> None:
        result = {"id": request["id"], "precision": self._reader.precision, "tokens_done": 0}
        work = self._writer.answer(request, result)
        self.open[request["id"]] = _Job(work, result, request["seconds"])

    def finished(self) -> Iterator[dict[str, Any]]:
        """Takes each call as far as it can go without the model, and gives those that end."""
        for number, job in list(self.open.items()):
            try:
                self._advance(job)
                continue
            except StopIteration:
                pass
            except Exception as error:
                kind = error.kind if isinstance(error, Failure) else "invalid"
                job.result |= {"kind": kind, "error": str(error)}
            yield self.open.pop(number).result

    def step(self) -> None:
        waiting = [
            (job, text)
            for job in self.open.values()
            for text in job.wanted
            if text[-1].key not in (job.logits or ())
        ]
        self._cores.adjust()
        began = time.monotonic()
        read = self._reader.step([text for _, text in waiting])
        seconds_a_token = (time.monotonic() - began) / sum(read)
        self.tokens_done += sum(read)
        for (job, text), tokens in zip(waiting, read, strict=True):
            job.seconds += tokens * seconds_a_token
            job.result["tokens_done"] += tokens
            # Taken now, since the reader keeps few, and other calls may bring many.
            self._collect(job, text)

    def _advance(self, job: _Job) -> None:
        if job.logits is None:
            job.wanted, job.logits = next(job.work), {}
        while all([self._collect(job, text) for text in job.wanted]):  # noqa: C419 - collect all
            job.wanted = job.work.send([job.logits[text[-1].key] for text in job.wanted])
            job.logits = {}
        if job.seconds > job.allowed_seconds:
            raise Failure("transient", f"No reply within {job.allowed_seconds:g} s.")

    def _collect(self, job: _Job, text: Text) -> bool:
        assert job.logits is not None
        if (logits := self._reader.logits(text)) is not None:
            job.logits[text[-1].key] = logits
        return text[-1].key in job.logits
