"""What a file holds, as items to import."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from vitto.errors import InvalidError
from vitto.formats.files import documents, examples
from vitto.formats.files.examples import CONVERSATIONS, Columns, present
from vitto.formats.files.fields import Fields, fold
from vitto.formats.files.markdown import front_matter
from vitto.formats.files.rows import Document, LeftOut, Piece, Refused, Row, UnwantedError, attempt

_UNFIT = {"failed", "failure", "error", "cancelled", "canceled", "timeout"}
_UNFIT |= {"incomplete", "timed_out", "timed out", "aborted", "errored", "running", "pending", "in_progress"}
_UNFIT |= {"rejected", "retired", "candidate", "review"}
_STATEMENTS = {"knowledge", "pattern"}


class ItemReader:
    def __init__(self, columns: Columns) -> None:
        self._columns = columns

    def fits(self, names: list[str]) -> bool:
        folded = set(map(fold, names))
        has_own_form = bool(folded.intersection(CONVERSATIONS)) or _are_statements(folded)
        return all(self._columns.candidates(folded)) or (has_own_form and not any(self._columns))

    def missing(self, names: list[str]) -> str:
        return f"{self._columns.missing(names)}. If the file is a document, pass --format markdown"

    def read(self, pieces: Iterable[Piece]) -> Iterator[Row | Refused | LeftOut]:
        """Each row's value is an item of `POST /vitto-api/training/import`."""
        for piece in pieces:
            if isinstance(piece, Document):
                yield from _knowledge(piece)
            else:
                yield attempt(piece.where, partial(self._item, piece.value)) if isinstance(piece, Row) else piece

    def finish(self) -> Iterator[Row | Refused | LeftOut]:
        return iter(())

    def _item(self, value: Any) -> dict[str, Any]:
        row = Fields(value)
        if examples.success(row, self._columns) is False:
            raise UnwantedError("marked as a failure")
        if (status := fold(row.text("status") or "")) in _UNFIT:
            raise UnwantedError(f"with the status {status}")
        about = present(
            topic=row.label("topic"), scope=row.label(row.first("scope", "tenant")), subject=row.label("subject")
        )
        kind = fold(row.text("kind") or "")
        if kind == "memory" and "content" in row:
            raise UnwantedError("of the kind memory")  # it tells what was decided, which may have failed
        if not any(self._columns) and (kind in _STATEMENTS or _are_statements(set(map(fold, row.own_names)))):
            return {"content": row.text("content") or "", "kind": kind if kind in _STATEMENTS else "knowledge"} | about
        return examples.texts(row, self._columns) | about


def _are_statements(names: set[str]) -> bool:
    """Beside a column that we don't know, `content` might as well be a prompt or an output."""
    return "content" in names and names <= {"content", "id", "kind", "topic", "scope", "tenant", "subject"}


def _knowledge(document: Document) -> list[Row | Refused]:
    try:
        fields, body = front_matter(document.text)
        about = present(scope=Fields(fields).label("scope"))
    except InvalidError as error:
        return [Refused(document.where, str(error))]
    found = documents.statements(fields, body)
    rows: list[Row | Refused] = [Row(f"line {line}", {"content": content} | about) for line, content in found]
    return rows or [Refused(document.where, "it holds no text")]
