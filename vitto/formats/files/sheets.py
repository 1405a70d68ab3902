"""Excel workbooks. Every visible sheet that has the header is read."""

import warnings
import zlib
from collections.abc import Iterator
from contextlib import closing
from datetime import date, datetime, time
from io import BytesIO
from itertools import chain, islice
from typing import Any, BinaryIO
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import openpyxl
from openpyxl.utils.escape import unescape

from vitto.errors import InvalidError
from vitto.formats.files import tables
from vitto.formats.files.rows import Header, LeftOut, Refused, Row


def read(file: BinaryIO, header: Header) -> Iterator[Row | Refused | LeftOut]:
    warnings.filterwarnings("ignore", module="openpyxl")  # of styles and extensions, which hold no text
    try:
        whole = file if file.seekable() else BytesIO(file.read())
        with closing(openpyxl.load_workbook(whole, read_only=True, data_only=True)) as workbook:
            yield from _sheets([sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"], header)
    except BadZipFile, zlib.error, KeyError, ParseError, ValueError:
        raise InvalidError("it is no .xlsx workbook, or is damaged or has a password. Save it anew as .xlsx") from None


def _sheets(sheets: list[Any], header: Header) -> Iterator[Row | Refused | LeftOut]:
    others: dict[str, list[tables.Cells]] = {}
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs state too small a size
        grid = ((f"sheet {sheet.title}, row {n}", list(map(_text, row))) for n, row in enumerate(sheet.rows, 1))
        top = list(islice(grid, tables.ROWS_ABOVE))
        if tables.header_of(top, header) is None:
            others[sheet.title] = top
        else:
            yield from tables.read(chain(top, grid), header, ragged=True)
    if len(others) == len(sheets):
        raise tables.lacking(chain(*others.values()), header)
    yield from (LeftOut(f"sheet {title}", "a sheet with other columns") for title, top in others.items() if top)


def _text(cell: Any) -> str:
    """As near as may be to what the cell shows."""
    match value := cell.value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float():
            if cell.number_format.endswith("%"):
                return f"{100 * value:.15g}%"
            return f"{value:.15g}" if isinstance(value, float) else str(value).zfill(_padding(cell.number_format))
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case date() | time():
            return value.isoformat()
    return str(unescape(str(value)))


def _padding(number_format: str) -> int:
    return 0 if number_format.strip("0") else len(number_format)
