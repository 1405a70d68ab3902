"""A scripted model provider on loopback, which keeps its own bill.

It speaks OpenAI's protocol, and enough of Anthropic's and Gemini's for one reply.
"""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PRICE = "2,10"  # dollars per million tokens, in and out
_INPUT, _OUTPUT = (Decimal(part) / 10**6 for part in PRICE.split(","))


@dataclass
class Call:
    path: str
    headers: dict
    body: dict
    cost: Decimal = Decimal(0)

    @property
    def text(self):
        """All that the model is shown, on OpenAI's protocol."""
        return "\n".join(message["content"] for message in self.body["messages"])


@dataclass
class Reply:
    content: str | None = ""
    finish: str = "stop"
    reasoning: str | None = None
    tokens: int | None = None  # by default, one for every three characters
    usage: bool = True


@dataclass
class Failure:
    status: int | None  # None hangs up
    message: str = "Something went wrong."
    code: str | None = None
    retry_after: str | None = None


def grades(score, **changes):
    named = dict.fromkeys(["correctness", "completeness", "conventions"], score)
    return json.dumps({"reason": f"It deserves {score}.", **named, "codeQuality": None} | changes)


def as_marked(call):
    """Scores a text that says `worth 3` at 3, and any other at 9."""
    mark = re.search(r"worth (\d+)", json.dumps(call.body))
    return grades(int(mark[1]) if mark else 9)


def asked_for(call):
    """Which of Vitto's questions a call is, going by the JSON that it asks for."""
    last = call.body["messages"][-1]["content"].rpartition("alone:")[2]
    kinds = {"correctness": "grades", "questions": "questions", "relation": "relation", "pattern": "pattern"}
    return next((kind for word, kind in (kinds | {"type": "sorting"}).items() if f'"{word}"' in last), "completion")


def replying(**replies):
    """A script with a reply for each kind of question: a text, JSON, or a function of the call."""
    known = {
        "grades": as_marked,
        "sorting": {"type": "knowledge", "prompt": None, "output": None},
        "questions": {"questions": []},
        "relation": {"reason": "They differ.", "relation": "unrelated"},
        "pattern": {"pattern": "When you count rows, name the table and use count(*)."},
        "completion": "Done.",
    } | replies

    def script(call):
        reply = known[asked_for(call)]
        reply = reply(call) if callable(reply) else reply
        return json.dumps(reply) if isinstance(reply, dict) else reply

    return script


class ModelServer:
    """`script` takes a `Call`, and returns the reply's text, a `Reply` or a `Failure`."""

    def __init__(self, script=as_marked):
        self.script, self.calls = script, []
        self._http = _Http(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    @property
    def settings(self):
        """For the test driver."""
        return {"models": "judge", "model_base_url": f"{self.url}/v1", "model_price": PRICE}

    @property
    def environment(self):
        return {f"VITTO_{name.upper()}": value for name, value in self.settings.items()}

    @property
    def bill(self):
        """In dollars. A call is billed whether or not its caller lives to read the reply."""
        return float(sum(call.cost for call in self.calls))

    def asked(self, kind):
        return [call for call in self.calls if asked_for(call) == kind]

    def answer(self, call):
        self.calls.append(call)
        input_tokens = len(json.dumps(call.body.get("messages") or call.body["contents"])) // 3
        reply = self.script(call)
        if isinstance(reply, Failure):
            call.cost = input_tokens * _INPUT if (reply.status or 500) >= 500 else Decimal(0)
            error = {"message": reply.message, "type": "error", "code": reply.code or reply.status}
            return reply.status, {"type": "error", "error": error, "retry-after": reply.retry_after}
        reply = Reply(reply) if isinstance(reply, str) else reply
        output_tokens = reply.tokens or len(reply.content or "") // 3 + 1
        call.cost = input_tokens * _INPUT + output_tokens * _OUTPUT
        protocol = _gemini if "contents" in call.body else _anthropic if call.path.endswith("/messages") else _openai
        return 200, protocol(call, reply, input_tokens, output_tokens)


def _openai(call, reply, input_tokens, output_tokens):
    message = {"role": "assistant", "content": reply.content, "reasoning_content": reply.reasoning}
    usage = {"prompt_tokens": input_tokens, "completion_tokens": output_tokens}
    return {
        "id": "1",
        "object": "chat.completion",
        "created": 1,
        "model": call.body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": reply.finish}],
        "usage": usage | {"total_tokens": input_tokens + output_tokens} if reply.usage else None,
    }


def _anthropic(call, reply, input_tokens, output_tokens):
    thoughts = [{"type": "thinking", "thinking": reply.reasoning, "signature": "x"}] if reply.reasoning else []
    return {
        "id": "1",
        "type": "message",
        "role": "assistant",
        "model": call.body["model"],
        "content": thoughts + ([{"type": "text", "text": reply.content}] if reply.content else []),
        "stop_reason": {"stop": "end_turn", "length": "max_tokens"}[reply.finish],
        "usage": {"input_tokens": input_tokens, "output_tokens": output_tokens},
    }


def _gemini(call, reply, input_tokens, output_tokens):
    """Gemini counts thoughts apart from the reply."""
    thoughts = output_tokens - 1 if reply.reasoning else 0
    content = {"role": "model"} | ({"parts": [{"text": reply.content}]} if reply.content else {})
    return {
        "candidates": [{"content": content, "finishReason": {"stop": "STOP", "length": "MAX_TOKENS"}[reply.finish]}],
        "usageMetadata": {
            "promptTokenCount": input_tokens,
            "candidatesTokenCount": output_tokens - thoughts,
            "thoughtsTokenCount": thoughts,
            "totalTokenCount": input_tokens + output_tokens,
        },
    }


class _Http(ThreadingHTTPServer):
    request_queue_size = 256
    block_on_close = False


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        with suppress(OSError, json.JSONDecodeError):  # the caller was killed
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            headers = {name.lower(): value for name, value in self.headers.items()}
            status, document = self.server.owner.answer(Call(self.path, headers, body))
            if status is not None:
                self.send_response(status)
                if wait := document.pop("retry-after", None):
                    self.send_header("retry-after", wait)
                raw = json.dumps(document).encode()
                self.send_header("content-type", "application/json")
                self.send_header("content-length", str(len(raw)))
                self.end_headers()
                self.wfile.write(raw)

    def log_message(self, *_):
        pass
