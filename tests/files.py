"""Reads small files as `vitto import` and `vitto publish` do."""

import json
from io import BufferedReader, BytesIO
from pathlib import Path

from vitto.formats.files import reading
from vitto.formats.files.as_events import EventReader
from vitto.formats.files.as_items import ItemReader
from vitto.formats.files.examples import Columns
from vitto.formats.files.rows import Row


def lines(*values):
    return "".join((value if isinstance(value, str) else json.dumps(value)) + "\n" for value in values).encode()


def items(content, name="-", prompt=None, output=None, **options):
    """Each item, or the `Refused` or `LeftOut` in its place."""
    return _read(ItemReader(Columns(prompt, output)), content, name, **options)


def events(content, name="-", agent="sql", scope=None, prompt=None, output=None):
    return _read(EventReader(None, agent, scope, Columns(prompt, output)), content, name)


def _read(reader, content, name, **options):
    file = BufferedReader(BytesIO(content.encode() if isinstance(content, str) else content))
    pieces = reader.read(reading.read(file, Path(name), reader, reading.Options(**options)))
    return [piece.value if isinstance(piece, Row) else piece for piece in pieces]
