"""Whether the code in an agent's output parses. None of it is ever run or imported."""

import ast
import json
import logging
import re
import textwrap
import threading
import tomllib
import warnings
from time import thread_time
from typing import NamedTuple, NoReturn

from markdown_it import MarkdownIt

MOST_ERRORS = 20
MOST_CHARACTERS = 200_000
MOST_SECONDS = 3.0  # of this thread's processor time, so that a busy machine fails no one
_ERROR_LENGTH = 160

# A language's grammars or dialects are tried in order. If none takes the code, the first one's error is given.
_DIALECTS = ("postgres", "mysql", "sqlite", "tsql", "bigquery", "snowflake", "duckdb", "oracle", "spark", "clickhouse")
_FENCES: dict[str, tuple[str, tuple[str, ...]]] = {
    name: (language, variants)
    for names, language, variants in [
        ("python python3 py py3", "Python", ("python",)),
        ("typescript ts mts cts angular-ts", "TypeScript", ("typescript", "tsx")),
        ("tsx", "TSX", ("tsx",)),
        ("javascript js mjs cjs node", "JavaScript", ("javascript",)),
        ("jsx", "JSX", ("javascript",)),
        ("json", "JSON", ("json",)),
        ("toml", "TOML", ("toml",)),
        ("sql", "SQL", _DIALECTS),
        ("postgresql pgsql", "SQL", ("postgres",)),
        ("mariadb", "SQL", ("mysql",)),
        ("sqlite3", "SQL", ("sqlite",)),
        ("mssql t-sql sqlserver", "SQL", ("tsql",)),
        *((dialect, "SQL", (dialect,)) for dialect in (*_DIALECTS, "redshift", "trino", "hive", "databricks")),
    ]
    for name in names.split()
}

# How code with no label opens. A keyword is never enough, since most of them open sentences too.
_COMMENTS = re.compile(r"(?:\s+|(?:#|//|--).*|/\*(?s:.*?)\*/)*+")
_OPENINGS = {
    "json": r"""(?:\[\s*)*+\{\s*"[^"\n]*"\s*: | \[\s*"[^"\n]*"\s*(?:,\s*"|\]\s*\Z) | \[[-\d.\s]+,[-\d.,\s]++\]\s*\Z""",
    "python": r"""(?:@[\w.]+(?:\(.*)?\n\s*)*+
          (?:(?:async\ )?def\ \w+\( | class\ [A-Z_]\w*(?:\([\w.,=\[\] ]*\))?:\ *(?:$|\#|pass\b|\.\.\.))
        | import\ \w+(?:\.\w+)*(?:\ as\ \w+)?(?:,\ \w+)*\ *(?:$|\#) | from\ [\w.]+\ import\ (?:[(*]|\w+(?:$|,|\ as\ ))
        | if\ __name__\ == | print\(["']""",
    "typescript": r"""import\ (?:type\ )?(?:\w+,\ )?(?:\{|\*\ as\ |\w+\ from\ ["']|["'][^"'\n]+["'];?$)
        | export\ (?:\{|\*\ from\ |default\ (?:\{|\w+(?:[(;]|$)))
        | (?:export\ (?:default\ )?)?(?:
            (?:async\ )?function\*?\ ?[\w$]*[(<] | type\ [A-Z]\w*(?:<[^>\n]*>)?\ =
          | (?:abstract\ )?(?:class|interface|enum)\ \w+(?:<|\ ?\{|\ (?:extends|implements)\ .*\{)
          | (?:const|var)\ (?:[\w$]+(?:\ ?=|:\ .*=)|[{\[].*=) | let\ [\w$]+(?::\ [^=\n]+)?\ ?=.*[;{\[(]$)
        | @(?:Component|Directive|Injectable|NgModule|Pipe)\( | console\.log\( | ["']use\ (?:strict|client)["']""",
    "sql": r"""SELECT\s+(?:\d+\s*(?:;|\Z)|(?:DISTINCT|FROM|CASE|TOP\ \d+)\s|[\w.]+(?:\s*[,+*/|]|\s+(?:AS|FROM)\s))
        | (?:UPDATE\ \S+\s+SET|DELETE\ FROM\ \S+\s+WHERE|INSERT\ INTO\ \S+\s+(?:VALUES|SELECT))\b
        | (?:ALTER|DROP)\ TABLE\s | CREATE\ (?:OR\ REPLACE\ |UNIQUE\ )?(?:TABLE|VIEW|INDEX)\s
        | (?i:select\s+(?:distinct\s+)?(?:\*\s*(?:,|from\b)|\w+\((?!s\))|\w+\.[\w*]+\s*(?:,|(?:as|from)\s)
            | \w+(?:\s*,\s*[\w.]+)*\s+from\s+[\w.]+\s*
              (?:;\s*\Z|where\s+[\w.]+\s*[=<>!]|(?:order|group)\ by\s|limit\ \d|join\ .*=))
          | with\s+(?:recursive\s+)?\w+\s*(?:\([\w, ]+\)\s*)?as\s*\(\s*select\b | update\s+\S+\s+set\s+[\w.]+\s*=
          | insert\ into\ [\w.]+\s*(?:\([^)]*\)\s*)?values\s*\( | create\ table\ [\w.]+\s*\(\s*\w+\ \w+[ ,(]
          | delete\ from\ [\w.]+\s*(?:;\s*\Z|where\s+[\w.]+\s*[=<>!]))""",
}

