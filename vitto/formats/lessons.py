"""The text of what people teach or import."""

from typing import Any

from pydantic import ValidationError

from vitto.curation import tokens
from vitto.errors import InvalidError
from vitto.formats import chat
from vitto.formats.secrets import scrub
from vitto.schemas.content import Text
from vitto.schemas.imports import ImportItem
from vitto.schemas.items import Kind
from vitto.schemas.wire import explain


def statement(content: str) -> Text:
    return Text(scrub(content.strip()), "")


def read(value: Any, scope: str | None) -> tuple[ImportItem, Text]:
    """An item of an import, in the scope that it goes to, and its text as it is stored."""
    try:
        item = ImportItem.model_validate(value)
    except ValidationError as error:
        raise InvalidError(explain(error)) from None
    item.scope = one_scope(item.scope, scope)
    if item.final_kind != "example":
        text = statement(item.content or "")
        needed = {"the content is blank": text.prompt}
    else:
        text = chat.task_text(item.prompt, item.output, item.messages)
        faults = ("the prompt is blank", "the output is blank")
        if item.messages:
            faults = ("the conversation has no user message", "the conversation has no answer")
        needed = dict(zip(faults, (text.prompt, text.output), strict=True))
    if fault := next((fault for fault, part in needed.items() if not part.strip()), None):
        raise InvalidError(fault)
    return item, text


def one_scope(own: str | None, wanted: str | None) -> str | None:
    """Nothing moves from one tenant to another."""
    if own and wanted and own != wanted:
        raise InvalidError(f"it belongs to the scope {own!r}, not to {wanted!r}. Give no scope to keep each row's own")
    return own or wanted or None


def check_size(kind: Kind, text: Text, limit: int) -> None:
    if not tokens.fits(text, limit):
        raise InvalidError(
            f"The {kind} takes about {tokens.cost(text):,} tokens, so it would never fit in a context "
            f"of {limit:,}. Shorten it, or raise the agent's contextTokens."
        )
