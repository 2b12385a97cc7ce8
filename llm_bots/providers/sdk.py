"""Calls through the openai and anthropic SDKs, which are built alike."""

import importlib
from functools import cached_property
from ssl import SSLContext
from typing import Any

from llm_bots._base.long_lived import import_for_good
from llm_bots.providers.remote import (
    CONNECT_SECONDS,
    RemoteProvider,
    response_from,
    stop_reading_if_huge,
)
from llm_bots.providers.response import Response

_PLAIN_HEADERS = frozenset(
    {"host", "accept", "accept-encoding", "connection", "content-length", "content-type"}
    | {"user-agent", "anthropic-version"}
)


class SdkProvider(RemoteProvider):
    #: The name of the SDK's asynchronous client. The SDK's module is named as the prefix.
    client_class: str

    @cached_property
    def _certificates(self) -> SSLContext:
        """Loads the certificates once for all lanes, as that is most of a new client's cost."""
        import httpx2

        return httpx2.create_ssl_context(trust_env=not self.on_this_computer)

    def make_client(self) -> Any:
        sdk = import_for_good(self.prefix)
        import httpx2

        http_client = sdk.DefaultAsyncHttpxClient(
            # A redirect would carry x-api-key to whichever host it names.
            follow_redirects=False,
            trust_env=not self.on_this_computer,
            verify=self._certificates,
            event_hooks={"request": [self._set_headers], "response": [stop_reading_if_huge]},
        )
        return getattr(sdk, self.client_class)(
            # Never empty, or the SDK would look for a key of its own accord.
            api_key=self.key or "none",
            base_url=self.address,
            # The SDK's retries are not logged, and can buy a reply twice.
            max_retries=0,
            # `Models` sets the deadline of the whole call.
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            http_client=http_client,
        )

    async def send(self, path: str, body: dict[str, Any] | None = None) -> Response:
        with self._clients.lane() as lane:
            return await self._send_by(await self.client(lane), self.address + path, body)

    async def _send_by(self, client: Any, url: str, body: dict[str, Any] | None) -> Response:
        import httpx2

        sdk = importlib.import_module(self.prefix)
        # The untyped methods give the body as it came, which the log keeps, and they do not
        # import the SDK's thousands of types on the event loop.
        try:
            if body is None:
                response = await client.get(url, cast_to=httpx2.Response)
            else:
                response = await client.post(url, cast_to=httpx2.Response, body=body)
        except sdk.APIStatusError as error:
            response = error.response
        except sdk.APIConnectionError as error:
            raise self.lost_connection(error.__cause__ or error) from None
        return response_from(response)

    async def _set_headers(self, request: Any) -> None:
        if self.profile.api:
            # An SDK takes headers from the environment that are meant for its own service.
            for header in set(request.headers) - _PLAIN_HEADERS:
                del request.headers[header]
            request.headers.update(self.key_headers() if self.key else {})
        if self.headers:
            request.headers.update(self.headers)
