"""The keyed hashes that stand for identities, texts and people."""

from hashlib import blake2b, sha256

from vitto.schemas.content import Text
from vitto.schemas.events import DECISION_CREATED, TASK_COMPLETED
from vitto.schemas.records import pack

SUBJECT_PREFIX = "vitto-subject:"


def derived_id(item_id: str, name: object) -> str:
    """The id of something that belongs to an item."""
    return blake2b(f"{item_id}/{name}".encode(), digest_size=16).hexdigest()


class Keyring:
    """Hashes with the installation's key, so that the ledger alone can't confirm a guess at a text.

    It is SHA-256, which processors have instructions for, behind a block of the key. Half of the result is cut off,
    so nobody can extend a hash.
    """

    def __init__(self, key: bytes) -> None:
        self.key = key
        self._keyed = sha256(sha256(key).hexdigest().encode())

    def digest(self, *parts: object) -> str:
        hasher = self._keyed.copy()
        hasher.update(pack(parts))
        return hasher.hexdigest()[:32]

    def task(self, scope: str | None, agent_id: str, task_id: str) -> str:
        """The identity of a task's completed attempt. Its fate and its item go by it too."""
        return self.digest(TASK_COMPLETED, scope, agent_id, task_id)

    def decision(self, scope: str | None, agent_id: str, decision_id: str) -> str:
        """The identity of a decision. Its outcome and its memory go by it too."""
        return self.digest(DECISION_CREATED, scope, agent_id, decision_id)

    def statement(self, scope: str | None, statement: str) -> str:
        """Equal whatever the spacing, the first letter's case and a closing full stop. All else may matter."""
        words = " ".join(statement.split()).removesuffix(".")
        return self.digest(scope, words[:1].lower() + words[1:])

    def text(self, scope: str | None, text: Text) -> str:
        """Equal for the very same example in the same scope."""
        return self.digest(scope, text)

    def subject(self, subject: str | None) -> str | None:
        """Hashes a person's name or address, unless the HTTP intake already has."""
        if not subject:
            return None
        return subject if subject.startswith(SUBJECT_PREFIX) else SUBJECT_PREFIX + self.digest(subject)
