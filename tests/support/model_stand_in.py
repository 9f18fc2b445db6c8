"""A scripted model on loopback that speaks OpenAI's chat completions, Anthropic's messages and Gemini's API.

    with ModelStandIn(["first answer", Failure(429, retry_after=0), Reply("late", hold=gate)]) as model:
        ... model.config (a ModelConfig), model.settings (the same for config.json), model.requests[0].text

The script is a list, whose last entry repeats, or a function from the Request to an entry. An entry is text,
a dict or list (sent as JSON text), a Reply or a Failure.
"""

import base64
import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from paws_schemas.config import ModelConfig

INPUT_TOKENS, OUTPUT_TOKENS = 70, 30
TOKENS = INPUT_TOKENS + OUTPUT_TOKENS


@dataclass
class Reply:
    text: str
    finish: str = "stop"
    """`stop`, `length` or `refusal`."""
    hold: threading.Event | None = None
    """The reply is not sent until this is set."""


@dataclass
class Failure:
    status: int
    message: str = "Scripted failure"
    retry_after: float | None = None
    body: dict | str | None = None
    """Sent in place of the usual error."""


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def turns(self):
        """(role, text) pairs, whichever provider was spoken to."""
        system = self.body.get("system") or self.body.get("systemInstruction", {}).get("parts")
        turns = [("system", _text_of(system))] if system else []
        for message in self._messages:
            role = {"model": "assistant", "developer": "system"}.get(message["role"], message["role"])
            turns.append((role, _text_of(message.get("content") or message.get("parts") or "")))
        return turns

    @property
    def text(self):
        return "\n".join(text for _, text in self.turns)

    @property
    def pictures(self):
        found = []
        for message in self._messages:
            parts = message.get("content") or message.get("parts")
            for part in parts if isinstance(parts, list) else []:
                holder = part.get("image_url") or part.get("source") or part.get("inlineData")
                if holder:
                    found.append(base64.urlsafe_b64decode((holder.get("data") or holder["url"]).split(",")[-1]))
        return found

    @property
    def _messages(self):
        return self.body.get("messages") or self.body.get("contents")


class ModelStandIn:
    def __init__(self, script=("OK",)):
        self.script = script
        self.requests = []
        self._arrived = threading.Condition()
        self._holds = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.origin}/v1"
        self.settings = {"model": "openai:stand-in", "baseUrl": self.url}
        self.config = ModelConfig.model_validate(self.settings)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        for hold in self._holds:
            hold.set()
        self._server.shutdown()
        self._server.server_close()

    def wait_for_requests(self, count=1, seconds=60):
        """Blocks: from async code, call it in a thread."""
        with self._arrived:
            assert self._arrived.wait_for(lambda: len(self.requests) >= count, seconds), "the model was not asked"

    def answer(self, request):
        with self._arrived:
            position = len(self.requests)
            self.requests.append(request)
            self._arrived.notify_all()
        entry = self.script(request) if callable(self.script) else self.script[min(position, len(self.script) - 1)]
        if isinstance(entry, dict | list):
            entry = json.dumps(entry)
        if isinstance(entry, str):
            return Reply(entry)
        if isinstance(entry, Reply) and entry.hold:
            self._holds.append(entry.hold)
            entry.hold.wait(300)
        return entry


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        entry = self.server.stand_in.answer(Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        if isinstance(entry, Failure):
            status, answer = entry.status, entry.body or {"error": {"message": entry.message, "code": entry.status}}
        else:
            dialect = _gemini if ":generate" in self.path else _anthropic if "/messages" in self.path else _openai
            status, answer = 200, dialect(entry)
        data = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        # The caller may have given up on a held reply.
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "text/html" if isinstance(answer, str) else "application/json")
            self.send_header("Content-Length", str(len(data)))
            if isinstance(entry, Failure) and entry.retry_after is not None:
                self.send_header("Retry-After", f"{entry.retry_after:g}")
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


def _text_of(content):
    return content if isinstance(content, str) else "\n".join(part["text"] for part in content if "text" in part)


def _openai(reply):
    refused = reply.finish == "refusal"
    message = {"role": "assistant", "refusal" if refused else "content": reply.text}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": "stand-in",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop" if refused else reply.finish}],
        "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS, "total_tokens": TOKENS},
    }


def _anthropic(reply):
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "stand-in",
        "content": [{"type": "text", "text": reply.text}],
        "stop_reason": {"stop": "end_turn", "length": "max_tokens", "refusal": "refusal"}[reply.finish],
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    }


def _gemini(reply):
    finish = {"stop": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}[reply.finish]
    return {
        "candidates": [{"content": {"role": "model", "parts": [{"text": reply.text}]}, "finishReason": finish}],
        "modelVersion": "stand-in",
        "usageMetadata": {
            "promptTokenCount": INPUT_TOKENS,
            "candidatesTokenCount": OUTPUT_TOKENS,
            "totalTokenCount": TOKENS,
        },
    }
