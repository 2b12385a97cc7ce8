"""Runs boto3 from an event loop: one request a call, in a thread, with the raw response."""

import asyncio
import os
import threading
from concurrent.futures import Future
from typing import Any

from llm_bots._base.package import how_to_add
from llm_bots.errors import SettingError
from llm_bots.providers.base import CallError
from llm_bots.providers.remote import CONNECT_SECONDS, LARGEST_RESPONSE_BYTES, Unreachable, cut_off
from llm_bots.providers.response import Response

# A thread cannot be cancelled. After its call's deadline it lingers for at most this long.
READ_SECONDS = 1800


class BotoClient:
    def __init__(self, spec: str) -> None:
        try:
            import boto3
            from botocore.config import Config
            from botocore.exceptions import BotoCoreError
        except ImportError:
            problem = f"boto3 is not installed. {how_to_add('bedrock')}"
            raise SettingError.about("llm_model", spec, problem) from None
        config = Config(
            retries={"total_max_attempts": 1, "mode": "standard"},
            connect_timeout=CONNECT_SECONDS,
            read_timeout=READ_SECONDS,
            max_pool_connections=1000,
        )
        try:
            session = boto3.Session(region_name=os.environ.get("AWS_REGION") or None)
            if not session.region_name:
                problem = "AWS_REGION is not set. Put a line such as AWS_REGION=us-east-1 in .env."
                raise SettingError.about("llm_model", spec, problem)
            self.secrets = _secrets(session, spec)
            self._runtime = session.client("bedrock-runtime", config=config)
            self._catalogue = session.client("bedrock", config=config)
        except BotoCoreError as error:
            raise SettingError.about("llm_model", spec, str(error)) from None
        self._received = threading.local()
        for client in (self._runtime, self._catalogue):
            client.meta.events.register("before-parse", self._keep)
        self._runtime.meta.events.register("before-send", self._send_within_limit)

    async def call(self, method: str, arguments: dict[str, Any]) -> Response:
        outcome: Future[Response] = Future()

        def run() -> None:
            if outcome.set_running_or_notify_cancel():
                try:
                    outcome.set_result(self._call(method, arguments))
                except Exception as error:
                    outcome.set_exception(error)

        # Not an executor: Python waits for those at exit, and the default one has few threads.
        threading.Thread(target=run, name="bedrock", daemon=True).start()
        return await asyncio.wrap_future(outcome)

    async def aclose(self) -> None:
        self._runtime.close()
        self._catalogue.close()

    def _send_within_limit(self, request: Any, **_: Any) -> Any:
        """Sends a request and limits its response, since boto3 would read one of any size."""
        from urllib3.exceptions import HTTPError

        request.stream_output = True
        http = self._runtime._endpoint.http_session.send(request)
        try:
            http._content = http.raw.read(LARGEST_RESPONSE_BYTES + 1)
            if len(http._content) <= LARGEST_RESPONSE_BYTES:
                http.raw.read()  # raises if the body broke off
                return http
        except HTTPError as error:
            raise CallError("transient", str(error)) from None
        http.raw.close()
        raise cut_off(http._content)

    def _keep(self, response_dict: dict[str, Any], **_: Any) -> None:
        self._received.response = Response(
            response_dict["status_code"],
            response_dict["body"].decode(errors="replace"),
            {name.lower(): value for name, value in response_dict["headers"].items()},
        )

    def _call(self, method: str, arguments: dict[str, Any]) -> Response:
        from botocore import exceptions

        client = self._runtime if method == "converse" else self._catalogue
        try:
            getattr(client, method)(**arguments)
        except exceptions.ConnectionError as error:
            raise Unreachable("transient", f"{error}. Check the network and AWS_REGION.") from None
        except (exceptions.HTTPClientError, exceptions.IncompleteReadError) as error:
            raise CallError("transient", str(error)) from None
        except CallError:
            raise
        except Exception as error:
            # With a response in hand, its status and body say more than boto3's error does.
            if not hasattr(self._received, "response"):
                raise CallError("fatal", f"{type(error).__name__}: {error}") from None
        response: Response = self._received.response
        return response


def _secrets(session: Any, spec: str) -> tuple[str, ...]:
    if os.environ.get("AWS_BEARER_TOKEN_BEDROCK"):
        return ()
    if (credentials := session.get_credentials()) is None:
        raise SettingError.about(
            "llm_model",
            spec,
            "there are no AWS credentials. Put AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
            "AWS_BEARER_TOKEN_BEDROCK, or AWS_PROFILE in .env, and start the lab again.",
        )
    frozen = credentials.get_frozen_credentials()
    return (frozen.access_key, frozen.secret_key, frozen.token or "")
