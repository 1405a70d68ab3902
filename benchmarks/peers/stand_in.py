"""A model on loopback that gives Vitto and each peer the shortest way to keep a record, and notes every call."""

import json
import re
import time
from functools import cache
from typing import Any

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from tests.model_server import Call, ModelServer, _Handler, grades

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"

_Reply = str | tuple[str, dict[str, Any]]  # a text, or a tool and its arguments


def tagged(prompt: str, number: int) -> str:
    """The tag tells the stand-in which record a call is about."""
    return f"{prompt} (case {number})"


class StandIn(ModelServer):
    """`lessons[n]` is what a peer is told to remember of record `n`. Each reply takes `seconds`."""

    def __init__(self, lessons: list[str]) -> None:
        super().__init__(lambda _call: "")
        self._http.RequestHandlerClass = _KeepAlive
        self.lessons, self.seconds = lessons, 0.0
        self._noted: list[tuple[float, dict[str, Any]]] = []

    def between(self, start: float, end: float) -> list[dict[str, Any]]:
        """The requests that came between two readings of `time.time()`."""
        return [body for came, body in self._noted if start < came <= end]

    def answer(self, call: Call) -> tuple[int, dict[str, Any]]:
        self._noted.append((time.time(), call.body))
        time.sleep(self.seconds)
        status, document = super().answer(call)
        [choice], reply = document["choices"], self._reply(call.body)
        if isinstance(reply, str):
            choice["message"]["content"] = reply
        else:
            function = {"name": reply[0], "arguments": json.dumps(reply[1])}
            tool_call = {"id": f"call_{len(self.calls)}", "type": "function", "function": function}
            choice["message"] |= {"content": None, "tool_calls": [tool_call]}
            choice["finish_reason"] = "tool_calls"
        return status, document

    def _reply(self, body: dict[str, Any]) -> _Reply:
        if "codeQuality" in str(body.get("response_format")):
            return grades(9)
        shown = "\n".join(_content(message) for message in body["messages"])
        number = int(re.findall(r"\(case (\d+)\)", shown)[-1])
        lesson, tools = self.lessons[number], {tool["function"]["name"] for tool in body.get("tools", [])}
        if not tools:  # mem0, which drops a repeat by itself
            return json.dumps({"memory": [{"id": "0", "text": lesson, "attributed_to": "assistant"}]})
        if "Memory" in tools:  # LangMem
            return "Nothing is new." if _title(lesson) in shown else ("Memory", {"content": lesson})
        if "add_skill" in tools:
            return _manage_skills(lesson, [_content(each) for each in body["messages"] if each["role"] == "tool"])
        reflection = {"reasoning": tagged("It is right.", number), "correct_approach": "The same."}
        return "final_result", reflection | {"key_insight": lesson}


def _manage_skills(lesson: str, results: list[str]) -> _Reply:
    """As ACE's prompt asks: search first, and add only what is new."""
    if not results:
        return "search_skills", {"query": lesson}
    if len(results) == 1 and _title(lesson) not in results[0]:
        return "add_skill", {"section": "context", "issue": "A word problem", "keywords": ["math"], "insight": lesson}
    return "final_result", {"reasoning": "Done."}


def _title(lesson: str) -> str:
    """Its opening, which no quoting changes."""
    return lesson[: lesson.index(":") + 1]


def prompt_tokens(body: dict[str, Any]) -> int:
    """Of all that a provider bills as input: messages, earlier tool calls, tools and the reply's schema."""
    structures = [body.get("tools"), body.get("response_format"), *(m.get("tool_calls") for m in body["messages"])]
    texts = [*map(_content, body["messages"]), *map(json.dumps, filter(None, structures))]
    return sum(_tokens(paragraph) for text in texts for paragraph in re.split(r"(?=\n\n)", text))


def _content(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part["text"] for part in content)


@cache
def _tokens(text: str) -> int:
    return len(_tokenizer().encode(text, add_special_tokens=False))


@cache
def _tokenizer() -> Tokenizer:
    return Tokenizer.from_file(hf_hub_download(TOKENIZER, "tokenizer.json"))


class _KeepAlive(_Handler):
    """As a provider does, so that nobody pays for a connection with each call."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def end_headers(self) -> None:
        # ACE runs each step on a new event loop, and loses the record if a connection of the last one is still open.
        if "pydantic-ai" in self.headers.get("user-agent", ""):
            self.send_header("connection", "close")
        super().end_headers()
