"""The log of a running worker, without its libraries' chatter."""

import logging

_REPEAT_SECONDS = 30


def log_to_stderr(level: int) -> None:
    handler = logging.StreamHandler()
    handler.addFilter(_KafkaComplaints())
    logging.basicConfig(
        level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s", handlers=[handler]
    )
    logging.getLogger("vitto").setLevel(level)
    for chatty in ("faust", "mode", "aiokafka"):  # they warn of every rebalance and every late timer
        logging.getLogger(chatty).setLevel(logging.ERROR)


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
