"""Keeps what mentions any of BANNED_WORDS, such as a code name, out of all that Vitto learns by itself."""

import os

from vitto.plugins import ItemView, Plugin, Strict, Veto, endpoint, tool


class Check(Strict):
    text: str


class BannedWords(Plugin):
    id = "banned-words"

    async def on_init(self) -> None:
        self.words = os.environ.get("BANNED_WORDS", "confidential").casefold().split()

    async def on_memory_admission(self, item: ItemView) -> Veto | None:
        found = self.found_in(f"{item.prompt} {item.steps} {item.output} {item.content}")
        return Veto(f"it mentions {found[0]}") if found else None

    @tool(role="agent")
    async def find_banned_words(self, check: Check) -> dict[str, list[str]]:
        """Tell which banned words a text holds."""
        return {"found": self.found_in(check.text)}

    @endpoint("GET", "/words", role="read")
    async def list_words(self) -> list[str]:
        return self.words

    def found_in(self, text: str) -> list[str]:
        return [word for word in self.words if word in text.casefold()]
