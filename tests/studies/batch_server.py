"""Adds OpenAI's and Anthropic's batch routes to the loopback server."""

import json
from datetime import UTC, datetime
from email import message_from_bytes
from urllib.parse import urlsplit

from tests.support.dialects import Anthropic, OpenAI
from tests.support.loopback import Call, Completion, Drop, Garbage, Status, _filled_in, _Handler

#: From `answer`: the batch ran out of time before this call.
EXPIRED = object()


class Batches:
    def __init__(self, loopback, answer):
        self.answer = answer
        #: The requests of each batch that was created, in order.
        self.submitted = []
        #: No batch ends while this is set.
        self.is_held = False
        #: So many batches are created with no answer to the client.
        self.unconfirmed = 0
        self.polls = 0
        self._batches, self._files = {}, {}
        batches = self

        class Handler(_Handler):
            def do_GET(self):
                batches._serve(self, super().do_GET)

            def do_POST(self):
                batches._serve(self, super().do_POST)

        loopback._server.RequestHandlerClass = Handler

    def _serve(self, handler, otherwise):
        path = urlsplit(handler.path).path
        if "/batches" not in path and "/files" not in path:
            return otherwise()
        dialect = Anthropic if "/messages/" in path else OpenAI
        content = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        parts = path.replace("/messages", "").split("/")[2:]
        match handler.command, parts:
            case "POST", ["files"]:
                outcome = self._upload(handler.headers["Content-Type"], content)
            case "POST", ["batches"]:
                outcome = self._create(dialect, json.loads(content))
            case "GET", ["batches"]:
                outcome = Status(200, {"data": list(self._batches.values())})
            case "GET", ["batches", name]:
                self.polls += 1
                ended = {"status": "completed", "processing_status": "ended"}
                outcome = Status(200, self._batches[name] | ({} if self.is_held else ended))
            case "GET", ["batches", name, "results"] | ["files", name, "content"]:
                outcome = Garbage(self._files[name], "application/x-jsonl")
        return handler._send(outcome, dialect)

    def _upload(self, content_type, content):
        form = message_from_bytes(f"Content-Type: {content_type}\r\n\r\n".encode() + content)
        parts = {
            part.get_param("name", header="content-disposition"): part.get_payload(decode=True)
            for part in form.get_payload()
        }
        assert parts["purpose"] == b"batch"
        name = f"file-{len(self._files)}"
        self._files[name] = parts["file"]
        return Status(200, {"id": name, "object": "file"})

    def _create(self, dialect, body):
        if dialect is OpenAI:
            lines = [json.loads(line) for line in self._files[body["input_file_id"]].splitlines()]
            assert {line["url"] for line in lines} == {body["endpoint"]} == {"/v1/chat/completions"}
            requests = {line["custom_id"]: line["body"] for line in lines}
        else:
            requests = {each["custom_id"]: each["params"] for each in body["requests"]}
        self.submitted.append(list(requests.values()))
        name = f"batch_{len(self._batches)}"
        results = [{"custom_id": key, **self._result(dialect, b)} for key, b in requests.items()]
        # Neither provider keeps the order.
        self._files[name] = "".join(json.dumps(result) + "\n" for result in reversed(results))
        self._batches[name] = {
            "id": name,
            "status": "in_progress",
            "processing_status": "in_progress",
            "output_file_id": name,
            "metadata": body.get("metadata"),
            "created_at": datetime.now(UTC).isoformat(),
            "request_counts": {"processing": len(requests)},
        }
        if self.unconfirmed:
            self.unconfirmed -= 1
            return Drop()
        return Status(200, self._batches[name])

    def _result(self, dialect, body):
        call = Call(dialect.name, "", body["model"], body, {}, dialect.schema(body), 0)
        said = self.answer(call)
        if said is EXPIRED:
            expired = {"response": None, "error": {"code": "batch_expired"}}
            return expired if dialect is OpenAI else {"result": {"type": "expired"}}
        if isinstance(said, Status):
            error = dialect.error(said.code, said.body)
            failed = {"response": {"status_code": said.code, "body": error}}
            return failed if dialect is OpenAI else {"result": {"type": "errored", "error": error}}
        reply = dialect.reply(
            _filled_in(Completion(said, input_tokens=1000, output_tokens=100), call)
        )
        if dialect is OpenAI:
            return {"response": {"status_code": 200, "body": reply}, "error": None}
        return {"result": {"type": "succeeded", "message": reply}}
