"""An agent's side of Vitto. The two clients differ only in how they wait."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Self, Unpack

from vitto.client.base import FLUSH_SECONDS, Client, Task, TaskOptions
from vitto.client.context import Context

POLL_SECONDS = 1


class Vitto(Client):
    """Make one for each agent, and share it between threads. Nothing that Vitto does makes it raise."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self, prompt: str, **options: Unpack[TaskOptions]) -> Task:
        """Gets the context for a task, or none if Vitto is slow or down."""
        return self._with_context(*self._begin(prompt, options))

    def serve_evaluations(self, answer: Callable[[Task], str | None]) -> None:
        """Has `answer` do each task that `vitto evaluate` sends this agent, until the client is closed."""
        while not self._closed.is_set():
            requested = []
            with self._carrying_on():
                requested = self._result(self._session.requested(self.agent_id))
            for begun in self._evaluations(requested):
                with self._evaluating(task := self._with_context(*begun)):
                    task.report(answer(task))
            self._closed.wait(POLL_SECONDS)

    def flush(self, timeout: float = FLUSH_SECONDS) -> bool:
        """Says whether all reports were sent in time."""
        return self._session.reports.flush(timeout)

    def close(self) -> None:
        """Flushes. It is called at exit too."""
        self._close()

    def _with_context(self, task: Task, asking: Future[Context]) -> Task:
        with self._carrying_on(task):
            task.context = self._result(asking)
        return task

    def _result[T](self, future: Future[T]) -> T:
        return future.result(self._timeout)


class AsyncVitto(Client):
    """`Vitto` for asyncio. Reporting needs no `await`, since it never waits."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def start(self, prompt: str, **options: Unpack[TaskOptions]) -> Task:
        return await self._with_context(*self._begin(prompt, options))

    async def serve_evaluations(self, answer: Callable[[Task], Awaitable[str | None]]) -> None:
        while not self._closed.is_set():
            requested = []
            with self._carrying_on():
                requested = await self._result(self._session.requested(self.agent_id))
            for begun in self._evaluations(requested):
                with self._evaluating(task := await self._with_context(*begun)):
                    task.report(await answer(task))
            await asyncio.sleep(POLL_SECONDS)

    async def flush(self, timeout: float = FLUSH_SECONDS) -> bool:
        return await asyncio.to_thread(self._session.reports.flush, timeout)

    async def close(self) -> None:
        await asyncio.to_thread(self._close)

    async def _with_context(self, task: Task, asking: Future[Context]) -> Task:
        with self._carrying_on(task):
            task.context = await self._result(asking)
        return task

    async def _result[T](self, future: Future[T]) -> T:
        return await asyncio.wait_for(asyncio.wrap_future(future), self._timeout)
