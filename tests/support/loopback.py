"""A fake model server on this computer. It speaks each API and variant in `dialects`.

    with Loopback(answer=lambda call: {"offer": 40}, latency=0.1) as server:
        os.environ.update(server.env)

`answer(call)` runs in the request's own thread. It returns a dict (sent as JSON text), a str,
None (a valid answer to the schema), a `Completion`, or one of the faults below.
With `field_by_label`, it can answer by field names where the lab has sent keys of its own.
A model whose name starts with `no-such` is unknown, and a key other than `server.key` is refused.
"""

import json
import math
import re
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from tests.support.dialects import Anthropic, Bedrock, Ollama, OpenAI, dialect_of, text_of

KEY = "sk-loopback-0123456789abcdef"


@dataclass(frozen=True)
class Call:
    api: str
    path: str
    model: str
    body: dict
    #: With lower-case names.
    headers: dict
    schema: dict | None
    #: By `time.monotonic()`.
    received_at: float

    @property
    def messages(self):
        return self.body.get("messages") or self.body["input"]

    @property
    def text(self):
        """Without the marks for bold, so that a test can look for a sentence. `body` has them."""
        contents = [self.body.get("system"), *(each["content"] for each in self.messages)]
        return "\n\n".join(filter(None, map(text_of, contents))).replace("**", "")

    @property
    def last_message(self):
        return text_of(self.messages[-1]["content"]).replace("**", "")


@dataclass(frozen=True)
class Completion:
    """A reply in detail. Counts left out are a quarter of the characters."""

    text: dict | str | None = None
    stop: str = "complete"
    thinking: str = ""
    category: str = ""
    model: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    #: Further fields of the response's body, which are merged into the usual ones.
    extra: dict = field(default_factory=dict)
    #: For each token of the text, its alternatives' probabilities. The first is the token itself.
    tokens: list | None = None


@dataclass(frozen=True)
class Refusal(Completion):
    text: str = ""
    stop: str = "refused"


@dataclass(frozen=True)
class Truncated(Completion):
    text: str = '{"cut short'
    stop: str = "truncated"


@dataclass(frozen=True)
class Status:
    """An HTTP status. A str is worded as the API's own error; a dict or list is sent as it is."""

    code: int
    body: dict | list | str = "The loopback server was told to fail."
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Garbage:
    """A 200 that is not the API's JSON."""

    body: bytes | str = b"<html><body>Sign in to the campus network</body></html>"
    content_type: str = "text/html"


class Hang:
    """No response until the server stops."""


class Drip:
    """A response that never ends, a byte at a time."""


class BreakOff:
    """A 200 whose body stops halfway."""


class Endless:
    """A 200 of 50 MB."""


class Drop:
    """The connection closes with no response."""


def valid_answer(schema):
    """The first choice, or the middle of the range, for each field."""
    if schema is None:
        return {}
    if "anyOf" in schema:
        return valid_answer(next(each for each in schema["anyOf"] if each.get("type") != "null"))
    if "enum" in schema:
        return next(each for each in schema["enum"] if each is not None)
    kind = schema["type"]
    if isinstance(kind, list):
        kind = next(each for each in kind if each != "null")
    if kind == "object":
        return {name: valid_answer(inner) for name, inner in schema["properties"].items()}
    if kind in ("integer", "number"):
        low, high = _bound(schema, "minimum"), _bound(schema, "maximum")
        if low is None or high is None:
            middle = next(each for each in (low, high, 1) if each is not None)
        else:
            middle = (low + high) / 2
        return int(middle) if kind == "integer" or middle == int(middle) else middle
    if kind == "string":
        return "From the loopback server."[: int(_bound(schema, "maxLength") or 100)]
    return {"boolean": True, "array": []}[kind]


def _bound(schema, keyword):
    # Providers move the bounds that a server refuses into the description.
    _, found, rest = schema.get("description", "").rpartition(f"{keyword}: ")
    described = float(rest.split(",")[0].rstrip(")")) if found else None
    return schema.get(keyword, described)


class Loopback:
    def __init__(self, answer=None, latency=0, key=KEY, field_by_label=None):
        self.answer = answer
        #: These fields have their own names in `call.schema`, and in a dict that answers it.
        self.field_by_label = field_by_label or {}
        self.latency = latency
        #: None lets anyone in.
        self.key = key
        #: The completion calls that had the right key, in order of arrival.
        self.calls = []
        #: (method, path, headers) of every request.
        self.requests = []
        #: `look_up(path)` may return a dict of further facts about a model, or a fault.
        self.look_up = None
        self.most_at_once = 0
        self._at_once = 0
        self._lock = threading.Lock()
        self._stopping = threading.Event()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.loopback = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def env(self):
        return {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": self.key or KEY,
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": self.key or KEY,
        }

    def _outcome_by_names(self, call):
        if not (self.field_by_label and call.schema):
            return self._outcome(call)
        names = {}
        for key, label in re.findall(r'^"(\w+)" \((.*)\): ', call.text, re.MULTILINE):
            if name := self.field_by_label.get(label):
                names |= {key: name, f"{key}_explanation": f"{name}_explanation"}
        properties = _renamed(call.schema["properties"], names)
        outcome = self._outcome(replace(call, schema=call.schema | {"properties": properties}))
        keys = {name: key for key, name in names.items()}
        return _renamed(outcome, keys) if isinstance(outcome, dict) else outcome

    def _outcome(self, call):
        with self._lock:
            self.calls.append(call)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            self._stopping.wait(self.latency)
            if call.model.startswith("no-such"):
                return Status(404, f"model: {call.model} does not exist")
            return self.answer(call) if self.answer else None
        except Exception:
            traceback.print_exc()
            return Status(400, f"The test's answer() raised: {traceback.format_exc()}")
        finally:
            with self._lock:
                self._at_once -= 1


