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
    """No such agent, task or topic."""


class UnavailableError(VittoError):
    """Kafka or the server did not answer in time. Trying again is safe."""


class FormatError(VittoError):
    """A stored record is damaged, or was written by a newer Vitto."""
