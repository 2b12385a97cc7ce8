"""Offers `local:` as a provider."""

import asyncio
import json
import math
from collections import Counter
from pathlib import Path
from typing import Any

from llm_bots.errors import SettingError
from llm_bots.providers import settings
from llm_bots.providers.base import CallError, Options, Provider, Reply, Request, Usage
from llm_bots.providers.limits import positive_variable
from llm_bots.providers.local.environment import (
    DEFAULT_MODEL,
    Environment,
    bits_wanted,
    model_named,
)
from llm_bots.providers.local.process import Worker, worker_for
from llm_bots.providers.probabilities import ClosedQuestion

# More calls at once would be no faster.
CALLS_AT_ONCE = 8
# The model's own distribution. Many ship with greedy decoding, which makes all seats alike.
DEFAULT_TEMPERATURE = 1.0


class LocalProvider(Provider):
    needs_trial_call = False
    max_concurrent = CALLS_AT_ONCE
    free = True
    refuses_overflow = True
    gives_probabilities = True

    def __init__(self, name: str) -> None:
        super().__init__(model_named(name))
        self.spec = f"local:{self.name}"
        self._environment = Environment.of_project()
        self._worker: Worker | None = None
        self._version = self.name

    async def check(self, options: Options) -> None:
        self._check_options(options)
        self._command()

    async def prepare(self) -> None:
        await (await self._running_worker()).loaded()

    async def complete(self, request: Request) -> Reply:
        return await self.complete_within(request, math.inf)

    async def complete_within(self, request: Request, seconds: float) -> Reply:
        """Leaves the deadline to the worker, which does not count the time spent on other calls."""
        options, question = request.options, ClosedQuestion.of(request)
        self._check_options(options)
        sent: dict[str, Any] = {
            "max_tokens": options.max_tokens,
            "temperature": (
                DEFAULT_TEMPERATURE if options.temperature is None else options.temperature
            ),
            "seed": request.seed % 2**63,
            "schema": request.schema,
        }
        messages = [{"role": "system", "content": request.system}] if request.system else []
        messages += [{"role": each.role, "content": each.text} for each in request.messages]
        worker = await self._running_worker()
        replies = list(map(question.reply, question.answers)) if question else []
        asked = {"messages": messages, "replies": replies, "seconds": seconds, **sent}
        result = await worker.ask(asked)
        chances = result.pop("chances", None)
        sent, raw = {"model": self.name, **sent}, json.dumps(result, ensure_ascii=False)
        usage = Usage(result.get("input_tokens"), result.get("output_tokens"))
        if "error" in result:
            raise CallError(result["kind"], result["error"], sent=sent, raw=raw, usage=usage)
        reply = Reply(
            text=result["text"],
            stop=result["stop"],
            model_version=f"{self._version} ({result['precision']})",
            usage=usage,
            sent=sent,
            raw=raw,
            changes=tuple(result["changes"]),
        )
        if not (question and chances):
            return reply
        weights: Counter[object] = Counter()
        for text, chance in chances.items():
            weights[json.loads(text)[question.key]] += chance
        in_order = [weights[answer] for answer in question.answers]
        return question.with_probabilities(reply, in_order, result["valid_share"])

    def activity(self) -> str:
        if self._worker is None:
            return ""
        done = self._worker.tokens_done
        return "loading the model" if done is None else f"{done:,} tokens computed"

    async def _running_worker(self) -> Worker:
        if self._worker is None or self._worker.ended:
            self._worker = await asyncio.to_thread(worker_for, self._command())
        return self._worker

    def _check_options(self, options: Options) -> None:
        settings.check_temperature(options, self.spec, highest=2)
        settings.check_effort(options, self.spec, ["none"])
        if options.thinking_budget is not None:
            problem = f"{self.spec} runs with thinking off. Leave it unset."
            raise SettingError.about("llm_thinking_budget", options.thinking_budget, problem)

    def _command(self) -> list[str]:
        weights = self._environment.weights(self.name)
        if weights is None and Path(self.name).expanduser().is_dir():
            problem = "this folder has no config.json, so it is not a Hugging Face model's."
            raise SettingError.about("llm_model", self.spec, problem)
        if weights is None or not self._environment.installed:
            raise SettingError.about("llm_model", self.spec, f"it is not installed. {self._fix}")
        if weights.parent.name == "snapshots":  # the folder's name is the commit on the hub
            self._version = f"{self.name}@{weights.name[:12]}"
        threads = positive_variable("LLM_LAB_LOCAL_THREADS") or 0
        return self._environment.command("serve", weights, bits_wanted(), threads)

    @property
    def _fix(self) -> str:
        command = (
            "python3 start.py --local (in a project without start.py: "
            "python -m llm_bots.providers.local.install)"
        )
        if self.name == DEFAULT_MODEL:
            return f"Run: {command}"
        return f"Put LLM_MODEL={self.spec} in .env, and run: {command}"
