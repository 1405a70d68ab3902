"""All of the client that doesn't wait: tasks, reports, and what to do when Vitto fails."""

import logging
import os
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from multiprocessing.util import Finalize, register_after_fork
from typing import Any, TypedDict
from uuid import uuid4

from vitto.address import DEFAULT_URL
from vitto.client.context import Context, Message, as_items, as_messages
from vitto.client.session import Session, encode
from vitto.errors import InvalidError

FLUSH_SECONDS = 5

_TOPICS = ("task.completed", "outcome.reported", "decision.created", "skill.extracted")

logger = logging.getLogger("vitto.client")


class TaskOptions(TypedDict, total=False):
    task_id: str | None
    scope: str | None
    subject: str | None
    topic: str | None
    k: int
    max_tokens: int


@dataclass
class Task:
    """A task under way. Give `messages` to the model, and then `report` what came of it."""

    id: str
    prompt: str
    context: Context
    _client: Client = field(repr=False)
    _fields: dict[str, Any] = field(repr=False)
    _began: float = field(default_factory=time.perf_counter, repr=False)

    @property
    def messages(self) -> list[Message]:
        """The context and then the prompt, in a new list."""
        return [*self.context.messages, {"role": "user", "content": self.prompt}]

    @property
    def input(self) -> list[Any]:
        """The same for OpenAI's Responses API and Agents SDK."""
        return list(as_items(self.messages))

    def report(
        self,
        output: str | None = None,
        *,
        messages: Iterable[Message] | None = None,
        success: bool | None = None,
        score: float | None = None,
        status: str = "completed",
    ) -> None:
        """Give the output, or all the messages or items of a run with tools. It returns at once.

        `success` is for a result that something other than the agent has checked. `score` is 1 to 10.
        """
        texts = {"prompt": self.prompt, "output": output if messages or output is not None else ""}
        cost, outcome = {"durationMs": (time.perf_counter() - self._began) * 1000}, {"success": success, "score": score}
        event = {"taskId": self.id, "status": status, "cost": cost, "outcome": outcome, **self._fields, **texts}
        self._client.publish("task.completed", messages=as_messages(messages or ()) or None, **event)


class Client:
    def __init__(
        self,
        agent_id: str,
        url: str | None = None,
        token: str | None = None,
        *,
        timeout: float = 2,
        max_queued: int = 10_000,
    ) -> None:
        """`timeout` is the most seconds that a task waits for context. `max_queued` bounds the unsent reports."""
        self.agent_id, self._timeout = agent_id, timeout
        url, token = url or os.environ.get("VITTO_URL") or DEFAULT_URL, token or os.environ.get("VITTO_TOKEN")
        self._new_session = partial(Session, url, token, timeout, max_queued)
        self._sessions, self._closed, self._answered = dict[int, Session](), threading.Event(), set[str]()
        self._open()

    @property
    def lost(self) -> int:
        """How many reports were refused, or dropped from a full queue. The log has the causes."""
        return sum(session.reports.lost for session in self._sessions.values())

    def publish(self, topic: str, /, **event: Any) -> None:
        """Queues any event, with this agent's id and the present time unless it has its own."""
        if topic not in _TOPICS:
            raise InvalidError(f"There is no topic {topic!r}. The topics are {', '.join(_TOPICS)}.")
        timed = {} if topic == "skill.extracted" else {"time": datetime.now(UTC)}  # each time would be a new version
        self._session.reports.add(topic, encode({"agentId": self.agent_id} | timed | event))

    def report_outcome(
        self,
        task_id: str,
        success: bool,
        *,
        scope: str | None = None,
        score: float | None = None,
        correction: str | None = None,
    ) -> None:
        """For a result that is checked later. `scope` must be the task's."""
        self.publish(
            "outcome.reported", taskId=task_id, success=success, scope=scope, score=score, correction=correction
        )

    def report_decision(
        self,
        question: str,
        chosen: str,
        *,
        reasoning: str | None = None,
        options: Sequence[str] | None = None,
        confidence: float | None = None,
        scope: str | None = None,
    ) -> str:
        """Returns the decision's id."""
        decision_id, told = uuid4().hex, {"reasoning": reasoning, "options": options, "confidence": confidence}
        self.publish("decision.created", decisionId=decision_id, question=question, chosen=chosen, scope=scope, **told)
        return decision_id

    @property
    def _session(self) -> Session:
        """A forked process has none of its parent's threads."""
        return self._sessions.get(os.getpid()) or self._open()

    def _open(self) -> Session:
        new = self._new_session()
        if (session := self._sessions.setdefault(os.getpid(), new)) is new:
            _close_at_exit(session, os.getpid())
            register_after_fork(session, partial(_close_at_exit, pid=os.getpid()))
        else:
            new.close(0)
        return session

    def _begin(self, prompt: str, options: TaskOptions, is_test: bool = False) -> tuple[Task, Future[Context]]:
        """A test names no task, so that it is never held out."""
        task_id, limits = options.get("task_id") or uuid4().hex, {key: options.get(key) for key in ("k", "max_tokens")}
        fields = {key: options.get(key) for key in ("scope", "subject", "topic")}
        request = {"agentId": self.agent_id, "prompt": prompt, "scope": fields["scope"], **limits}
        asking = self._session.context(request if is_test else request | {"taskId": task_id})
        return Task(task_id, prompt, Context(), self, fields | ({"type": "training-eval"} if is_test else {})), asking

    @contextmanager
    def _carrying_on(self, task: Task | None = None) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            without = self._session.failed(error)
            if task is not None:
                task.context = without

    def _evaluations(self, requested: list[Any]) -> Iterator[tuple[Task, Future[Context]]]:
        for request in (request for request in requested if request["taskId"] not in self._answered):
            self._answered.add(request["taskId"])
            yield self._begin(request["prompt"], {"task_id": request["taskId"], "scope": request["scope"]}, True)

    @contextmanager
    def _evaluating(self, task: Task) -> Iterator[None]:
        try:
            yield
        except Exception:
            logger.exception("The evaluation %s failed.", task.id)
            task.report(status="failed")

    def _close(self) -> None:
        self._closed.set()
        self._session.close(FLUSH_SECONDS)


def _close_at_exit(session: Session, pid: int) -> None:
    """A worker of multiprocessing skips `atexit`. A fork server's also forgets what its imports registered here."""
    if pid == os.getpid():
        Finalize(None, session.close, [FLUSH_SECONDS], exitpriority=0)
