"""Indexes the questions that a statement will answer, so that it is found by words that it doesn't hold."""

from contextlib import suppress

from vitto.plugins import BadReplyError, FollowUp, ItemView, Plugin, Wire

BUDGET_SHARE = 0.4
"""Decisions come without limit, so this stops early and leaves the rest of the day's budget to the judge."""

_QUESTIONS, _SHOWN = 3, 4000
_REQUEST = f"""\
Write {_QUESTIONS} short, different questions that someone might ask later, and that this statement answers. \
Use other words than it does. Reply with this JSON object alone:
{{"questions": ["<question>", "<question>", "<question>"]}}"""


class Questions(Wire):
    questions: list[str]


class ProspectiveIndexer(Plugin):
    id = "prospective-indexer"
    isolated = False

    async def on_memory_admission(self, item: ItemView) -> FollowUp | None:
        """The call is left to a follow-up, so that a slow model keeps nothing from being served."""
        return FollowUp() if item.content and await self.vitto.model.is_set() else None

    async def on_follow_up(self, item: ItemView) -> None:
        with suppress(BadReplyError):  # the statement is still found by its own words
            shown = [("statement", (item.content or "")[:_SHOWN])]
            reply = await self.vitto.model.ask(_REQUEST, shown, Questions, BUDGET_SHARE)
            await self.vitto.write.index_questions(item, reply.questions[:_QUESTIONS])
