"""Holds every model that one event loop talks to, with what they share."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field, replace

from llm_bots.errors import LabError, SettingError
from llm_bots.providers import prices, probabilities
from llm_bots.providers.base import CallError, Options, Provider, Reply, Request, Usage
from llm_bots.providers.evidence import PartialReadGuard, as_labelled
from llm_bots.providers.limits import Limiter, limits_of
from llm_bots.providers.pace import Pace
from llm_bots.providers.profiles import Profile
from llm_bots.providers.registry import resolve
from llm_bots.providers.remote import Clients, RemoteProvider
from llm_bots.providers.scrub import LONGEST_MESSAGE, Scrubber
from llm_bots.providers.seeing import noting_unsent_images
from llm_bots.providers.vendors import fact_about

CHECK_SECONDS = 10.0
# What a budget allows for a tier whose price is unknown. No listed one is dearer.
_UNLISTED_MARKUP = 3.0
# A call that waits so long for its slot marks its model as congested, and for how long.
_LONG_WAIT_SECONDS, _CONGESTED_SECONDS = 1.0, 120.0


@dataclass
class _Model:
    spec: str
    provider: Provider
    profile: Profile
    partial_reads: PartialReadGuard = field(default_factory=PartialReadGuard)
    pace: Pace = field(default_factory=Pace)
    #: When each call that waits for its slot began to, the earliest first.
    waiting_since: list[float] = field(default_factory=list)
    congested_until: float = 0.0
    #: The provider's first `prepare`, which every call waits for before it counts as sent.
    set_up: asyncio.Future[None] | None = None
    #: How many times its listed price a reply has cost at most, by its stated cost or its tier.
    markup: float = 1.0

    def require_able(self, options: Options) -> None:
        if options.probabilities and not self.provider.gives_probabilities:
            raise probabilities.refusal(self.spec, "gives no probabilities")

    def note_markup(self, reply: Reply) -> None:
        if reply.usage.cost_usd or reply.usage.tier:
            plain = replace(reply.usage, cost_usd=None, tier="")
            if listed := prices.cost_usd(self.provider, self.profile, plain, ""):
                cost = prices.cost_usd(
                    self.provider, self.profile, reply.usage, reply.model_version
                )
                self.markup = max(self.markup, _UNLISTED_MARKUP if cost is None else cost / listed)

    def note_waits(self, now: float) -> None:
        if self.waiting_since and now - self.waiting_since[0] > _LONG_WAIT_SECONDS:
            self.congested_until = now + _CONGESTED_SECONDS

    def is_congested(self, now: float) -> bool:
        self.note_waits(now)
        return now < self.congested_until or bool(self.pace.describe())


class Models:
    """Call `check` when a session is created, then `complete` inside `slot` for each attempt."""

    def __init__(self) -> None:
        self._models: dict[str, _Model] = {}
        self._limiters: dict[tuple[str, str], Limiter] = {}
        self._clients = Clients()
        self._price_table: asyncio.Future[None] | None = None

    async def check(self, spec: str, options: Options) -> None:
        """Raise `SettingError` if the model cannot be asked in this way. Spends no tokens."""
        # Kept only if it passes, so that a corrected profile is read at the next try.
        model = self._models.get(spec) or self._make(spec)
        provider = model.provider
        model.require_able(options)
        try:
            if isinstance(provider, RemoteProvider):
                await provider.prepare()  # a slow import is not the server's fault
            async with asyncio.timeout(CHECK_SECONDS):
                await provider.check(options)
        except SettingError as error:
            raise SettingError(self._scrubber(model).text(str(error), LONGEST_MESSAGE)) from None
        except TimeoutError:
            problem = f"{provider.address or 'its server'} did not answer in {CHECK_SECONDS:g} s."
            raise SettingError.about("llm_model", spec, f"{problem} Try again.") from None
        except Exception as error:
            problem = self._scrubber(model).text(_describe(error), LONGEST_MESSAGE)
            raise SettingError.about("llm_model", spec, problem) from None
        self._limiter(model)
        self._models.setdefault(spec, model)
        await self._load_prices(provider)

    def needs_trial_call(self, spec: str) -> bool:
        return self._model(spec).provider.needs_trial_call

    @asynccontextmanager
    async def slot(self, spec: str, priority: int) -> AsyncIterator[None]:
        """Wait for the model's set-up, and for a slot at its server. Lower priorities go first."""
        try:
            model = self._model(spec)
            limiter = self._limiter(model)
            model.set_up = model.set_up or asyncio.ensure_future(self._set_up(model.provider))
            await asyncio.shield(model.set_up)
        except SettingError:
            limiter = None  # `complete` meets the same error, and reports it as a call's
        async with AsyncExitStack() as holding:
            if limiter:
                model.waiting_since.append(since := time.monotonic())
                try:
                    await holding.enter_async_context(limiter.slot(priority, model.pace))
                finally:
                    model.note_waits(time.monotonic())
                    model.waiting_since.remove(since)
            yield

    def rates(self) -> list[str]:
        """Describes the rate limits met and a local model's work, for a progress line."""
        found = {
            spec: model.pace.describe() or model.provider.activity()
            for spec, model in self._models.items()
        }
        return [
            rate if len(found) == 1 else f"{spec} {rate}" for spec, rate in found.items() if rate
        ]

    def congested(self) -> list[str]:
        """Gives the models whose calls have lately waited for a vendor's or a user's limit."""
        now = time.monotonic()
        return [spec for spec, model in self._models.items() if model.is_congested(now)]

    def can_race(self, spec: str) -> bool:
        """Tells whether a further call could start at once, and slow no other down."""
        try:
            model = self._model(spec)
            has_room = self._limiter(model).free_slots and not model.waiting_since
        except SettingError:
            return False
        # A model that costs nothing runs on the user's own computer, where calls share its power.
        return bool(has_room) and not model.provider.free

    def is_shut_out(self, spec: str) -> bool:
        """Tells whether a rate limit has shut calls out for longer than one by the minute could."""
        return self._model(spec).pace.is_hopeless(time.monotonic())

    async def complete(self, spec: str, request: Request, deadline_seconds: float) -> Reply:
        """Send one request. Every failure is a `CallError`."""
        try:
            model = self._model(spec)
            limiter = self._limiter(model)
        except SettingError as error:
            raise CallError("fatal", str(error)) from None
        start = model.pace.start(time.monotonic())
        try:
            reply = await self._call(model, request, deadline_seconds)
            model.pace.answered((reply.usage.input_tokens or 0) + (reply.usage.output_tokens or 0))
            return self._scrubber(model).reply(reply)
        except CallError as error:
            failure = error
        except LabError as error:
            failure = CallError("fatal", str(error))
        except OSError as error:
            failure = CallError("transient", _describe(error))
        except Exception as error:
            # A bug would only repeat, and each repeat may be paid for.
            failure = CallError("invalid", _describe(error), may_be_billed=True)
        if failure.is_rate_limit:
            for_tokens = fact_about("limit_on_tokens", str(failure)) is not None
            model.pace.refused(start, time.monotonic(), failure.retry_after, for_tokens=for_tokens)
        if failure.retry_after and failure.kind == "transient":
            limiter.pause(failure.retry_after)
        # Raised out here, so that no traceback carries the unscrubbed error along.
        raise self._scrubber(model).error(failure)

    def markup(self, spec: str) -> float:
        """Gives how many times its listed price a reply of this model has cost at most."""
        return self._models[spec].markup if spec in self._models else 1.0

    def cost_usd(self, spec: str, usage: Usage, model_version: str = "") -> float | None:
        """Gives a call's cost, or None where the price or the usage is unknown."""
        try:
            model = self._model(spec)
        except SettingError:
            return None
        return prices.cost_usd(model.provider, model.profile, usage, model_version)

    async def close(self) -> None:
        models, self._models = self._models, {}
        for model in models.values():
            if model.set_up:
                model.set_up.cancel()
            with suppress(Exception):  # one provider's failure must not leave the rest open
                await model.provider.close()
        await self._clients.close()

    async def _call(self, model: _Model, request: Request, deadline_seconds: float) -> Reply:
        model.require_able(request.options)
        await model.provider.prepare()
        await self._load_prices(model.provider)
        try:
            reply = await model.provider.complete_within(request, deadline_seconds)
        except TimeoutError:
            raise CallError("transient", f"No reply within {deadline_seconds:g} s.") from None
        reply = as_labelled(model.provider, request, reply)
        model.note_markup(reply)
        if not model.provider.refuses_overflow:
            model.partial_reads.inspect(request, reply)
        return noting_unsent_images(model.provider, request, reply)

    async def _set_up(self, provider: Provider) -> None:
        """Readies a provider, as importing an SDK takes seconds and loading weights minutes."""
        with suppress(Exception):  # `complete` meets it again
            await provider.prepare()
            await self._load_prices(provider)

    async def _load_prices(self, provider: Provider) -> None:
        if provider.free or not (provider.seller or provider.address):
            return
        if self._price_table is None:
            self._price_table = asyncio.ensure_future(asyncio.to_thread(prices.load_price_table))
        await asyncio.shield(self._price_table)

    def _model(self, spec: str) -> _Model:
        if spec not in self._models:
            self._models[spec] = self._make(spec)
        return self._models[spec]

    def _make(self, spec: str) -> _Model:
        provider, profile = resolve(spec)
        if isinstance(provider, RemoteProvider):
            provider.share(self._clients)
        return _Model(spec, provider, profile)

    def _limiter(self, model: _Model) -> Limiter:
        server = (model.profile.name, model.provider.address)
        if server not in self._limiters:
            default = model.provider.max_concurrent
            self._limiters[server] = Limiter(*limits_of(model.profile, default))
        return self._limiters[server]

    def _scrubber(self, model: _Model) -> Scrubber:
        models = (model, *self._models.values())
        return Scrubber(secret for each in models for secret in each.provider.secrets)


def _describe(error: Exception) -> str:
    if isinstance(error, CallError | LabError):
        return str(error)
    return f"{type(error).__name__}: {error}"
