"""Reads a tool's arguments from the command line, going by its JSON Schema."""

import argparse
import json
from typing import Any

from pydantic.alias_generators import to_snake


def parse(tools: list[Any], words: list[str]) -> tuple[str, dict[str, Any]]:
    """The tool's name and its arguments. A field that is no text takes JSON."""
    parser = argparse.ArgumentParser(prog="vitto tool", epilog="Pass --url to name the server.")
    names = parser.add_subparsers(dest=" tool", metavar="NAME", required=True)
    for tool in tools:
        summary, schema = _plain(tool["description"]), tool["inputSchema"]
        command = names.add_parser(tool["name"], help=summary.partition("\n")[0], description=tool["description"])
        for name, field in schema.get("properties", {}).items():
            is_text = any(option.get("type") == "string" for option in field.get("anyOf", [field]))
            command.add_argument(
                "--" + to_snake(name).replace("_", "-"),
                dest=name,
                type=str if is_text else json.loads,
                metavar="TEXT" if is_text else "JSON",
                required=name in schema.get("required", []),
                default=argparse.SUPPRESS,
                help=_plain(field.get("description", "")),
            )
    arguments = vars(parser.parse_args(words))
    return arguments.pop(" tool"), arguments


def _plain(text: str) -> str:
    return text.replace("%", "%%")
