"""An archive of each format, with its answers. Never change one: add the next with `python -m tests.formats`."""

from pathlib import Path

from tests.events import AGENT, question
from vitto.schemas.requests import AgentQuery, LetterQuery, PageQuery

FOLDER = Path(__file__).parent


def answers(vitto):
    """What users can see of it, as JSON."""
    operations, items = vitto.operations, vitto.examples()
    replies = {
        "items": items,
        "stories": [vitto.run(operations.queries.item_story(item.id)) for item in items],
        "agents": vitto.run(operations.queries.agents(PageQuery())).items,
        "conflicts": vitto.run(operations.queries.conflicts(AgentQuery())).items,
        "letters": vitto.run(operations.letters.page(LetterQuery())).items,
        "replays": vitto.run(operations.replays.page(PageQuery())).items,
        "totals": [vitto.stats().events, vitto.judge_agreement(), *vitto.context(AGENT, question(0)).examples],
    }
    return {name: [reply.model_dump(mode="json", exclude=_WORDING) for reply in some] for name, some in replies.items()}


_WORDING = {"fate": {"detail"}, "history": {"__all__": {"detail"}}, "blocked_by": True, "lift": {"detail"}}
