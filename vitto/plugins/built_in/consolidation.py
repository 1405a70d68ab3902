"""Merges or retires near twins, one pair at a time. It writes no text, so no summary can lose a detail."""

from contextlib import suppress

from vitto.plugins import BadReplyError, FollowUp, ItemView, Plugin, Relation, Wire

_ASKED_FOR_ONE_ITEM = 3
_REQUEST = """\
How does the newer statement relate to the older?
- "same": it says just the same, with the same names, numbers and order.
- "contradicts": both can't be true, or both can't be followed.
- "unrelated": anything else, or you are unsure.
Reply with this JSON object alone:
{"reason": "<one sentence>", "relation": "<same, contradicts or unrelated>"}"""


class Comparison(Wire):
    reason: str | None
    relation: Relation


class Consolidation(Plugin):
    id = "consolidation"
    isolated = False

    async def on_memory_consolidation(self, item: ItemView, twins: list[ItemView]) -> FollowUp | None:
        same = [twin for twin in twins if (_said(twin), twin.success) == (_said(item), item.success)]
        for twin in same:
            await self.vitto.write.reconcile(item, twin, "same")
        # A memory is history, which a later decision doesn't make untrue.
        in_doubt = len(same) < len(twins) and item.kind != "memory"
        return FollowUp() if in_doubt and await self.vitto.model.is_set() else None

    async def on_follow_up(self, item: ItemView) -> None:
        for twin in (await self.vitto.read.twins(item))[:_ASKED_FOR_ONE_ITEM]:
            with suppress(BadReplyError):  # both stay
                shown = [("older", _said(twin)), ("newer", _said(item))]
                comparison = await self.vitto.model.ask(_REQUEST, shown, Comparison)
                await self.vitto.write.reconcile(item, twin, comparison.relation)


def _said(item: ItemView) -> str:
    return item.content or f"Asked: {item.prompt}\nAnswer: {item.output}"
