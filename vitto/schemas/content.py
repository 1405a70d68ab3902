"""Texts and vectors. They stay out of the ledger so that they can be erased."""

from vitto.schemas.records import Reader, Record, Value


class ToolCall(Value, frozen=True):
    id: str
    name: str
    arguments: str


class Step(Value, frozen=True):
    """A chat message between a task's prompt and its output."""

    role: str
    content: str
    calls: tuple[ToolCall, ...] = ()
    answers: str | None = None  # the call whose result this is


class Text(Value, frozen=True, tag=True):
    """An example. A statement stands in `prompt`, with no output."""

    prompt: str
    output: str
    steps: tuple[Step, ...] = ()


class Vector(Value, frozen=True, tag=True):
    """`basis` names the model and the exact text embedded, so a stale vector is recognised."""

    basis: str
    values: bytes  # little-endian float32


class Note(Value, frozen=True, tag=True):
    """A field of an agent, the reason for a verdict, an item's questions, or a document as JSON."""

    value: str | list[str] | None


Body = Text | Vector | Note


class Content(Record, frozen=True):
    """A record of `vitto.content`. Once the ledger is past `sequence`, it is either named or garbage."""

    sequence: int
    body: Body


read_content = Reader[Content](Content)
