"""Holds what the providers that speak HTTP share: an address, a key, a client and failures."""

import asyncio
import os
from abc import abstractmethod
from collections import Counter
from collections.abc import AsyncIterator, Callable, Hashable, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import replace
from itertools import count
from typing import Any
from urllib.parse import urlsplit

from llm_bots._base.environment import how_to_correct
from llm_bots.errors import SettingError
from llm_bots.providers.base import CallError, ErrorKind, Options, Provider, Usage
from llm_bots.providers.profiles import PROFILES_FILE, Profile, address_problem, merged
from llm_bots.providers.response import Response, without_messages

CONNECT_SECONDS = 8.0
LARGEST_RESPONSE_BYTES = 10_000_000
# These hold the replies of a whole batch, and may be larger.
_BATCH_FILES = ("/content", "/results")
_CALLS_A_LANE = 8


class Unreachable(CallError):
    """No connection could be made, so nothing was sent."""

    def __init__(self, kind: ErrorKind, message: str) -> None:
        super().__init__(kind, message, may_be_billed=False)


class Clients:
    """Keeps a client for each server, key and lane. It imports their SDKs in a thread."""

    def __init__(self) -> None:
        self._clients: dict[Hashable, asyncio.Future[Any]] = {}
        self._calls_in: Counter[int] = Counter()

    @contextmanager
    def lane(self) -> Iterator[int]:
        """Gives the first lane with room for a call.

        A client goes through all its connections twice a call, which with hundreds of them
        costs more than the call itself. So calls are spread over clients that have a few each.
        """
        lane = next(each for each in count() if self._calls_in[each] < _CALLS_A_LANE)
        self._calls_in[lane] += 1
        try:
            yield lane
        finally:
            self._calls_in[lane] -= 1

    async def get(self, identity: Hashable, make: Callable[[], Any]) -> Any:
        if identity not in self._clients:
            self._clients[identity] = asyncio.ensure_future(asyncio.to_thread(make))
        try:
            return await asyncio.shield(self._clients[identity])
        except Exception:
            self._clients.pop(identity, None)
            raise

    async def close(self) -> None:
        clients, self._clients = self._clients, {}
        for client in await asyncio.gather(*clients.values(), return_exceptions=True):
            if not isinstance(client, BaseException):
                await (client.aclose() if hasattr(client, "aclose") else client.close())


