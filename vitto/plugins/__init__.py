"""The plugin API. A plugin needs nothing from Vitto but the names here."""

from vitto.errors import BadReplyError, BudgetError, InvalidError, ModelError, NoModelError, NotFoundError
from vitto.formats.code import parse_code
from vitto.plugins.api import AgentInfo, Brief, FollowUp, Learn, Plugin, Proposal, Remember, Skip, Veto
from vitto.plugins.host import Host, Lesson
from vitto.plugins.tools import endpoint, tool
from vitto.schemas.events import EVALUATION_PREFIX, TaskCompleted, TaskRequested
from vitto.schemas.inbox import Decision, Skill, Task
from vitto.schemas.items import Outcome, Relation
from vitto.schemas.replies import AgentView, Context, ItemView, Page, Published
from vitto.schemas.requests import AgentQuery, ContextRequest, ItemQuery, PageQuery
from vitto.schemas.wire import Id, Label, Strict, Wire

__all__ = [
    "EVALUATION_PREFIX",
    "AgentInfo",
    "AgentQuery",
    "AgentView",
    "BadReplyError",
    "Brief",
    "BudgetError",
    "Context",
    "ContextRequest",
    "Decision",
    "FollowUp",
    "Host",
    "Id",
    "InvalidError",
    "ItemQuery",
    "ItemView",
    "Label",
    "Learn",
    "Lesson",
    "ModelError",
    "NoModelError",
    "NotFoundError",
    "Outcome",
    "Page",
    "PageQuery",
    "Plugin",
    "Proposal",
    "Published",
    "Relation",
    "Remember",
    "Skill",
    "Skip",
    "Strict",
    "Task",
    "TaskCompleted",
    "TaskRequested",
    "Veto",
    "Wire",
    "endpoint",
    "parse_code",
    "tool",
]
