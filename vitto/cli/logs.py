"""The log of a running worker, without its libraries' chatter."""

import json
import logging
from collections.abc import Sequence
from datetime import UTC, datetime

_REPEAT_SECONDS = 30


def log_to_stderr(level: int, form: str = "text", secrets: Sequence[str] = ()) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(form == "json", secrets))
    handler.addFilter(_KafkaComplaints())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("vitto").setLevel(level)
    for chatty in ("faust", "mode", "aiokafka"):  # they warn of every rebalance and every late timer
        logging.getLogger(chatty).setLevel(logging.ERROR)


class _Formatter(logging.Formatter):
    """Whoever wrote a line, it is scrubbed, and holds none of this worker's own secrets."""

    def __init__(self, as_json: bool, secrets: Sequence[str]) -> None:
        super().__init__()
        self._as_json, self._secrets = as_json, sorted(secrets, key=len, reverse=True)

    def format(self, record: logging.LogRecord) -> str:
        message = self._cleaned(record.getMessage())
        trace = self._cleaned(self.formatException(record.exc_info)) if record.exc_info else None
        if not self._as_json:
            return "\n".join(
                filter(None, [f"{self.formatTime(record)} {record.levelname} {record.name}: {message}", trace])
            )
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": time, "level": record.levelname.lower(), "logger": record.name, "message": message}
        return json.dumps(line | ({"exception": trace} if trace else {}))

    def _cleaned(self, text: str) -> str:
        from vitto.formats.secrets import scrub

        for secret in self._secrets:
            text = text.replace(secret, "[SECRET]")
        return scrub(text.encode(errors="replace").decode())


class _KafkaComplaints(logging.Filter):
    """While Kafka is away, aiokafka repeats itself about a hundred times a second."""

    def __init__(self) -> None:
        super().__init__()
        self._last: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if not record.name.startswith("aiokafka"):
            return True
        # A new broker has no group coordinator until it is first asked for one, and aiokafka asks again.
        if "GroupCoordinatorNotAvailable" in record.getMessage():
            return False
        place = record.pathname, record.lineno
        if abs(record.created - self._last.get(place, 0)) < _REPEAT_SECONDS:
            return False
        self._last[place] = record.created
        return True