class RemoteProvider(Provider):
    """Calls a server over HTTP. A profile can point it at another one."""

    prefix: str
    default_address: str
    address_variable: str
    default_key_variable = ""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._clients = self._own_clients = Clients()
        self.configure(Profile(name=self.prefix))

    def configure(self, profile: Profile) -> None:
        """Read the address and the key together, so that neither can meet another's."""
        self.profile = profile
        self.sees_images = profile.images
        self.spec = f"{profile.name}:{self.name}"
        if profile.api:
            address, self.key_variable = profile.base_url, profile.key_variable
        else:
            address, self.key_variable = self.address_from_environment(), self.default_key_variable
        self.address = address.rstrip("/")
        self.key = os.environ.get(self.key_variable, "").strip() if self.key_variable else ""
        from_variables = {
            header: os.environ.get(variable, "").strip()
            for header, variable in profile.header_variables.items()
        }
        self.headers = profile.headers | from_variables
        self.secrets = (self.key, *from_variables.values())

    def address_from_environment(self) -> str:
        return os.environ.get(self.address_variable, "").strip() or self.default_address

    @property
    def official(self) -> bool:
        return self.address == self.default_address

    @property
    def on_this_computer(self) -> bool:
        """Tells whether the server is on this computer, in which case no proxy must be used."""
        return urlsplit(self.address).hostname in ("localhost", "127.0.0.1", "::1")

    def key_headers(self) -> dict[str, str]:
        return {"authorization": f"Bearer {self.key}"}

    def share(self, clients: Clients) -> None:
        self._clients = clients

    async def prepare(self) -> None:
        await self.client()

    async def close(self) -> None:
        await self._own_clients.close()

    async def client(self, lane: int = 0) -> Any:
        self._check_connection_settings()
        identity = (self.prefix, self.profile.name, self.address, self.key, *self.headers.items())
        return await self._clients.get((*identity, lane), self.make_client)

    @abstractmethod
    def make_client(self) -> Any:
        """Runs in a thread."""

    @abstractmethod
    async def send(self, path: str, body: dict[str, Any] | None = None) -> Response:
        """Sends one POST, or a GET if there is no body. Raises `CallError` if no response comes."""

    async def post(self, path: str, body: dict[str, Any]) -> Response:
        try:
            return replace(await self.send(path, body), asked=body)
        except CallError as error:
            error.sent = without_messages(body)
            raise

    async def look_up(self, path: str, body: dict[str, Any] | None = None) -> Response:
        """Ask about a model. Raise only if the address or the key is plainly wrong."""
        try:
            response = await self.send(path, body)
        except Unreachable as error:
            raise self.model_error(str(error)) from None
        except CallError:
            return Response(502, "")
        # A restricted key may be allowed to call a model, but not to look it up.
        bad_key = response.key_refused and not response.says("scope|permission")
        needs_header = response.status < 500 and response.is_about("needs_workspace")
        if bad_key or needs_header or (300 <= response.status < 400 and self.key):
            raise self.model_error(response.verdict(Options(1), self.key_variable)[1])
        return response

    def with_profile_options(self, body: dict[str, Any]) -> dict[str, Any]:
        return merged(self.profile.options, body)

    def model_error(self, problem: str) -> SettingError:
        return SettingError.about("llm_model", self.spec, problem)

    def lost_connection(self, cause: BaseException) -> CallError:
        detail = f"{type(cause).__name__}: {cause}".rstrip(": ")
        # By name, since httpx and httpx2 each have their own classes.
        if type(cause).__name__ not in ("ConnectError", "ConnectTimeout", "ProxyError"):
            return CallError("transient", f"The connection to {self.address} broke ({detail}).")
        source = f"base_url in {PROFILES_FILE}" if self.profile.api else self.address_variable
        return Unreachable(
            "transient",
            f"{self.address} cannot be reached ({detail}). "
            f"Check the network, that the server is running, and {source}.",
        )

    def failure(self, response: Response, options: Options, usage: Usage) -> CallError:
        kind: ErrorKind = "transient"
        message = "The server answered 200, but with no reply from a model."
        if response.failed:
            kind, message = response.verdict(options, self.key_variable)
        return CallError(
            kind,
            message,
            retry_after=response.retry_after,
            usage=usage,
            status=response.status,
            # The model may have run behind a 200 that cannot be read, or a gateway that gave up.
            may_be_billed=response.http_status in (200, 504, 524) and response.status != 429,
            **response.for_the_log,
        )

    def _check_connection_settings(self) -> None:
        if problem := address_problem(self.address):
            raise SettingError(f"{self.address_variable} {problem}")
        if self.key_variable and not self.key:
            needs_real_key = self.official or self.profile.api
            raise self.model_error(
                f"{self.key_variable} is not set. Put the line {self.key_variable}=your-key in "
                "the file .env in the project folder, and start the lab again."
                + ("" if needs_real_key else " If the server needs no key, any word will do.")
            )
        if not (self.key.isascii() and self.key.isprintable()):
            raise self.model_error(
                f"{self.key_variable} holds a character that no key has, such as a curly quote "
                f"or a line break. {how_to_correct(self.key_variable)}"
            )
        for header, value in self.headers.items():
            if not (value and value.isascii() and value.isprintable()):
                raise self.model_error(
                    f"{self.profile.header_variables.get(header, header)} is not set, or holds a "
                    f"character that the header {header} cannot. Set it in .env, and start again."
                )


async def stop_reading_if_huge(response: Any) -> None:
    """Limits a response's bytes once they are decompressed, as a hook of httpx's."""
    if response.request.url.path.endswith(_BATCH_FILES):
        return
    read = response.aiter_bytes

    async def read_some(chunk_size: int | None = None) -> AsyncIterator[bytes]:
        size = 0
        async with aclosing(read(chunk_size)) as chunks:
            async for chunk in chunks:
                yield chunk
                if (size := size + len(chunk)) > LARGEST_RESPONSE_BYTES:
                    break
        await response.aclose()

    response.aiter_bytes = read_some


def cut_off(content: bytes) -> CallError:
    megabytes, start = LARGEST_RESPONSE_BYTES // 10**6, content[:2000].decode(errors="replace")
    return CallError("transient", f"The response was cut off at {megabytes} MB.", raw=start)


def response_from(http: Any) -> Response:
    if len(http.content) > LARGEST_RESPONSE_BYTES and not http.url.path.endswith(_BATCH_FILES):
        raise cut_off(http.content)
    return Response(http.status_code, http.text, dict(http.headers.items()))
