"""Tables as text, whatever separates their cells."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TextIO

from vitto.formats.files import tables
from vitto.formats.files.rows import Header, Refused, Row

_SEPARATORS = ",", ";", "\t", "|"
_LONGEST_CELL = 16 << 20


def read(file: TextIO, header: Header) -> Iterator[Row | Refused]:
    """The separator is the one under which a row reads as the header."""
    csv.field_size_limit(_LONGEST_CELL)
    lines = list(islice(file, tables.ROWS_ABOVE))
    tops = {separator: list(_grid(lines, separator)) for separator in _SEPARATORS}
    found = {s: top[number][1] for s, top in tops.items() if (number := tables.header_of(top, header)) is not None}
    if not found:
        raise tables.lacking(max(tops.values(), key=_evenness), header)
    separator = max(found, key=lambda each: len(found[each]))
    return tables.read(_grid(chain(lines, file), separator), header, ragged=False)


def _evenness(top: list[tables.Cells | Refused]) -> int:
    """How many rows have the commonest width above one. The true separator gives most."""
    widths = [len(row[1]) for row in top if not isinstance(row, Refused) and len(row[1]) > 1]
    return max(map(widths.count, widths), default=0)


def _grid(lines: Iterable[str], separator: str) -> Iterator[tables.Cells | Refused]:
    taken: list[str] = []

    def watched() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    reader = csv.reader(watched(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        first = reader.line_num + 1
        taken.clear()
        try:
            yield f"line {first}", next(reader)
        except StopIteration:
            return
        except csv.Error:
            if separator == "\t":  # as often as not, such a file has no quoting, and a quote is part of its text
                yield from ((f"line {n}", line.rstrip("\r\n").split("\t")) for n, line in enumerate(taken, first))
                continue
            where = f"lines {first} to {reader.line_num}" if len(taken) > 1 else f"line {first}"
            yield Refused(where, "a quoted cell doesn't end where it should. Write a quote within one as two")
