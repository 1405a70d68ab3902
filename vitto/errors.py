"""The errors that Vitto raises on purpose. Each message says what was wrong and what to do."""


class VittoError(Exception):
    """The root of them all. The command line prints its message without a traceback."""


class SetupError(VittoError):
    """Vitto cannot start: a setting, a download, a port, a folder or a topic is wrong."""


class InvalidError(VittoError):
    """An event or a request is malformed."""


class TooLargeError(InvalidError):
    """An event or a request is past a stated limit."""


class NotFoundError(VittoError):
    """No such agent, task, item, tool or topic."""


class ConflictError(VittoError):
    """The item has been decided already."""


class TimedOutError(VittoError):
    """An agent or a plugin did not answer in time."""


class PluginError(VittoError):
    """A plugin's own code failed."""


class ModelError(VittoError):
    """A model was needed, and gave nothing that could be used."""


class NoModelError(ModelError):
    """None is set, or none answers."""


class FailedCallError(NoModelError):
    """A call was made, and its provider failed it."""


class BudgetError(ModelError):
    """The day's budget has no room for the call."""


class BadReplyError(ModelError):
    """The model answered, several times, but not as it was asked to."""


class UnavailableError(VittoError):
    """Kafka or the server did not answer in time. Trying again is safe."""


class ReadOnlyError(VittoError):
    def __str__(self) -> str:
        return "This worker serves reads and context only (VITTO_READ_ONLY). Send changes to another."


class FormatError(VittoError):
    """A stored record is damaged, or was written by a newer Vitto."""
