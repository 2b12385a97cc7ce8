"""Plays whatever a folder's study still lacks."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from llm_bots.providers import Models
from llm_bots.providers.batches import require_batch_apis
from llm_lab.study.calls.batching import Batches
from llm_lab.study.calls.buying import Buyer
from llm_lab.study.calls.checking import check_models
from llm_lab.study.calls.rehearsal import Rehearsal
from llm_lab.study.calls.replay import Recording
from llm_lab.study.design.cells import Session
from llm_lab.study.design.plan import StudyPlan
from llm_lab.study.ledger import Ledger
from llm_lab.study.messages import Ask, Delivery, Json, SessionJob
from llm_lab.study.output.folder import Folder
from llm_lab.study.progress import StudyProgress, counted, dollars
from llm_lab.study.workers.pool import Pool, Workers


@dataclass
class Run:
    plan: StudyPlan
    manifest: Json
    folder: Folder
    ledger: Ledger
    cap_usd: float | None
    #: The most calls in a batch, or `None` to make each call at once.
    batch_size: int | None
    recording: Recording | None

    def __post_init__(self) -> None:
        codes = [session["session_code"] for session in self.manifest["sessions"]]
        self._sessions: dict[str, Session] = dict(zip(codes, self.plan.sessions, strict=True))

    def check_first(self, again: Collection[str] = (), *, trusts_trials: bool = True) -> None:
        """Raise `LabError` for all that would stop the first session that is left."""
        finished = {code for code in self._sessions if self.folder.is_finished(code)} - set(again)
        left = {session.cell for code, session in self._sessions.items() if code not in finished}
        tried = {self._sessions[code].cell for code in finished if trusts_trials}
        asyncio.run(self._check(left, tried))

    async def _check(self, cells: set[str], tried: set[str]) -> None:
        if self.recording:
            self.recording.load()
            return
        if self.batch_size:
            require_batch_apis(self.plan.called_models)
        models = Models()
        try:
            await check_models(self.plan, cells, tried, models, self.ledger, self.cap_usd)
        finally:
            await models.close()

    async def rehearse(
        self, codes: Collection[str], rehearsal: Rehearsal, workers: Workers
    ) -> None:
        sessions = {code: session for code, session in self._sessions.items() if code in codes}
        progress = StudyProgress(sessions, [], lambda: "no calls")
        pool = Pool(workers.start, rehearsal.answer, rehearsal.end, progress)
        jobs = [replace(self._job(code, workers), is_rehearsal=True) for code in sessions]
        showing = asyncio.create_task(progress.show())
        try:
            await pool.play(jobs, workers.count)
        finally:
            showing.cancel()
            await pool.close()

    async def collect(self) -> None:
        """Wait for the batches that are out."""
        models, progress = Models(), StudyProgress(self._sessions, [], self._spending)
        batches = Batches(models, self.ledger, progress, self.manifest["run_id"])
        showing = asyncio.create_task(progress.show())
        try:
            await batches.collect()
        finally:
            showing.cancel()
            await batches.close()
            await models.close()

    async def play(self, workers: Workers) -> None:
        finished = [code for code in self._sessions if self.folder.is_finished(code)]
        self._progress = StudyProgress(self._sessions, finished, self._spending)
        models, showing = Models(), asyncio.create_task(self._progress.show())
        self._progress.rates = models.rates
        batches = Batches(models, self.ledger, self._progress, self.manifest["run_id"])
        try:
            # Also without --batch: these are paid for.
            await batches.collect()
            if self.recording:
                async with self._pool(workers, self.recording.answer) as pool:
                    await self._play(pool, workers)
            elif self.batch_size:
                await self._play_in_batches(workers, batches, self.batch_size)
            else:
                caller = self.ledger.caller(models, self.cap_usd)
                await self._play_live(workers, Buyer(caller, self.ledger))
        finally:
            showing.cancel()
            await batches.close()
            await models.close()

    async def _play_in_batches(self, workers: Workers, batches: Batches, size: int) -> None:
        async with self._pool(workers, batches.answer) as pool:
            while not await self._play(pool, workers):
                if not workers.are_local:
                    await pool.close()  # a cluster has better things to do for a day
                await batches.buy(size, self.cap_usd)

    async def _play_live(self, workers: Workers, buyer: Buyer) -> None:
        try:
            async with self._pool(workers, buyer.answer) as pool:
                await self._play(pool, workers)
        finally:
            if buyer.in_flight:
                calls = counted(len(buyer.in_flight), "call")
                self._progress.say(f"Stopping. Waiting for {calls} under way; Ctrl+C drops them.")
            await buyer.finish()

    @asynccontextmanager
    async def _pool(
        self, workers: Workers, answer: Callable[[Ask], Awaitable[Delivery]]
    ) -> AsyncIterator[Pool]:
        pool = Pool(workers.start, answer, self.folder.keep, self._progress)
        try:
            yield pool
        finally:
            await pool.close()

    async def _play(self, pool: Pool, workers: Workers) -> bool:
        """Take every session as far as it can go. True once all have ended."""
        left = [code for code in self._sessions if not self.folder.is_finished(code)]
        await pool.play([self._job(code, workers) for code in left], workers.count)
        return all(map(self.folder.is_finished, left))

    def _job(self, code: str, workers: Workers) -> SessionJob:
        session = self._sessions[code]
        cell = self.plan.cells[session.cell]
        return SessionJob(
            session_code=code,
            config=self.plan.study.config,
            changes=cell.changes,
            participants=session.participants,
            seed=session.seed,
            prompt_hash=cell.sample.texts.digest(),
            database=str(self.folder.database_of(code)) if workers.are_local else "",
            is_replay=self.recording is not None,
        )

    def _spending(self) -> str:
        num_calls, cost_usd = self.ledger.spending()
        if not num_calls:
            return "no calls"
        cost = "cost unknown" if cost_usd is None else dollars(cost_usd)
        cap = "" if self.cap_usd is None else f" of {dollars(self.cap_usd)}"
        return f"{counted(num_calls, 'call')}, {cost}{cap}"
