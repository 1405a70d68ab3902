"""What `vitto import` and `vitto publish` ask of a server, beyond publishing events."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from vitto.schemas.chat import Message
from vitto.schemas.items import Kind
from vitto.schemas.replies import Fate
from vitto.schemas.wire import Id, Label, Strict, Wire

MOST_ITEMS = 1000


class ImportItem(Strict):
    """An example has `prompt` and `output`, or `messages`, or all three. A statement has `content`."""

    prompt: str | None = None
    output: str | None = None
    messages: list[Message] | None = None
    content: str | None = None
    kind: Literal["example", "knowledge", "pattern"] | None = None
    topic: Label | None = None
    scope: Label | None = None
    subject: Label | None = None

    @property
    def final_kind(self) -> Kind:
        return self.kind or ("example" if self.content is None else "knowledge")

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if self.content if self.final_kind == "example" else self.prompt or self.output or self.messages:
            raise ValueError("an example has prompt and output, or messages; any other kind has content alone")
        return self


class ImportRequest(Strict):
    agent_id: Id
    scope: Annotated[Label | None, Field(description="An item that names another is refused.")] = None
    items: Annotated[
        list[Any],
        Field(
            max_length=MOST_ITEMS,
            description="Each has `prompt` and `output`, or `messages`, or `content`, and perhaps `kind`, `topic`, "
            "`scope` and `subject`. One that is refused holds up no other.",
            examples=[[{"prompt": "Count the orders.", "output": "SELECT count(*) FROM orders;"}]],
        ),
    ]


class Result(Wire):
    """`ended`: the text was here, and has been rejected, edited, erased or replaced since."""

    status: Literal["added", "present", "ended", "refused"]
    item_id: str | None = None
    detail: str | None = None


class Imported(Wire):
    results: list[Result]


class Standing(Wire):
    """Where an event stands. Two events with one `identity` count once."""

    identity: str
    received: bool
    fate: Fate | None


class Standings(Wire):
    """One for each event, and null for one that is invalid."""

    events: list[Standing | None]
