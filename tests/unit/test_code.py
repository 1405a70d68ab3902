import logging
import subprocess
import sys
import time
import warnings

import pytest

from vitto.formats import code
from vitto.formats.code import parse_code

ANGULAR = """\
@Component({ selector: 'app-a', template: `<p>{{ name() }}</p>` })
export class A {
  @Input() id!: string;
  constructor(@Inject(URL) private readonly url: string) {}
}"""


def fenced(info, text):
    return f"Here it is:\n\n```{info}\n{text}\n```\n"


def short(value):
    return ascii(value)[:40]


@pytest.mark.parametrize(
    ("info", "good", "bad"),
    [
        ("python", "await f()", "def f(:"),
        ("Python3", "    x = 1\n    y = 2", "x = 1\n    y = 2"),
        ("py", "return x", "print 'a'"),
        ('ts title="a.ts"', ANGULAR, ANGULAR[:-1]),
        ("typescript", "const a = <T>b;", "const a: = 1;"),
        ("typescript", "const a = <p>b</p>;", "const a = <p>b;<"),
        ("tsx", "const A = (p: P) => <b>{p.a}</b>;", "const A = () => <b>;"),
        ("mjs", f"const {'é変' * 500} = 1;", "function f( {"),
        ("js:a.js", "let a = 1", "let a: number = 1"),
        ("jsx", "const a = <A b={1} />;", "const a = <A b={1 />;"),
        ("JSON", '{"a": [1, null]}', '{"a": 1,}'),
        ("json", "9" * 5000, "[NaN]"),
        ("toml", "[a]\nb = 1", "[a]\nb ="),
        ("sql", "SELECT TOP 3 [a b] FROM t", "SELEC * FROM t"),
        ("sql", "SELECT `a` FROM t; -- done", "SELECT FROM WHERE"),
        ("sql", "(SELECT 1) UNION (SELECT 2)", "hello world"),
        ("sql", "(SELECT 1)", "hello"),
        ("sql", "SELECT 1", "SELECT"),
        ("sql", "BEGIN; UPDATE t SET a = 1; COMMIT;", "UPDATE t SET"),
        ("sql", "INSERT INTO t DEFAULT VALUES", "INSERT INTO t"),
        ("sql", "CREATE EXTENSION IF NOT EXISTS vector", "CREATE TABEL t (a int)"),
        ("sql", "CREATE TABLE t (a int)", "CREATE TABLE t (a int) and so on"),
        ("sql", "ALTER TABLE t ENABLE ROW LEVEL SECURITY", "SELECT 'a"),
        ("postgresql", "SELECT a::int FROM t WHERE b = $1", "SELECT TOP 3 a FROM t"),
    ],
    ids=short,
)
def test_a_fence_is_parsed_in_the_language_that_it_names(info, good, bad):
    assert parse_code(fenced(info, good)) == (True, [])
    compilable, errors = parse_code(fenced(info, bad))
    assert (compilable, len(errors)) == (False, 1)


@pytest.mark.parametrize(
    "layout",
    [
        "~~~py\n{}\n~~~",
        "1. Do this:\n\n   ```py\n   {}\n   ```",
        "> ```py\n> {}\n> ```",
        "Cut off:\n```py\n{}",
        "<details>\n```py\n{}\n```\n</details>",
        "```bash\nls (\n```\r\n```py\r\n{}\r\n```",
    ],
)
def test_a_fence_is_found_wherever_markdown_allows_it(layout):
    assert parse_code(layout.format("f()")).compilable is True
    assert parse_code(layout.format("f(")).compilable is False


@pytest.mark.parametrize(
    "text",
    [
        "SELECT count(*) FROM t;",
        "select a, b from t where a = 1",
        "-- All of them\nSELECT * FROM t",
        "WITH a AS (SELECT 1) SELECT * FROM a",
        "SELECT a + b FROM t",
        "update t set a = 1",
        "insert into t (a) values (1)",
        "def f(x): ...",
        "import os\n\nprint(os.name)",
        "from a.b import c\nc()",
        "@dataclass\nclass A:\n    b: int",
        "export class A {}",
        "import { a } from './a';",
        "// Adds\nconst add = (a, b) => a + b;",
        ANGULAR,
        '{"a": 1}',
        '[{"a": 1}]',
    ],
    ids=short,
)
@pytest.mark.parametrize("layout", ["{}", "```\n{}\n```"])
def test_code_with_no_label_is_known_by_how_it_opens(text, layout):
    assert parse_code(layout.format(text)) == (True, [])
    assert parse_code(layout.format(f"{text} (]")).compilable is False


