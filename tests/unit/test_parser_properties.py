"""Whatever a record holds, intake gives an event or a dead letter that can be stored, and that holds no secret."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from vitto.errors import InvalidError
from vitto.formats import events, json_text
from vitto.schemas.catalogue import EXAMPLES
from vitto.schemas.commands import read_entry
from vitto.schemas.events import EVENT_TYPES
from vitto.schemas.inbox import Arrivals, Unreadable
from vitto.schemas.keys import Keyring
from vitto.schemas.records import encode, pack

KEYS, KEY = Keyring(b"k"), "sk-proj-" + "Ab3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6kL9n"
NAMES = {"taskId", "agentId", "decisionId", "skillId", "scope", "status"}  # these are never scrubbed

seeded = settings(derandomize=True, deadline=None, max_examples=400)

leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8)
leaves |= st.sampled_from(
    ["\ud83d", "\0", "user", "assistant", "tool", "2030-01-01T00:00:00Z", "0001-01-01T00:00+23:00"]
)
inner = st.sampled_from(["role", "content", "tool_calls", "function", "name", "type", "text", "success", "score"])


def values(leaf):
    return st.recursive(leaf, lambda part: st.lists(part, max_size=3) | st.dictionaries(inner, part), max_leaves=6)


@st.composite
def records(draw):
    """A valid event, with some of its fields made into anything."""
    topic = draw(st.sampled_from(list(EVENT_TYPES)))
    fields = [field.alias for field in EVENT_TYPES[topic].model_fields.values()]
    changes = {
        name: draw(values(leaves if name in NAMES else leaves | st.just(f"Use {KEY} here.")))
        for name in draw(st.lists(st.sampled_from(fields), max_size=3))
    }
    return topic, json.dumps(EXAMPLES[topic] | changes).encode()


def read(topic, raw):
    arrival = events.read(KEYS, topic, 0, 0, 0, raw)
    assert read_entry(pack(Arrivals(topic, 0, [arrival]))).events == [arrival]
    return arrival


@seeded
@given(records())
def test_any_event_can_be_stored_without_its_secrets(record):
    assert KEY.encode() not in encode(read(*record))


@seeded
@given(records())
def test_an_event_means_the_same_over_http_as_on_kafka(record):
    topic, raw = record
    try:
        published = events.scrubbed(events.parse(topic, raw), KEYS)
    except InvalidError:
        assert isinstance(read(topic, raw), Unreadable)
    else:
        assert read(topic, published) == read(topic, raw)


@seeded
@given(records(), st.integers(0, 200), st.integers(0, 5), st.binary(max_size=4))
def test_damaged_bytes_stop_nothing(record, at, length, damage):
    topic, raw = record
    for part in json_text.split(raw[:at] + damage + raw[at + length :]):
        assert read(topic, part).offset == 0
