"""Which files to read, and in which format."""

import codecs
import re
from collections.abc import Iterable, Iterator
from io import BufferedReader, TextIOWrapper
from pathlib import Path
from typing import Literal, NamedTuple
from unicodedata import normalize

from vitto.errors import InvalidError
from vitto.formats.files import csv_rows, json_rows
from vitto.formats.files.rows import NOT_TEXT, Document, Header, Piece, Refused, decoded

Format = Literal["json", "csv", "xlsx", "markdown"]

STANDARD_INPUT = Path("-")

_BY_ENDING: dict[str, Format] = {
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
    ".csv": "csv",
    ".tsv": "csv",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".md": "markdown",
    ".markdown": "markdown",
}
_BY_OPENING: dict[Format, re.Pattern[str]] = {
    "xlsx": re.compile(r"PK\x03\x04"),
    "json": re.compile(r'\s*(?:\{|\[\s*(?:[\[\]{"]|\Z))'),
    "markdown": re.compile(r"\s*(?:#+ [^,;\t\n]*$|---\s*$)|.*^(?:#+ [^\n]*\n\s*\n|\W*Decision Context)", re.M | re.S),
}
_OPENING = 4096


class Options(NamedTuple):
    """With no `format`, a file's ending tells it, or else its first lines."""

    format: Format | None = None
    encoding: str = "utf-8"


def files_in(paths: Iterable[Path]) -> list[Path]:
    """A folder stands for the files below it that have a known ending, but for hidden ones."""
    files = []
    for path in paths:
        if path != STANDARD_INPUT and path.is_dir():
            found = sorted(file for file in path.rglob("*") if _is_wanted(file, path))
            if not found:
                raise InvalidError(f"{path} holds no file that ends in {', '.join(_BY_ENDING)}.")
            files += found
        else:
            files.append(path)
    return files


def read(file: BufferedReader, path: Path, header: Header, options: Options) -> Iterator[Piece]:
    """Never nothing: a file that is empty, or can't be read on, ends with a `Refused` that says so."""
    try:
        pieces = _read(file, path, header, options)
        yield next(pieces, Refused("", "it holds no rows"))
        yield from pieces
    except InvalidError as error:
        yield Refused("", str(error))
    except UnicodeError:
        yield Refused("", f"not {options.encoding} text")


def _read(file: BufferedReader, path: Path, header: Header, options: Options) -> Iterator[Piece]:
    encoding = _codec(options.encoding)
    if not (start := file.peek(_OPENING)[:_OPENING]):
        raise InvalidError("it is empty")
    opening = start.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")
    by_content = (form for form, pattern in _BY_OPENING.items() if pattern.match(opening))
    form = options.format or _BY_ENDING.get(path.suffix.lower()) or next(by_content, "csv")
    if form == "xlsx":
        from vitto.formats.files import sheets  # openpyxl is slow to import

        yield from sheets.read(file, header)
        return
    if "\0" in opening[:4] or opening.startswith("\ufffd"):
        raise InvalidError(NOT_TEXT)
    text = TextIOWrapper(file, encoding, "surrogateescape", newline="" if form == "csv" else None)
    try:
        if form == "markdown":
            yield Document(decoded("\n".join(map(_tidy, text))))
        else:
            yield from json_rows.read(text) if form == "json" else csv_rows.read(text, header)
    finally:
        if not file.closed:
            text.detach()


def _tidy(line: str) -> str:
    """What can't be seen in a document must not hide a heading, or make it another document."""
    return normalize("NFC", line).replace("\N{NO-BREAK SPACE}", " ").rstrip()


def _codec(encoding: str) -> str:
    try:
        b"a".decode(encoding, "ignore")
    except LookupError:
        raise InvalidError(f"there is no encoding {encoding!r}. Try utf-8, utf-16 or cp1252") from None
    return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding


def _is_wanted(file: Path, folder: Path) -> bool:
    is_hidden = any(part.startswith((".", "~$")) or part == "node_modules" for part in file.relative_to(folder).parts)
    return file.suffix.lower() in _BY_ENDING and not is_hidden and file.is_file()