@pytest.mark.parametrize(
    "text",
    [
        "",
        "42",
        "true",
        "card_arrival",
        "Select the file from the menu.",
        "Select one from each",
        "Select file(s) to upload.",
        "SELECT THE BEST ANSWER",
        "Import the file first.",
        "import duties are high",
        "Let me check.",
        "let x = the number of apples",
        "With that as (roughly) given, go on.",
        "Update your app, then set a PIN.",
        "Delete from the list where needed.",
        "class A: the best seats",
        "export default settings to a file",
        "[1] Smith, 2020",
        "[1, 2] Smith and Jones",
        "{name}, welcome!",
        "# Title\n\nUse `def f(:` here.",
        *(fenced(info, "def f(:") for info in ("bash", "text", "html", "jsonc", "json5")),
        fenced("", "$ npm install"),
        fenced("python", ""),
        fenced("python", ">>> 1 + 1\n2"),
    ],
)
def test_prose_and_other_languages_get_no_verdict(text):
    assert parse_code(text) == (None, [])


@pytest.mark.parametrize(
    ("output", "error"),
    [
        (fenced("py", "a = 1\nb = ("), "Python, line 2: '(' was never closed"),
        (fenced("bash", "ls") + fenced("json", "[1,\n]1"), "JSON, block 2, line "),
        (fenced("ts", "f();\n" * 300 + "if (a) { f();"), "TypeScript, line 301: missing }"),
        (fenced("sql", "SELECT a\nFROM"), "SQL, line 2: Expected table name"),
    ],
    ids=short,
)
def test_an_error_says_where_and_why(output, error):
    (found,) = parse_code(output).errors
    assert found.startswith(error)


def test_errors_are_few_and_short():
    errors = parse_code(fenced("toml", f"[{'a' * 500}]\n" * 2) * 30).errors
    assert len(errors) == 20
    assert max(map(len, errors)) <= 160


@pytest.mark.parametrize(
    ("info", "text"),
    [
        *(
            (info, text)
            for info in ("py", "ts", "js", "json", "toml", "sql")
            for text in ('"\0"', '"\ud800"', "[" * 100_000, "a " * 250_000)
        ),
        ("py", "-" * 100_000 + "1"),
        ("py", "a" + ".a" * 90_000 + "."),
        ("toml", "a." * 90_000 + "a = 1"),
        ("js", "/*a" * 60_000),
        ("sql", "SELECT " + "STRUCT(" * 25),
        ("sql", "SELECT * FROM a" + " JOIN a" * 40 + " WHERE"),
    ],
    ids=short,
)
def test_hostile_code_soon_gives_an_error(info, text, monkeypatch):
    monkeypatch.setattr(code, "MOST_SECONDS", 0.5)
    start = time.thread_time()
    compilable, errors = parse_code(fenced(info, text))
    assert (compilable, len(errors)) == (False, 1)
    assert time.thread_time() - start < 5


def test_a_chain_that_only_the_size_of_the_stack_limits_is_parsed_or_refused_for_its_depth():
    compilable, errors = parse_code(fenced("py", "a" + ".a" * 90_000))
    assert (compilable, errors) == (True, []) or (not compilable and "too deeply nested" in errors[0])


def test_prose_that_is_too_long_gets_an_error_but_no_verdict():
    assert parse_code("word " * 100_000) == (None, ["The output is too long to parse: over 200000 characters"])


def test_hostile_markdown_gets_an_error_but_no_verdict(monkeypatch):
    monkeypatch.setattr(code, "MOST_SECONDS", 0.1)
    assert parse_code("> # a\nb\n" * 20_000) == (None, ["The output takes too long to search for code"])


def test_the_code_is_not_run(tmp_path, monkeypatch):
    touch = f"open({str(tmp_path / 'ran')!r}, 'w').close()"
    (tmp_path / "planted.py").write_text(touch)
    monkeypatch.syspath_prepend(tmp_path)
    assert parse_code(fenced("python", f"import planted\n{touch}\nraise SystemExit")) == (True, [])
    assert not (tmp_path / "ran").exists()


def test_nothing_is_warned_of_or_logged(caplog):
    with caplog.at_level(logging.DEBUG, "sqlglot"), warnings.catch_warnings(record=True, action="always") as warned:
        assert parse_code(fenced("py", r"a = '\d' if 1else 2") + fenced("sql", "VACUUM private")).compilable
    assert (warned, caplog.records) == ([], [])


def test_the_heavy_parsers_load_only_when_needed():
    check = "import sys, vitto.formats.code; assert not {'sqlglot', 'tree_sitter'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
