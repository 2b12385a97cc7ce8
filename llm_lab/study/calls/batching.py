"""Collects the prompts that seats are waiting on, and buys them at half price, for `--batch`.

A model has one batch out at a time. Its replies go into the ledger, where the seats find them.
"""

import asyncio
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from llm_bots.calls import blame
from llm_bots.calls.caller import most_usd, note_result
from llm_bots.calls.record import DOUBTFUL, PROBE, RATE_LIMIT, Call
from llm_bots.errors import LabError
from llm_bots.providers import CallError, Models, make_provider
from llm_bots.providers.batches import PRICE_SHARE, BatchApi, BatchRefused, batch_api
from llm_lab.study.calls.buying import over_budget
from llm_lab.study.ledger import Ledger, OpenBatch
from llm_lab.study.messages import Ask, Delivery, Json
from llm_lab.study.progress import StudyProgress, counted

# Half of what either provider takes, since a batch is built in memory.
_MAX_BYTES = 100_000_000
_LONGEST_PAUSE_SECONDS = 60
_MAX_SUBMISSIONS = 3


def _problem_with(call: Call, ask: Ask, *, is_working: bool) -> str:
    """Says why the run must stop, if it must. As in `blame`, with the batch as the evidence."""
    if call.error_kind == "adapted":
        return f"Set schema_mode or images in llm_profiles.toml, or leave out --batch. {call.error}"
    is_final = blame.needs_evidence(call, ask.earlier_errors, ask.retries)
    is_refused_again = call.error_kind == RATE_LIMIT and RATE_LIMIT in ask.earlier_errors
    if is_final and not blame.was_doubted(ask.earlier_errors):
        call.error_kind = DOUBTFUL
    elif (is_final or is_refused_again) and not is_working:
        blame.declare_outage(call, "No seat's call in the batch got a reply.")
    return call.error if blame.is_the_providers(call) else ""


