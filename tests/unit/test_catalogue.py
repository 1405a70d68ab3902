"""The published schemas are those of the models."""

import json
from importlib.metadata import version
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

from vitto.errors import InvalidError
from vitto.formats import events
from vitto.schemas import catalogue
from vitto.schemas.events import EVENT_TYPES

FOLDER = Path(__file__).parents[2] / "docs" / "schemas"


def test_the_files_are_current():
    """If not, run `vitto schemas docs/schemas`."""
    assert {file.name: json.loads(file.read_text()) for file in FOLDER.iterdir()} == catalogue.documents(
        version("vitto")
    )


@pytest.mark.parametrize("topic", catalogue.EXAMPLES)
def test_each_example_fits_its_schema(topic):
    Draft7Validator.check_schema(schema := catalogue.json_schema(topic))
    assert list(Draft7Validator(schema).iter_errors(catalogue.EXAMPLES[topic])) == []


@pytest.mark.parametrize("topic", EVENT_TYPES)
def test_the_schema_and_intake_agree_on_what_may_be_left_out(topic):
    for name in catalogue.EXAMPLES[topic]:
        event = {key: value for key, value in catalogue.EXAMPLES[topic].items() if key != name}
        try:
            is_read = bool(events.parse(topic, json.dumps(event).encode()))
        except InvalidError:
            is_read = False
        assert Draft7Validator(catalogue.json_schema(topic)).is_valid(event) == is_read, name
