"""The AND gate over the plugins' admission hooks."""

import logging

from msgspec.structs import replace

from vitto.formats.quotes import for_the_log
from vitto.plugins.answers import Call, Fault, about_admission
from vitto.plugins.api import FollowUp, Veto
from vitto.plugins.registry import Registry
from vitto.schemas.commands import Finding
from vitto.schemas.replies import ItemView

logger = logging.getLogger(__name__)


async def ask_for_admission(plugins: Registry, item: ItemView, finding: Finding) -> Finding:
    """A veto counts even if another hook has failed."""
    answers = await plugins.poll(Call("on_memory_admission", (item,), about_admission))
    for plugin_id, answer in answers.items():
        if isinstance(answer, Veto):
            logger.info("The plugin %s vetoed the item %s: %r", plugin_id, item.id, for_the_log(answer.reason, item))
            return replace(finding, objection="vetoed")
    failed = any(isinstance(answer, Fault) for answer in answers.values())
    follow_ups = tuple(plugin_id for plugin_id, answer in answers.items() if isinstance(answer, FollowUp))
    return replace(finding, objection="plugin-error" if failed else None, follow_ups=follow_ups)
