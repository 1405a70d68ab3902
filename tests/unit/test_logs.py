"""The log holds no prompt and no key."""

import json
import logging
import sys

from tests.events import TASKS, task
from tests.model_server import Failure
from vitto.cli.logs import _Formatter
from vitto.formats.quotes import for_the_log
from vitto.plugins import Plugin, Veto

PROMPT = "Why was the Hendersons' mortgage refused?"


class Careless(Plugin):
    id = "careless"

    async def on_task_completed(self, task, agent):
        if task.task_id == "t0":
            raise ValueError(f"no rule for {task.prompt!r}")

    async def on_memory_admission(self, item):
        return Veto(f"it mentions {item.prompt}")


def test_a_provider_that_quotes_the_question_is_not_quoted(judged, model, caplog):
    model.script = lambda call: Failure(400, f"Bad request: {call.text[call.text.index('Why') :]}")
    judged().publish(TASKS, task(prompt=PROMPT))
    assert "Bad request" in caplog.text
    assert "Hendersons" not in caplog.text


def test_nor_is_a_plugin(start, caplog):
    caplog.set_level(logging.INFO)
    start(plugins=[Careless()]).publish(TASKS, task(0, prompt=PROMPT), task(1, prompt=PROMPT))
    assert "no rule for" in caplog.text
    assert "it mentions" in caplog.text
    assert "Hendersons" not in caplog.text


def test_a_short_or_foreign_quotation_is_left_out_too():
    assert for_the_log("KeyError: 'Hendersons'", ["Hendersons"]) == "KeyError: '…'"
    assert for_the_log("bad: 为什么被拒绝", ["请问为什么被拒绝了"]) == "bad: …"


def test_a_line_of_json_holds_no_secret():
    try:
        raise OSError("refused for hunter2-of-ours")
    except OSError:
        record = logging.LogRecord(
            "aiokafka", logging.ERROR, "", 0, "to %s\nnext", ("ann@example.com",), sys.exc_info()
        )
    line = _Formatter(True, ["hunter2-of-ours"]).format(record)
    assert "\n" not in line
    assert (json.loads(line)["level"], json.loads(line)["message"]) == ("error", "to [EMAIL]\nnext")
    assert json.loads(line)["exception"].endswith("refused for [SECRET]")
