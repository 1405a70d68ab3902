"""Turns what a person says into an example or knowledge for the right agent."""

import re
from contextlib import suppress
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from vitto.plugins import Id, InvalidError, ItemView, Label, Lesson, ModelError, Plugin, Strict, Wire, tool
from vitto.plugins.built_in.addressee import best_agent, is_command, read_command

LessonType = Literal["example", "knowledge"]

_SUMMARY_LENGTH = 80
_LONGEST_SORTED = 2000  # the reply repeats it, and is limited
_LABELLED = re.compile(
    r"(?:q|question|prompt|input|user)\s*:\s*(\S(?:.*?\S)??)\s++(?:a|answer|output|assistant)\s*:\s*(\S.*)",
    re.IGNORECASE | re.DOTALL,
)
_REDACTED = re.compile(r"\[(?:SECRET|EMAIL|CARD|PHONE)\]")
_FRAMING_WORDS = (
    "a about agent always an and answer answers any anyone ask asked asks assistant be by correct customer e example "
    "for g given he here how if input is it just like of or output please prompt q question reply request respond "
    "response return right say says she should so somebody someone tell that the them then they this to use user "
    "users we what when whenever with write you your"
)
_FRAMING = frozenset(_FRAMING_WORDS.split())
_REQUEST = """\
A person is teaching an AI agent. {task} For an example, copy the question and the answer out of the instruction, \
word for word. For knowledge, both are null. Reply with this JSON object alone:
{{"type": "<example or knowledge>", "prompt": "<the question>", "output": "<the answer>"}}"""
_TASKS = {
    None: 'The instruction is an "example" if it gives a question together with its answer. '
    'A rule, a fact or advice is "knowledge".',
    "example": 'The instruction is an "example": it gives a question together with its answer.',
}


class TeachRequest(Strict):
    agent_id: Annotated[Id | None, Field(description="Left out, the agent that fits best is taught.")] = None
    instruction: Annotated[
        str | None, Field(max_length=500_000, description="A rule, a fact or an example, in plain words.")
    ] = None
    type: LessonType | None = None
    prompt: Annotated[str | None, Field(description="With output, an example as it stands.")] = None
    output: str | None = None
    topic: Label | None = None
    scope: Label | None = None

    @model_validator(mode="after")
    def _is_one_lesson(self) -> Self:
        instruction, prompt, output = (bool(t and t.strip()) for t in (self.instruction, self.prompt, self.output))
        if (instruction, prompt, output) != (True, False, False) and (instruction or not (prompt and output)):
            raise ValueError("a lesson needs either an instruction, or a prompt and an output, that are not blank")
        if self.type == "knowledge" and not instruction:
            raise ValueError("knowledge needs an instruction, and no prompt or output")
        return self


class Taught(Wire):
    target_agent: str
    type: LessonType
    summary: str
    corpus_size: int
    item_id: str
    conflicts_with: list[str]


class Sorted(Wire):
    type: LessonType
    prompt: str | None = None
    output: str | None = None


class ConversationalTeaching(Plugin):
    id = "conversational-teaching"
    isolated = False

    @tool(path="/vitto-api/training/teach", seconds=3600)
    async def teach_agent(self, request: TeachRequest) -> Taught:
        """Teach an agent a rule, a fact or an example. It is served at once, and no cap refuses it."""
        scope = request.scope or None
        agent_id, instruction = await self._address(request)
        if instruction is None:
            lesson = Lesson(request.prompt or "", request.output)
        else:
            lesson = await self._sort(agent_id, instruction, request.type, scope)
        item = await self.vitto.write.teach(agent_id, lesson, scope, request.topic, instruction)
        corpus = (await self.vitto.read.agent(agent_id)).corpus
        return Taught(
            target_agent=agent_id,
            type="knowledge" if lesson.output is None else "example",
            summary=_summary(item, lesson, request.type),
            corpus_size=corpus.active - corpus.memories - corpus.patterns,
            item_id=item.id,
            conflicts_with=item.conflicts_with,
        )

    async def _address(self, request: TeachRequest) -> tuple[str, str | None]:
        agent_id, instruction = request.agent_id, (request.instruction or "").strip() or None
        if instruction and is_command(instruction):
            known = [agent.agent_id for agent in await self.vitto.read.agents()]
            named, instruction = read_command(instruction, [*known, *filter(None, [agent_id])])
            if named and agent_id not in (None, named):
                raise InvalidError(f"agentId is {agent_id!r}, but the instruction names {named!r}. Give one of them.")
            if not instruction:
                raise InvalidError("There is nothing to teach. Write it as: /teach angular-agent always use OnPush")
            agent_id = named or agent_id
        text = instruction or f"{request.prompt}\n{request.output}"
        return agent_id or await best_agent(self.vitto, text, request.scope or None), instruction

    async def _sort(self, agent_id: str, instruction: str, given: LessonType | None, scope: str | None) -> Lesson:
        """Whatever goes wrong, the instruction is kept whole, as knowledge."""
        before = None if given == "knowledge" else await self.vitto.read.lesson(agent_id, instruction, scope)
        if before is not None and given in (None, before.kind):
            return Lesson(before.prompt or instruction, before.output)
        if given == "example" and (labelled := _LABELLED.fullmatch(instruction)):
            return Lesson(labelled[1], labelled[2])
        if given != "knowledge" and len(instruction) <= _LONGEST_SORTED:
            with suppress(ModelError):
                request = _REQUEST.format(task=_TASKS[given])
                reply = await self.vitto.model.ask(request, [("instruction", instruction)], Sorted)
                if reply.type == "example" and _is_faithful(reply, instruction):
                    return Lesson(reply.prompt or "", reply.output)
        return Lesson(instruction)


def _is_faithful(example: Sorted, instruction: str) -> bool:
    """Whether the question and the answer are the person's own, and nothing but framing words is left out."""
    said, prompt, output = (" ".join((text or "").split()) for text in (instruction, example.prompt, example.output))
    left_out = set(_words(said)).difference(_words(prompt), _words(output))
    asked = set(_words(prompt)) - _FRAMING - set(_words(output))
    return bool(output) and output in said and not asked.isdisjoint(_words(said)) and left_out <= _FRAMING


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _summary(item: ItemView, lesson: Lesson, given: LessonType | None) -> str:
    text = item.content or item.prompt or ""
    opening = text[:_SUMMARY_LENGTH] + ("…" if len(text) > _SUMMARY_LENGTH else "")
    summary = f"{item.agent_id} {'knows' if item.content else 'has an example for'}: {opening}"
    if given == "example" and item.content:
        summary += " (It is kept as knowledge, since no question and answer were found. Give prompt and output.)"
    stored, said = f"{text} {item.output}", f"{lesson.prompt} {lesson.output}"
    if marks := sorted(set(_REDACTED.findall(stored)).difference(_REDACTED.findall(said))):
        summary += f" (Vitto stores no secrets or contact details, so part of it became {', '.join(marks)}.)"
    if item.conflicts_with:
        summary += " (It may be in conflict with an earlier lesson, and is served ahead of that.)"
    return summary
