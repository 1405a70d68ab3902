"""What all JSON that crosses Vitto's border has in common."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError
from pydantic.alias_generators import to_camel

MAX_ID_LENGTH = 512
MOST_TAGS = 200
MAX_LISTED_FAULTS = 5

Id = Annotated[str, StringConstraints(min_length=1, max_length=MAX_ID_LENGTH)]
Label = Annotated[str, StringConstraints(max_length=MAX_ID_LENGTH)]
"""An optional name. An empty one counts as absent."""


class Wire(BaseModel):
    """camelCase on the way out; camelCase or snake_case on the way in. Unknown fields are ignored."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
    )


class Strict(Wire):
    """Unknown fields are errors: a misspelled `scope` or limit must not pass for an absent one."""

    model_config = ConfigDict(extra="forbid")


def explain(error: ValidationError) -> str:
    return describe(error.errors(include_input=False))


def describe(errors: Sequence[Mapping[str, Any]]) -> str:
    """Names each wrong field and its fault, but never its value, which may be a secret."""
    faults = []
    for fault in errors[:MAX_LISTED_FAULTS]:
        where = ".".join(str(step)[:MAX_ID_LENGTH] for step in fault["loc"])
        what = fault["msg"].removeprefix("Value error, ")
        faults.append(f"{where}: {what}" if where else what)
    return "; ".join(faults)
