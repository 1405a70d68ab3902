"""Items gathered within a number of tokens, and laid out as a context."""

from collections.abc import Iterable

from vitto.curation import tokens
from vitto.formats.chat import HEADINGS, example_messages, message_step, statements_message, with_new_call_ids
from vitto.schemas.content import Text
from vitto.schemas.items import FROM_PEOPLE
from vitto.schemas.replies import ChatMessage, Context, ItemView


class Basket:
    def __init__(self, budget: int) -> None:
        self.budget = budget
        self.items: list[ItemView] = []
        self._tokens = 0
        self._said: set[str] = set()
        self._sections: dict[str, list[str]] = {heading: [] for heading in HEADINGS.values()}
        self._turns: list[ChatMessage] = []

    @classmethod
    def of(cls, items: Iterable[ItemView], budget: int) -> Basket:
        basket = cls(budget)
        for item in items:
            basket.add(item)
        return basket

    def add(self, item: ItemView, share: float = 1) -> bool:
        """Takes an item unless it would fill more than `share` of the budget. Two alike are said once."""
        if any(item.id == other.id for other in self.items):
            return False
        if item.kind == "example":
            steps = tuple(map(message_step, item.steps))
            text = with_new_call_ids(Text(item.prompt or "", item.output or "", steps), self._turns)
        else:
            text = Text(("This failed: " if item.success is False else "") + (item.content or ""), "")
        is_new = item.kind == "example" or text.prompt not in self._said
        cost = tokens.cost(text) if is_new else 0
        if self._tokens + cost > self.budget * share:
            return False
        self._tokens += cost
        self.items.append(item)
        if item.kind == "example":
            self._turns[:0] = example_messages(text)  # the best stands next to the caller's prompt
        elif is_new:
            self._said.add(text.prompt)
            self._sections[HEADINGS["taught" if item.source in FROM_PEOPLE else item.kind]].append(text.prompt)
        return True

    def context(self) -> Context:
        def of_kind(kind: str) -> list[ItemView]:
            return [item for item in self.items if item.kind == kind]

        return Context(
            examples=of_kind("example"),
            knowledge=of_kind("knowledge"),
            patterns=of_kind("pattern"),
            memories=of_kind("memory"),
            messages=[statements_message(self._sections)] * bool(self._said) + self._turns,
            tokens=self._tokens,
        )
