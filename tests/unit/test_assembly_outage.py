"""Exporters send again after an outage, and their traces must still be open then."""

import pytest

from tests.spans import export
from tests.unit.test_assembly import DRAFT, FINAL, ROOT, learned
from vitto.errors import UnavailableError


def test_after_an_outage_of_kafka_it_waits_for_the_spans_that_were_refused(vitto, monkeypatch):
    vitto.trace(export(ROOT, DRAFT))
    vitto.advance(seconds=1)

    async def away(topic):
        raise UnavailableError

    with monkeypatch.context() as patch:
        patch.setattr(vitto.log, "spans", away)
        with pytest.raises(UnavailableError):
            vitto.advance(seconds=1)
    vitto.advance(minutes=1)
    vitto.trace(export(FINAL))
    vitto.advance(seconds=10)
    assert learned(vitto) == [("writer", "acme", "Autumn wind.")]