# sqlglot keeps a statement that it can't read as an opaque command. That is excused only where its grammar has gaps.
_BEYOND_SQLGLOT = re.compile(
    r"(?!CREATE|ALTER|DROP)|(?:ALTER|DROP)\s+(?:TABLE|VIEW|INDEX)\b|(?:\S+\s+){1,4}(?:DATABASE|DOMAIN|EVENT|EXTENSION"
    r"|FUNCTION|MATERIALIZED|POLICY|PRIVILEGES|PROCEDURE|PUBLICATION|ROLE|RULE|SCHEMA|SEQUENCE|TRIGGER|TYPE|USER|VIRTUAL)\b",
    re.I,
)
_WARNINGS = threading.Lock()  # `catch_warnings` swaps state that all threads share


class Parsed(NamedTuple):
    compilable: bool | None  # None if the output holds no code in a language that we can parse
    errors: list[str]


def parse_code(output: str) -> Parsed:
    """Checks the syntax of each fenced block, or of the whole output if it has no fence and opens as code does.

    A block gives its first error, with the line counted from the block's start. Code that is too long, deep or slow
    to parse is not compilable. No text makes this raise, but it can take seconds: keep it off the event loop.
    """
    deadline = thread_time() + MOST_SECONDS
    try:
        # Markdown would turn NUL into a valid character. A lone surrogate survives it, and is refused later.
        blocks = _blocks(output[:MOST_CHARACTERS].removeprefix("\ufeff").replace("\0", "\ud800"), deadline)
    except TimeoutError:
        return Parsed(None, ["The output takes too long to search for code"])
    known = [(number, *_FENCES[name], code) for number, (name, code) in enumerate(blocks, 1) if name in _FENCES]
    if len(output) > MOST_CHARACTERS:
        return Parsed(False if known else None, [f"The output is too long to parse: over {MOST_CHARACTERS} characters"])
    errors = []
    for number, language, variants, code in known:
        if error := _error(code, variants, deadline):
            block = f", block {number}" if len(blocks) > 1 else ""
            line = f", line {error.lineno}" if error.lineno else ""
            errors.append(f"{language}{block}{line}: {error.msg}"[:_ERROR_LENGTH].encode(errors="replace").decode())
            if len(errors) == MOST_ERRORS or thread_time() > deadline:
                break
    return Parsed(not errors if known else None, errors)


def _blocks(text: str, deadline: float) -> list[tuple[str, str]]:
    """Each block's language name and code. The name is empty if there is nothing to parse."""

    def watch(*_: object) -> bool:
        _in_time(deadline)  # block quotes can be quadratic
        return False

    # Without the HTML rule, a fence right after a tag such as <details> is still a fence.
    markdown = MarkdownIt().disable(["inline", "html_block", "reference", "lheading"])
    markdown.block.ruler.before("code", "deadline", watch, {"alt": ["paragraph", "blockquote"]})
    fences = [(token.info, token.content) for token in markdown.parse(text) if token.type == "fence"]
    return [(_name(info, code), code) for info, code in fences or [("", text.replace("\r\n", "\n"))]]


def _name(info: str, code: str) -> str:
    if not code.strip() or code.lstrip().startswith(">>>"):  # a transcript of a session is no program
        return ""
    if label := re.search(r"[\w+#-]+", info):
        return label[0].lower()
    opening = _COMMENTS.sub("", code, count=1)[:1000]
    return next((name for name, pattern in _OPENINGS.items() if re.match(pattern, opening, re.X | re.M)), "")