def _renamed(members, names):
    return {names.get(name, name): value for name, value in members.items()}


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024
    block_on_close = False


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):  # clients give up, and tests kill them
            super().handle()

    def do_GET(self):
        self._serve({})

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        content = self.rfile.read(length)
        if len(content) == length:
            self._serve(json.loads(content))

    def _serve(self, body):
        loopback, path = self.server.loopback, unquote(urlsplit(self.path).path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        loopback.requests.append((self.command, path, headers))
        completing = dialect_of(path)
        dialect = completing or (Anthropic if "anthropic-version" in headers else OpenAI)
        dialect = Ollama if path in ("/api/show", "/api/tags") else dialect
        dialect = Bedrock if "x-amz-date" in headers else dialect
        given = headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")
        is_open = dialect in (Ollama, Bedrock) or path.startswith("/lmstudio/")
        if loopback.key and given != loopback.key and not is_open:
            outcome = Status(401, f"Incorrect API key provided: {given}")
        elif completing:
            model = body.get("model") or path.removeprefix("/model/").removesuffix("/converse")
            call = Call(
                dialect.name, path, model, body, headers, dialect.schema(body), time.monotonic()
            )
            objection = hasattr(dialect, "objection") and dialect.objection(body)
            outcome = Status(*objection) if objection else loopback._outcome_by_names(call)
            if outcome is None or isinstance(outcome, dict | str):
                outcome = Completion(outcome)
            if isinstance(outcome, Completion):
                reply = dialect.reply(_filled_in(outcome, call))
                if outcome.tokens and body.get("logprobs"):
                    dialect.add_logprobs(reply, [*map(_logprobs, outcome.tokens)])
                outcome = Status(200, _merged(reply, outcome.extra))
        else:
            outcome = (loopback.look_up and loopback.look_up(path)) or {}
            if isinstance(outcome, dict):
                outcome = _about_model(dialect, path, body, outcome)
        self._send(outcome() if isinstance(outcome, type) else outcome, dialect)

    def _send(self, outcome, dialect):
        stopping = self.server.loopback._stopping
        if isinstance(outcome, Status):
            body = outcome.body
            body = dialect.error(outcome.code, body) if isinstance(body, str) else body
            headers = {"Content-Type": "application/json", **outcome.headers}
            self._write(outcome.code, headers, json.dumps(body).encode())
            return
        if isinstance(outcome, Garbage):
            body = outcome.body.encode() if isinstance(outcome.body, str) else outcome.body
            self._write(200, {"Content-Type": outcome.content_type}, body)
            return
        self.close_connection = True
        if isinstance(outcome, Hang):
            stopping.wait()
        elif isinstance(outcome, BreakOff):
            self._write(200, {"Content-Type": "application/json", "Content-Length": 900}, b'{"id":')
        elif isinstance(outcome, Endless):
            self._write(200, {"Content-Type": "application/json", "Content-Length": 5 * 10**7}, b"")
            for _ in range(500):
                self.wfile.write(b" " * 10**5)
        elif isinstance(outcome, Drip):
            self._write(200, {"Content-Type": "application/json", "Content-Length": 10**6}, b"")
            while not stopping.wait(0.05):
                self.wfile.write(b" ")

    def _write(self, status, headers, content):
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)


def _merged(body, extra):
    return body | {k: body[k] | v if isinstance(body.get(k), dict) else v for k, v in extra.items()}


def _logprobs(chances):
    listed = [{"token": token, "logprob": math.log(chance)} for token, chance in chances.items()]
    return listed[0] | {"top_logprobs": sorted(listed, key=lambda each: -each["logprob"])[:20]}


def _filled_in(said, call):
    if said.tokens:
        said = replace(said, text="".join(next(iter(chances)) for chances in said.tokens))
    text = valid_answer(call.schema) if said.text is None else said.text
    text = text if isinstance(text, str) else json.dumps(text)
    read, written = said.input_tokens, said.output_tokens
    return replace(
        said,
        text=text,
        model=said.model or call.model,
        input_tokens=len(call.text) // 4 + 1 if read is None else read,
        output_tokens=len(text) // 4 + 1 + said.reasoning_tokens if written is None else written,
    )


def _about_model(dialect, path, body, facts):
    name = body.get("model") or re.sub(r".*?(models|profiles)(/|$)", "", path, count=1)
    if not name:
        return Status(200, {"object": "list", "data": [], "models": [], **facts})
    if name.startswith("no-such"):
        return Status(404, f"model: {name} does not exist")
    if dialect is Ollama:
        window = {"general.architecture": "llama", "llama.context_length": 131072}
        return Status(200, {"model_info": window, "capabilities": ["completion"], **facts})
    return Status(200, {"id": name, "object": "model", "lifecycle": "active", **facts})
