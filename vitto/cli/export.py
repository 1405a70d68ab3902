"""Writes what a running Vitto holds to files."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any
from urllib.parse import quote

from vitto.cli.remote import Remote
from vitto.errors import InvalidError
from vitto.formats import exports

_BY_ENDING = {".jsonl": "openai", ".csv": "csv", ".gz": "archive"}


class Exporter:
    """A model or a skill is served to everyone, so those take no tenant's items but the one that is named."""

    def __init__(self, vitto: Remote, agent_id: str | None, scope: str | None) -> None:
        self._vitto, self._agent_id, self._scope = vitto, agent_id, scope
        self.written = self.left_out = 0

    def export(self, target: Path, form: str | None) -> None:
        form = form or _BY_ENDING.get(target.suffix.lower())
        if form is None:
            raise InvalidError(
                "Give --format openai, skills, csv or archive, or a file that ends in .jsonl, .csv or .gz."
            )
        if self._agent_id:
            self._agent(self._agent_id)
        try:
            {"openai": self._openai, "skills": self._skills, "csv": self._table, "archive": self._archive}[form](target)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise InvalidError(f"{target} can't be written: {error.strerror}.") from None

    def _openai(self, target: Path) -> None:
        agent = cache(self._agent)
        with _writing(target, "w", encoding="utf-8") as file:
            for example in self._shared("example"):
                file.write(exports.fine_tuning_line(example, agent(example["agentId"])["systemPrompt"]))

    def _skills(self, target: Path) -> None:
        for name, text in exports.skill_files([*self._shared("knowledge"), *self._shared("pattern")]):
            (target / name).mkdir(parents=True, exist_ok=True)
            (target / name / "SKILL.md").write_text(text, encoding="utf-8")

    def _table(self, target: Path) -> None:
        with _writing(target, "w", encoding="utf-8-sig", newline="") as file:
            exports.write_table(self._counted(self._items(scope=self._scope)), file)  # type: ignore[arg-type]

    def _archive(self, target: Path) -> None:
        if self._agent_id or self._scope:
            raise InvalidError("An archive holds everything. Leave out --agent and --scope.")
        with _writing(target, "wb") as file:
            file.writelines(self._vitto.download("/vitto-api/archive"))

    def _shared(self, kind: str) -> Iterator[exports.Json]:
        for item in self._items(kind=kind):
            if item["scope"] in (None, self._scope):
                self.written += 1
                yield item
            else:
                self.left_out += 1

    def _counted(self, items: Iterator[exports.Json]) -> Iterator[exports.Json]:
        for item in items:
            self.written += 1
            yield item

    def _items(self, **filters: str | None) -> Iterator[exports.Json]:
        query = {name: value for name, value in (filters | {"agentId": self._agent_id}).items() if value}
        return self._vitto.pages("/ai-api/platform/training/examples", query | {"status": "active"})

    def _agent(self, agent_id: str) -> Any:
        return self._vitto.call("GET", f"/ai-api/platform/agents/{quote(agent_id, safe='')}")


@contextmanager
def _writing(target: Path, mode: str, **options: Any) -> Iterator[IO[Any]]:
    """The file is whole or as it was, and only its owner can read it. `-` is standard output."""
    if str(target) == "-":
        with open(sys.stdout.fileno(), mode, closefd=False, **options) as output:
            yield output
        return
    with NamedTemporaryFile(mode, dir=target.parent, prefix=f".{target.name}.", delete=False, **options) as file:
        try:
            yield file
            file.close()
            Path(file.name).replace(target)
        finally:
            Path(file.name).unlink(missing_ok=True)
