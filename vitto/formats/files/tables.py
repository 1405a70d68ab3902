"""A grid of cells read as rows under a header, wherever that stands."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from vitto.errors import InvalidError
from vitto.formats import exports
from vitto.formats.files.fields import fold
from vitto.formats.files.rows import NOT_TEXT, UNDECODED, Header, Refused, Row

ROWS_ABOVE = 30
"""The header must be among this many rows."""

Cells = tuple[str, list[str]]
"""Where a row stands, and its cells."""

_OF_AN_EXPORT = {"agentId", "kind", "source", "createdAt"}


def header_of(top: Iterable[Cells | Refused], header: Header) -> int | None:
    """Of several rows that fit, the first, unless the next names more columns: that one stood for groups."""
    rows = [[] if isinstance(row, Refused) else _names(row[1]) for row in top]
    first = next((number for number, names in enumerate(rows) if header.fits(names)), None)
    if first is None:
        return None
    below = rows[first + 1 : first + 2]
    return first + any(len(names) > len(rows[first]) and header.fits(names) for names in below)


def lacking(top: Iterable[Cells | Refused], header: Header) -> InvalidError:
    names = max((_names(row[1]) for row in top if not isinstance(row, Refused)), key=len, default=[])
    return InvalidError(header.missing(names) if names else "it is empty")


def read(grid: Iterator[Cells | Refused], header: Header, ragged: bool) -> Iterator[Row | Refused]:
    """Raises `InvalidError` if there is no header. Unless `ragged`, a cell past the last column is a fault."""
    top = list(islice(grid, ROWS_ABOVE))
    if (number := header_of(top, header)) is None:
        raise lacking(top, header)
    names = [name.strip() for name in top[number][1]]
    while not names[-1]:
        names.pop()
    folded = [fold(name) for name in names if fold(name)]
    if twice := next((name for name in names if folded.count(fold(name)) > 1), None):
        raise InvalidError(f"two columns are named {twice!r}. Rename one")
    tidy = _as_exported if _OF_AN_EXPORT.issubset(names) else _as_typed
    for row in chain(top[number + 1 :], grid):
        if isinstance(row, Refused):
            yield row
            continue
        where, cells = row
        if _names(cells) in ([], _names(names)):  # files that were joined repeat their header
            continue
        if any(map(UNDECODED.search, cells)):
            yield Refused(where, NOT_TEXT)
        elif not ragged and _names(cells[len(names) :]):
            counts = f"it has {len(cells)} cells, and the header {len(names)}"
            yield Refused(where, f"{counts}. Put a text that holds the separator in double quotes")
        else:
            padded = zip(names, chain(cells, [""] * len(names)), strict=False)
            yield Row(where, {name: tidy(cell) for name, cell in padded if name}, in_table=True)


def _names(cells: Iterable[str]) -> list[str]:
    return [name for cell in cells if (name := cell.strip())]


def _as_typed(cell: str) -> str:
    """A text of several lines may be code, whose first indent counts."""
    text = cell.replace("\r\n", "\n").replace("\r", "\n")
    return text.rstrip() if "\n" in text.strip() else text.strip()


def _as_exported(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and exports.NOT_TEXT.match(cell[1:]) else cell
