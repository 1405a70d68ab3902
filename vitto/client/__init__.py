"""The Python client. It imports nothing of the server."""

from vitto.client.agent import AsyncVitto, Vitto
from vitto.client.base import Task
from vitto.client.context import Context, Item

__all__ = ["AsyncVitto", "Context", "Item", "Task", "Vitto"]
