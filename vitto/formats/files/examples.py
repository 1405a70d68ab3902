"""Where a row keeps its prompt, its output and its verdict: OpenAI chat, ShareGPT, Alpaca or plain columns."""

from collections.abc import Collection
from typing import Any, NamedTuple

from vitto.errors import InvalidError
from vitto.formats import json_text
from vitto.formats.files.fields import Fields, fold, listed

CONVERSATIONS = "messages", "conversations", "conversation", "traj", "trajectory"

_PROMPTS = {"prompt", "question", "instruction", "input", "query", "request", "problem"}
_OUTPUTS = {"output", "answer", "response", "completion", "reply", "solution", "target"}
_OUTPUTS |= {"groundtruth", "expected", "expectedoutput", "expectedanswer", "idealanswer", "correction"}
_PAIRS = ({"user"}, {"assistant"}), ({"q"}, {"a"}), ({"text", "sentence", "utterance"}, {"label", "category", "intent"})
"""Names that are obvious only together: `user` alone may say who asked, and `label` which answer was better."""

_VERDICTS = "outcomesuccess", "success", "iscorrect", "correct", "passed"
_SPEAKERS = {"gpt": "assistant", "chatgpt": "assistant", "bot": "assistant", "observation": "tool"}
_KNOWN_SPEAKERS = {"system", "human", "user", "assistant", "model", "tool", "function"}


class Columns(NamedTuple):
    """The names that a person has given. An obvious one stands in for each that is missing."""

    prompt: str | None = None
    output: str | None = None

    def candidates(self, names: Collection[str]) -> tuple[list[str], list[str]]:
        """Of these folded names, those that may be the prompt's, and the output's."""
        prompts = [name for name in names if name in _PROMPTS]
        outputs = [name for name in names if name in _OUTPUTS]
        for asked, said in _PAIRS:
            if not (prompts or outputs or asked.isdisjoint(names) or said.isdisjoint(names)):
                prompts, outputs = [n for n in names if n in asked], [n for n in names if n in said]
        if "instruction" in prompts and "input" in prompts:
            prompts.remove("input")
        given = [[name for name in names if name == fold(column or "")] for column in self]
        return given[0] if self.prompt else prompts, given[1] if self.output else outputs

    def missing(self, names: list[str]) -> str:
        folded = [fold(name) for name in names]
        if absent := [column for column in self if column and fold(column) not in folded]:
            return f"there is no column {absent[0]!r}, only {listed(names)}"
        lacking = [part for part, found in zip(self._fields, self.candidates(folded), strict=True) if not found]
        options = " and ".join(f"--{part}-column" for part in lacking)
        return f"no column is clearly the {' or the '.join(lacking)}, among {listed(names)}. Name it with {options}"


def texts(row: Fields, columns: Columns) -> dict[str, Any]:
    """Whichever of `prompt`, `output` and `messages` it has. Raises if their columns are missing or in doubt."""
    prompts, outputs = columns.candidates(row.names)
    if not any(columns) and (turns := row.array(row.first(*CONVERSATIONS))):
        return present(prompt=row.text("prompt"), output=row.text("output"), messages=list(map(_message, turns)))
    if not (prompts and outputs):
        raise InvalidError(columns.missing(row.own_names))
    for part, found in (("prompt", prompts), ("output", outputs)):
        if len(found) > 1:
            names = " or ".join(repr(row.names[name]) for name in found)
            raise InvalidError(f"the {part} may be {names}. Name it with --{part}-column")
    if _is_chat(asked := row.raw(prompts[0])):
        answer = row.raw(outputs[0])
        ending = answer if _is_chat(answer) else [{"role": "assistant", "content": row.text(outputs[0])}]
        return {"messages": list(map(_message, asked + ending))}
    material = (
        [] if columns.prompt or prompts == ["prompt"] else [name for name in ("input", "context") if name != prompts[0]]
    )
    prompt = row.text(prompts[0]) and "\n\n".join(filter(None, map(row.text, [*prompts, *material])))
    output = row.text(outputs[0])
    history, steps = _history(row), row.array("steps") if "createdat" in row else None  # an item that Vitto listed
    if history or steps:
        ask, reply = {"role": "user", "content": prompt}, {"role": "assistant", "content": output}
        return {"messages": [*history, ask, *(steps or ()), reply]}
    return present(prompt=prompt, output=output)


def success(row: Fields, columns: Columns) -> bool | None:
    """Whether something checked the row's result, and found it right. A reward counts only in full."""
    beside = fold((columns.output or "").rpartition(".")[0])
    if (name := row.first(*(beside + name for name in _VERDICTS), *_VERDICTS)) in row:
        return row.truth(name)
    if (reward := row.number("reward")) is not None and reward > 1:
        raise InvalidError(f"reward: {reward:g} is above 1, so it doesn't tell a success from a failure")
    return None if reward is None else reward == 1


def present(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, [], {})}


def _is_chat(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(turn, dict) and "role" in turn for turn in value)


def _history(row: Fields) -> list[dict[str, Any]]:
    """Alpaca's earlier turns, as pairs."""
    pairs = row.raw("history")
    if not (isinstance(pairs, list) and all(isinstance(pair, list) and len(pair) == 2 for pair in pairs)):
        return []
    return [{"role": r, "content": said} for pair in pairs for r, said in zip(("user", "assistant"), pair, strict=True)]


def _message(turn: Any) -> Any:
    """A turn of ShareGPT as one of OpenAI's."""
    if not (isinstance(turn, dict) and "from" in turn):
        return turn
    speaker, said = str(turn["from"]).strip().lower(), turn.get("value")
    if speaker == "function_call":
        called = json_text.load(said.encode()) if isinstance(said, str) else said
        calls = [{"function": call} for call in (called if isinstance(called, list) else [called])]
        return {"role": "assistant", "tool_calls": calls}
    if speaker not in _KNOWN_SPEAKERS and speaker not in _SPEAKERS:
        raise InvalidError(f"a turn is from {speaker[:40]!r}. It must be from human, gpt, system, or a tool")
    return {"role": _SPEAKERS.get(speaker, speaker), "content": said}
