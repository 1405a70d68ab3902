"""Each thing that a caller can ask of Vitto, defined once. HTTP, MCP and the test driver are views of it."""

from vitto.operations.log import Log, Receipt
from vitto.operations.service import Operations

__all__ = ["Log", "Operations", "Receipt"]
