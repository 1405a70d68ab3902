from datetime import date
from io import BytesIO

import openpyxl
import pytest

from tests.files import items
from vitto.formats.files.rows import LeftOut

CLEAN = [{"prompt": "Count the orders, please.", "output": "Twelve"}, {"prompt": "Café?", "output": 'Say\n"oui"'}]
HEAD, FIRST, SECOND = "prompt,output\n", '"Count the orders, please.",Twelve\n', 'Café?,"Say\n""oui"""\n'


def workbook(**sheets):
    book, file = openpyxl.Workbook(), BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(HEAD + FIRST + SECOND, id="clean"),
        pytest.param("\ufeff" + (HEAD + FIRST + SECOND).replace("\n", "\r\n"), id="from Windows"),
        pytest.param((HEAD + FIRST + SECOND).replace("\n", "\r"), id="from an old Mac"),
        pytest.param("Our examples\n\n" + HEAD + FIRST + ",\n  \n" + SECOND, id="a title and empty rows"),
        pytest.param("Question , ANSWER\n" + FIRST + SECOND, id="other names"),
        pytest.param(HEAD + FIRST + HEAD + SECOND, id="two files joined"),
        pytest.param('sep=;\nprompt;output\nCount the orders, please.;Twelve\nCafé?;"Say\n""oui"""', id="semicolons"),
        pytest.param('output\tprompt\nTwelve \tCount the orders, please.\n"Say\n""oui"""\tCafé?', id="tabs"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    assert items(text, "a.csv") == items(text) == CLEAN


def test_a_quote_in_a_file_with_tabs_may_be_text():
    assert items('prompt\toutput\n"Hi" in French?\tSalut\n') == [{"prompt": '"Hi" in French?', "output": "Salut"}]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"Count the orders, please.,Twelve\n", "it has 3 cells, and the header 2"),
        (b'"Say "hi"",Hi\n', "a quoted cell doesn't end"),
        (b"Caf\xe9?,Oui\n", "not UTF-8"),
        (b"Total?,#REF!\n", "output: '#REF!' is a spreadsheet's error"),
    ],
)
def test_a_bad_row_is_named_by_its_line_and_holds_up_no_other(row, cause):
    before, refused, after = items((HEAD + SECOND).encode() + row + FIRST.encode())
    assert ([after, before], refused.where) == (CLEAN, "line 4")
    assert cause in refused.error


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("asked;said\nHi;Hello", "among 'asked', 'said'. Name it with --prompt-column and --output-column"),
        ("prompt,output,expected\nHi,Go away,Hello", "the output may be 'output' or 'expected'"),
        ("input,output_1,output_2,label\nHi,Go away,Hello,2", "no column is clearly the output"),
        ("user,message,response\nann,Hi,Hello", "no column is clearly the prompt"),
        ("prompt,output,Output\nHi,Go away,Hello", "two columns are named 'output'"),
        (HEAD, "it holds no rows"),
        ("", "it is empty"),
    ],
)
def test_columns_are_never_guessed(text, cause):
    (refused,) = items(text, "a.csv")
    assert cause in refused.error


def test_columns_can_be_named():
    text = "Asked,output,Expected\nHi,Go away,Hello"
    assert items(text, prompt="asked", output="expected") == [{"prompt": "Hi", "output": "Hello"}]
    assert "there is no column 'said'" in items(text, prompt="said")[0].error


def test_labelled_texts_are_examples():
    assert items("text,category\nWhere is my card?,arrival") == [{"prompt": "Where is my card?", "output": "arrival"}]


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_must_be_named(encoding):
    content = (HEAD + FIRST + SECOND).encode(encoding)
    assert "--encoding" in items(content)[-1].error
    assert items(content, encoding=encoding) == CLEAN


def test_each_sheet_with_the_header_is_read_and_the_others_are_counted():
    content = workbook(
        Notes=[["Ask Finance."]],
        One=[
            ["Examples"],
            [],
            [None, "Prompt", "Output"],
            [None, "How many?", 12.0],
            [None, "Since?", date(2026, 3, 1)],
        ],
        Two=[["question", "answer"], ["Total?", "#DIV/0!"]],
    )
    count, since, refused, notes = items(content)
    assert (count, since["output"]) == ({"prompt": "How many?", "output": "12"}, "2026-03-01")
    assert (refused.where, notes) == ("sheet Two, row 2", LeftOut("sheet Notes", "a sheet with other columns"))


def test_a_damaged_workbook_is_refused():
    assert "no .xlsx workbook" in items(workbook(One=[["prompt", "output"]])[:300], "a.xlsx")[0].error