@dataclass(eq=False)
class Batches:
    models: Models
    ledger: Ledger
    progress: StudyProgress
    run_id: str
    _apis: dict[str, BatchApi] = field(default_factory=dict)
    _num_lost: int = 0

    async def answer(self, ask: Ask) -> Delivery:
        if result := self.ledger.result_for(ask):
            return Delivery(result)
        if not self.ledger.is_queued(ask):
            self.ledger.keep_images(ask)
            self.ledger.queue(ask.call_for_later())
        return Delivery(is_deferred=True)

    async def buy(self, size: int, cap_usd: float | None) -> None:
        """Buy what is queued, as far as the budget goes. Raises if that is nothing."""
        has_bought = False
        while models := self._models_with_work():
            if not any([await self._submit(model, size, cap_usd) for model in models]):
                if has_bought:
                    return
                raise over_budget(cap_usd)
            has_bought = True
            await self.collect()

    async def collect(self) -> None:
        """Wait for every batch that is out."""
        pause = 0.5
        while batches := self.ledger.open_batches():
            waiting = counted(sum(batch.size for batch in batches), "call")
            self.progress.waiting_for = f"waiting for {waiting} in batches"
            for batch in batches:
                try:
                    await self._look_at(batch)
                except CallError as error:
                    self.progress.waiting_for += f" (last try: {str(error)[:60]})"
            if self.ledger.open_batches():
                await asyncio.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
        self.progress.waiting_for = ""

    async def close(self) -> None:
        for api in self._apis.values():
            await api.provider.close()

    async def _submit(self, model: str, size: int, cap_usd: float | None) -> bool:
        api, spent, length = self._api(model), self.ledger.charged_usd(), 0
        bodies: dict[str, Json] = {}
        most: dict[str, float] = {}
        has_probe = False
        for ask in self._queued(model):
            call, request = ask.call(), ask.request()
            has_probe |= call.is_test
            listed = most_usd(self.models, call, request)
            body, price = (
                api.provider.body_of(request),
                listed * self.models.markup(model) * PRICE_SHARE,
            )
            spent, length = spent + price, length + len(json.dumps(body))
            if len(most) >= size + has_probe or (cap_usd is not None and spent > cap_usd):
                break
            bodies[self._name(call)], most[call.id] = body, price
            if length > _MAX_BYTES:
                break
        if len(most) <= has_probe:  # a probe alone tests nothing
            return False
        batch = self.ledger.open_batch(model, most)
        try:
            # With no word either way, `_look_at` finds out whether it arrived.
            with suppress(CallError):
                remote_id = await api.submit(bodies, self._label(batch))
                self.ledger.confirm_batch(batch, remote_id)
                self.progress.say(
                    f"{model}: {counted(batch.size, 'call')} in the batch {remote_id}. "
                    "It may take 24 hours. You can stop this run, and start it again later."
                )
        except BatchRefused:
            self.ledger.close_batch(batch)
            raise
        return True

    def _models_with_work(self) -> list[str]:
        """Leaves out a probe that has expired and is queued again: alone it is worth no batch."""
        return [
            model
            for model in self.ledger.values("model", state="queued")
            if self.ledger.values("purpose", state="queued", model=model) != [PROBE.purpose]
        ]

    def _queued(self, model: str) -> Iterator[Ask]:
        """Gives a model's queue. A probe leads it if a prompt in it is under suspicion."""
        queued = partial(self.ledger.asks, state="queued", model=model)
        if suspect := next((a for a in queued() if blame.was_doubted(a.earlier_errors)), None):
            if not any(queued(purpose=PROBE.purpose)):
                probe, request = blame.probe_for(suspect.call(), suspect.request(), size=0)
                ask = replace(suspect, fields=vars(probe), schema=request.schema, earlier_errors=[])
                self.ledger.queue(ask.call_for_later())
            yield from queued(purpose=PROBE.purpose)
        yield from (ask for ask in queued() if not ask.call().is_test)

    async def _look_at(self, batch: OpenBatch) -> None:
        api = self._api(batch.model)
        if not batch.remote_id:
            known = self.ledger.remote_ids()
            if found := await api.find(self._label(batch), batch.started_at, batch.size, known):
                self.ledger.confirm_batch(batch, found)
            else:
                self._lose(batch, "it did not arrive")
            return
        ending = await api.ending(batch.remote_id)
        if ending is None:
            return
        problem, num_replies = "", 0
        failed: list[tuple[Ask, Call]] = []
        for ask in self.ledger.asks(state="batched", model=batch.model):
            call = ask.call()
            if response := ending.responses.get(self._name(call)):
                call.started_at, call.changes = batch.started_at, [*call.changes, "sent in a batch"]
                note_result(self.models, call, api.read(ask.request(), response), PRICE_SHARE)
                if call.outcome == "error":
                    failed.append((ask, call))
                else:
                    num_replies += 1
                    self.ledger.settle(call)
        # An account can be good for a tiny prompt and for no real one.
        is_working = num_replies > 0 and (len(failed) == 1 or self.ledger.has_reply(batch.model))
        for ask, call in failed:
            trouble = "" if call.is_test else _problem_with(call, ask, is_working=is_working)
            self.ledger.settle(call, is_for_seat=not trouble)
            problem = problem or trouble
        if not (num_replies or failed or ending.problem):
            self._lose(batch, "it ended with no reply")
            return
        self.ledger.close_batch(batch)
        if problem := problem or ending.problem:
            raise LabError(f"{batch.model}, in the batch {batch.remote_id}: {problem}")

    def _lose(self, batch: OpenBatch, why: str) -> None:
        self.ledger.close_batch(batch)
        self._num_lost += 1
        if self._num_lost >= _MAX_SUBMISSIONS:
            raise LabError(f"{batch.model}: a batch has failed {self._num_lost} times: {why}.")

    def _api(self, model: str) -> BatchApi:
        if model not in self._apis:
            self._apis[model] = batch_api(model, make_provider(model))
        return self._apis[model]

    def _name(self, call: Call) -> str:
        return f"{self.run_id}-{call.id}"

    def _label(self, batch: OpenBatch) -> str:
        return f"{self.run_id}-batch-{batch.id}"