def _error(code: str, variants: tuple[str, ...], deadline: float) -> SyntaxError | None:
    errors = []
    for variant in variants:
        try:
            _in_time(deadline)
            _parse(code, variant, deadline)
        except SyntaxError as error:
            errors.append(error)
        except json.JSONDecodeError as error:
            return _at(error.lineno, error.msg)
        except UnicodeError:
            return SyntaxError("it holds a NUL or a character that is not valid Unicode")
        except RecursionError, MemoryError:
            return SyntaxError("it is too deeply nested to parse")
        except TimeoutError:
            return SyntaxError("it takes too long to parse")
        except ValueError as error:
            return SyntaxError(str(error))
        else:
            return None
    return errors[0]


def _parse(code: str, variant: str, deadline: float) -> None:
    source = code.encode()
    match variant:
        case "python":
            # Not `compile`: it copies each `finally` body, so a few nested lines can fill the memory.
            with _WARNINGS, warnings.catch_warnings(action="ignore"):
                ast.parse(textwrap.dedent(code))
        case "json":
            json.loads(code, parse_int=str, parse_constant=_no_constant)  # `int` refuses very long numbers
        case "toml":
            if re.search(r"^[^=\n.]*+(?:\.[^=\n.]*+){500}", code, re.M):  # tomllib is quadratic in a key's parts
                raise RecursionError
            tomllib.loads(code)
        case "typescript" | "tsx" | "javascript":
            _parse_script(source, variant, deadline)
        case dialect:
            _parse_sql(code, dialect, deadline)


def _parse_script(source: bytes, grammar: str, deadline: float) -> None:
    import tree_sitter_javascript as js
    import tree_sitter_typescript as ts
    from tree_sitter import Language, Parser

    load = {"typescript": ts.language_typescript, "tsx": ts.language_tsx, "javascript": js.language}[grammar]
    # Recovery from errors can be quadratic, so the source comes in pieces and ends when the time does.
    tree = Parser(Language(load())).parse(lambda at, _: source[at : at + 256] if thread_time() < deadline else b"")
    _in_time(deadline)
    node = tree.root_node
    if node.has_error:
        while child := next((child for child in node.children if child.has_error), None):
            node = child
        line = source.count(b"\n", 0, node.start_byte) + 1
        raise _at(line, f"missing {node.type}" if node.is_missing else "invalid syntax")


def _parse_sql(code: str, name: str, deadline: float) -> None:
    from sqlglot import Dialect, ParseError, TokenError, exp

    logging.getLogger("sqlglot").disabled = True  # its warnings quote the text
    dialect = Dialect.get_or_raise(name)

    class Parser(dialect.parser_class):  # type: ignore[name-defined,misc]
        def _advance(self, times: int = 1) -> None:
            _in_time(deadline)  # backtracking is exponential, and `max_nodes` doesn't count failed attempts
            super()._advance(times)

    try:
        statements = Parser(dialect=dialect).parse(dialect.tokenize(code), code)
    except TokenError:
        raise SyntaxError("a quote or comment is not closed, or a literal is malformed") from None
    except ParseError as error:
        first = error.errors[0] if error.errors else {}
        cause = re.sub(r" (?:but got|for) <.*", "", first.get("description") or "invalid syntax", flags=re.S)
        raise _at(first.get("line"), cause) from None
    except TimeoutError, RecursionError, MemoryError:
        raise
    except Exception:  # its builders of functions fail in many ways on odd arguments
        raise SyntaxError("invalid syntax") from None
    for number, statement in enumerate(filter(None, statements), 1):
        # sqlglot takes any expression for a statement, and lets a statement stop short.
        match statement:
            case exp.Command():
                whole = bool(_BEYOND_SQLGLOT.match(f"{statement.name} {statement.text('expression').strip()}"))
            case exp.Select() | exp.Update():
                whole = bool(statement.expressions)
            case exp.Insert():
                whole = any(statement.args.get(part) for part in ("expression", "default", "source"))
            case exp.Column():
                whole = statement.name.upper() == "CHECKPOINT"
            case _:
                whole = isinstance(statement, exp.Query) or not isinstance(statement, exp.Condition | exp.Alias)
        if not whole:
            raise SyntaxError(f"statement {number} is incomplete or not SQL")


def _in_time(deadline: float) -> None:
    if thread_time() >= deadline:
        raise TimeoutError


def _no_constant(name: str) -> NoReturn:
    raise SyntaxError(f"{name} is not allowed")


def _at(line: int | None, cause: str) -> SyntaxError:
    return SyntaxError(cause, (None, line, None, None))
